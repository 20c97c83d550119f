"""The score of a burst in an open field: how well a smooth path fits its posterior."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from neuromodel._util.arrays import Floats, Ints
from neuromodel.measures.bayes import Decoder
from neuromodel.measures.replay import kernels
from neuromodel.measures.replay.bursts import Burst
from neuromodel.measures.replay.cells import Cells
from neuromodel.measures.replay.sequences import Evidence, Fit, Test, Windows

MOST_POINTS = 400
"""Bins are pooled in squares until there are no more than this. A posterior's mean is finer than they are."""
BLUR = 0.05
"""Metres added in quadrature to a posterior's width, so that no one window takes all the weight."""


@dataclass(frozen=True, eq=False)
class Curves:
    """Fits a quadratic in time to the posterior, so that a path may bend once. Windows weigh by precision.

    The score is the multiple correlation, and the residual is the posterior's RMS distance from the fit.
    """

    decoder: Decoder
    bin_size: float
    centres: Floats
    """Of the squares that the decoder's points stand for."""

    tests: ClassVar = (Test("replay", ("score", "p_order"), ("residual_m", "p_identity")),)
    columns: ClassVar = dict.fromkeys(
        ("score", "residual_m", "spread_m", "travel_m", "p_order", "p_identity"), float
    ) | {"replay": bool}

    @classmethod
    def of(cls, cells: Cells) -> Self:
        maps, side = cells.maps, 1
        width = maps.occupancy.shape[1]
        y, x = np.divmod(cells.decoder.bins, width)
        while len(squares := np.unique(y // side * width + x // side)) > MOST_POINTS:
            side += 1
        size, corners = side * maps.bin_size, np.column_stack(np.divmod(squares, width)[::-1])
        return cls(
            cells.decoder.pooled(y // side * width + x // side), size, maps.low + size * (corners + 0.5)
        )

    @cached_property
    def _evidence(self) -> Evidence:
        count = len(self.centres)
        return Evidence(self.decoder, np.arange(count), Evidence.padded(count))

    @cached_property
    def _centre(self) -> Floats:
        return self.decoder.points.mean(axis=0)

    @cached_property
    def _values(self) -> Floats:
        """x, y and x² + y², from the centre so that single precision is enough."""
        values, points = np.zeros((3, self._evidence.width), np.float32), self.decoder.points - self._centre
        values[:, : len(points)] = *points.T, np.square(points).sum(axis=1)
        return values

    def posterior(self, burst: Burst, windows: Windows) -> Floats:
        return self._evidence.posterior(burst, windows)[:, : len(self.centres)]

    def prepare(self, burst: Burst, windows: Windows) -> tuple[Fit, Callable[[Ints], Mapping[str, Floats]]]:
        table, base, phases = self._evidence.table, self._evidence.base(burst, windows), windows.phases

        def fit(rows: Ints) -> tuple[Floats, Floats]:
            moments = np.empty((3, len(base), len(rows)))
            kernels.moments(rows, windows.bounds, table, base, self._values, np.empty_like(base[0]), moments)
            return kernels.curves(moments, phases, BLUR)

        def score(rows: Ints) -> dict[str, Floats]:
            return dict(zip(("score", "residual_m", "spread_m"), fit(rows)[0], strict=True))

        (value, residual, spread), paths = fit(burst.rows[None])
        path = paths[..., 0].T + self._centre
        columns = {"score": value[0], "residual_m": residual[0], "spread_m": spread[0]}
        return Fit(columns | {"travel_m": np.linalg.norm(path[-1] - path[0])}, path), score
