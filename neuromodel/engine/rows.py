"""Groups whose cells are laid out in rows and columns."""

import brian2 as b2
import numpy as np

ATTRIBUTE = "declared_columns"


def declare_rows(group: b2.NeuronGroup, columns: int) -> None:
    """Say that a group's cells lie in rows of equal length. This changes its speed, and never its results.

    A linked variable is looked up cell by cell, which is slow. In a group with rows, one whose index is the
    same all along each row, or counts up along it, is read as fast as the cell's own variables.

    Parameters
    ----------
    group
        The cells, one row after another. The indices of its linked variables must be marked ``(constant)``.
    columns
        The number of cells in a row.
    """
    if columns < 1 or len(group) % columns:
        raise ValueError(f"The {len(group)} cells of '{group.name}' do not make rows of {columns}.")
    if not hasattr(group, ATTRIBUTE):
        group.add_attribute(ATTRIBUTE)
    setattr(group, ATTRIBUTE, int(columns))


def declared_columns(group: b2.Group) -> int:
    """The length of the group's rows, or 0 if it has none."""
    return getattr(group, ATTRIBUTE, 0)


def is_column(values: np.ndarray, columns: int) -> bool:
    return bool((values.reshape(-1, columns) == np.arange(columns)).all())


def follows_columns(values: np.ndarray, columns: int) -> bool:
    return is_column(values - np.repeat(values[::columns], columns), columns)


def is_of_row(values: np.ndarray, columns: int) -> bool:
    return bool((values.reshape(-1, columns) == values[::columns, None]).all())
