"""Rows in which each world, population or trial is a unit."""

from dataclasses import replace
from functools import partial

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel.studies.rows import Row

average = partial(Row, worlds=True, digits=2)
percent = partial(Row, worlds=True, kind="percent")


def matched(row: Row, reference: float, trials: int, error: float | None = None) -> Row:
    """Ask that a row lie within three combined standard errors of the reference's mean of ``trials``.

    Where the reference's own standard error is not known, its spread is taken to be that of the row.
    """
    values: Floats = row.values[~np.isnan(row.values)] * (100 if row.kind == "percent" else 1)
    spread, digits = values.std(ddof=1), row.digits
    margin = 3 * np.hypot(spread / np.sqrt(len(values)), spread / np.sqrt(trials) if error is None else error)
    target = f"{reference - margin:.{digits}f} to {reference + margin:.{digits}f}"
    return replace(row, target=target, reference=f"{reference:g}" + f" ± {error or 0:g}" * bool(error))
