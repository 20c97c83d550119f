"""Groups whose cells are laid out in rows and columns."""

import brian2 as b2


def declare_rows(group: b2.NeuronGroup, columns: int) -> None:
    """Say that a group's cells lie in rows of equal length, so that linked variables are read faster."""
    if columns < 1 or len(group) % columns:
        raise ValueError(f"The {len(group)} cells of '{group.name}' do not make rows of {columns}.")
    group._neuromodel_columns = columns
