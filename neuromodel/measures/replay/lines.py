"""The scores of a burst on a track: weighted correlation and line fit, and which way it runs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import shapely

from neuromodel._util.arrays import Bools, Floats, Ints
from neuromodel._util.errors import NeuromodelError
from neuromodel.measures.bayes import Decoder
from neuromodel.measures.replay import kernels
from neuromodel.measures.replay.bursts import Burst
from neuromodel.measures.replay.directional import LEAST_ACCURACY, WIDTH, TrackMaps
from neuromodel.measures.replay.sequences import Evidence, Fit, Test, Windows
from neuromodel.measures.replay.tracks import Route

MARKS, MOST_MARKS = 32, 128
"""Lines are tried between every two marks on a route. A long route has more, to keep them a reach apart."""
DOUBT, CLEAR = 0.01, np.log(10)
"""Posterior added to each direction in each window, so that no one window decides; and the log odds that one
direction needs, summed over the windows, for the event to have it."""


@dataclass(frozen=True, eq=False)
class Lines:
    """Each burst, and each shuffle, is scored on the route where correlation times posterior is greatest.

    The weighted correlation is that of time with distance along the route (Wu & Foster 2014). The line fit
    is the mean posterior within ``reach`` of the best path of constant speed (Davidson et al. 2009).

    Each has a verdict of its own, but the main score is their product: a path that jumps can have a high
    correlation, and one that hardly moves a high line fit.
    """

    maps: TrackMaps
    reach: float
    named: Mapping[str, Floats]
    """Tracks, as lines of points, that get columns of their own."""

    tests: ClassVar = (
        Test("replay", ("score", "p_order"), ("score", "p_identity")),
        Test(
            "replay_correlation",
            ("weighted_correlation", "p_correlation_order"),
            ("weighted_correlation", "p_correlation_identity"),
        ),
        Test("replay_line_fit", ("line_fit", "p_line_order"), ("line_fit", "p_line_identity")),
    )

    @property
    def columns(self) -> dict[str, type]:
        return {
            **dict.fromkeys(("score", "residual_m", "spread_m", "travel_m", "p_order", "p_identity"), float),
            "replay": bool,
            **dict.fromkeys(("weighted_correlation", "p_correlation_order", "p_correlation_identity"), float),
            "replay_correlation": bool,
            **dict.fromkeys(("line_fit", "p_line_order", "p_line_identity"), float),
            **{"replay_line_fit": bool, "direction": str, "forward_share": float},
            **{"route": str, "junctions": int},
            **{f"score_{name}": float for name in self.named},
            **{f"replay_{name}": bool for name in self.named},
        }

    @property
    def decoder(self) -> Decoder:
        return self.maps.decoder

    def posterior(self, burst: Burst, windows: Windows) -> Floats:
        """Summed over the two directions."""
        return self._by_direction(burst, windows).sum(axis=1)

    def prepare(self, burst: Burst, windows: Windows) -> tuple[Fit, Callable[[Ints], Mapping[str, Floats]]]:
        table, base, phases = self._evidence.table, self._evidence.base(burst, windows), windows.phases
        first, last = np.indices((len(self._marks),) * 2).reshape(2, -1, 1)
        lines = np.rint(first + (last - first) * phases).astype(np.intp)

        def fit(rows: Ints) -> tuple[Floats, Ints, Floats, Ints]:
            correlations, routes, near = kernels.on_routes(
                rows, windows.bounds, table, base, phases, *self._routes, self._reaches
            )
            (sums, best), which = np.zeros((2, len(rows)), np.float32), np.zeros(len(rows), np.int32)
            kernels.best_lines(near, lines, sums, best, which)
            return correlations, routes, best / len(base), which

        def score(rows: Ints) -> dict[str, Floats]:
            correlations, _, fits, _ = fit(rows)
            return _scores(correlations, fits)

        correlation, route, mass, line = (values[0] for values in fit(burst.rows[None]))
        posterior = self._by_direction(burst, windows)
        found = self._described(posterior, phases, self.maps.track.routes[route], self._marks[lines[line]])
        found.columns.update(_scores(correlation, mass))
        if self.named:
            sums = (np.vander(phases, 3, increasing=True).T @ posterior.sum(axis=1)).astype(np.float32)
            kernels.correlate(sums, *self._named, values := np.empty(len(self.named)))
            found.columns.update(zip((f"score_{name}" for name in self.named), values, strict=True))
        return found, score

    def _described(self, posterior: Floats, phases: Floats, route: Route, line: Floats) -> Fit:
        """The line is refined by least squares on the posterior near it, since its marks are coarse."""
        track = self.maps.track
        by_way = posterior[:, np.array([route.backward, 1 - route.backward]), route.bins]
        mass, near = by_way.sum(axis=1), np.abs(route.along - line[:, None]) <= self.reach
        weights = (mass * near).sum(axis=1) + 1e-9
        means = ((mass * near) @ route.along + 1e-9 * line) / weights
        centred = phases - np.average(phases, weights=weights)
        slope = (weights * centred) @ means / (weights @ np.square(centred) + 1e-9)
        along = np.clip(np.average(means, weights=weights) + slope * centred, *route.along[[0, -1]])
        bins = route.bins[np.abs(route.along - along[:, None]).argmin(axis=1)]
        agreeing = (by_way[:, int(slope < 0)] * near).sum(axis=1)
        # A path that only just passes a point has not surely gone beyond it.
        first, last = np.searchsorted(route.passed, [along.min() + self.reach, along.max() - self.reach])
        first = np.clip(first, 1, len(route.points) - 1)
        ends = [route.points[first - 1], route.points[max(first, last)]]
        columns: dict[str, Any] = {
            "residual_m": np.sqrt(
                (mass * np.square(route.along - along[:, None])).sum() / (mass.sum() + 1e-30)
            ),
            "spread_m": along.std(),
            "travel_m": np.ptp(along),
            "direction": self._direction(agreeing, weights),
            "forward_share": agreeing.sum() / weights.sum(),
            "route": " → ".join(ends[:: -1 if slope < 0 else 1]),
            "junctions": route.forks[first:last].sum(),
        }
        lies_on = {f"replay_{name}": bool(on[bins].mean() >= 0.9) for name, on in self._on.items()}
        return Fit(columns, track.centres[bins], track.linear[bins], lies_on)

    def _direction(self, agreeing: Floats, weights: Floats) -> str:
        """Forward if the cells are those that fire when the animal runs the way that the event does."""
        if not self.maps.direction_accuracy >= LEAST_ACCURACY:
            return "unclear"
        odds = np.log((agreeing + DOUBT) / (weights - agreeing + DOUBT))
        least = max(2, len(odds) // 3)
        for turn in range(least, len(odds) - least + 1):
            early, late = odds[:turn].mean(), odds[turn:].mean()
            if early * late < 0 and min(abs(early), abs(late)) > CLEAR:
                return "mixed"
        return "forward" if odds.sum() > CLEAR else "reverse" if odds.sum() < -CLEAR else "unclear"

    def _by_direction(self, burst: Burst, windows: Windows) -> Floats:
        posterior = self._evidence.posterior(burst, windows)
        return posterior.reshape(len(posterior), 2, -1)[..., : len(self.maps.track.edge)]

    @cached_property
    def _evidence(self) -> Evidence:
        backward, bins = np.divmod(self.decoder.bins, size := len(self.maps.track.edge))
        return Evidence(self.decoder, bins + backward * Evidence.padded(size), 2 * Evidence.padded(size))

    @cached_property
    def _routes(self) -> tuple[Ints, Ints, Floats]:
        return _end_to_end([(route.bins, route.along) for route in self.maps.track.routes])

    @cached_property
    def _marks(self) -> Floats:
        longest = max(route.passed[-1] for route in self.maps.track.routes)
        reaches = longest / self.reach
        return np.linspace(0, longest, int(np.clip(reaches + 2, min(MARKS, 2 * reaches + 2), MOST_MARKS)))

    @cached_property
    def _reaches(self) -> Ints:
        spans = self._marks[:, None] + [-self.reach, self.reach]
        return np.array([np.searchsorted(route.along, spans) for route in self.maps.track.routes])

    @cached_property
    def _on(self) -> dict[str, Bools]:
        centres = shapely.points(self.maps.track.centres)
        on = {name: shapely.LineString(line).distance(centres) < WIDTH for name, line in self.named.items()}
        if apart := [name for name, bins in on.items() if not bins.any()]:
            raise NeuromodelError(f"The track '{apart[0]}' lies off the graph. Check its points, in metres.")
        return on

    @cached_property
    def _named(self) -> tuple[Ints, Ints, Floats]:
        centres, routes = shapely.points(self.maps.track.centres), []
        for name, on in self._on.items():
            routes.append((np.flatnonzero(on), shapely.LineString(self.named[name]).project(centres[on])))
        return _end_to_end(routes)


def _scores(correlations: Floats, fits: Floats) -> dict[str, Floats]:
    return {"score": correlations * fits, "weighted_correlation": correlations, "line_fit": fits}


def _end_to_end(routes: Sequence[tuple[Ints, Floats]]) -> tuple[Ints, Ints, Floats]:
    """All their bins, where each route starts among them, and their distances along it."""
    bins, along = zip(*routes, strict=True)
    return np.concatenate(bins), np.cumsum([0, *map(len, bins)]), np.concatenate(along)
