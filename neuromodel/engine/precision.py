"""Groups that give up digits for speed."""

import brian2 as b2

ATTRIBUTE = "declared_single"


def declare_single(group: b2.NeuronGroup) -> None:
    """Let a group's equations and threshold be computed in single precision, which suits noisy cells.

    Its Gaussian noise then becomes a sum of four uniform numbers, which has the same variance and ends at
    3.45 SD. The group no longer gives Brian2's results to the last digit, only their statistics.

    Parameters
    ----------
    group
        The cells. To gain speed, its variables must be ``float32``. It must not compare times ``t`` cell by
        cell, as ``refractory`` does, since those need every digit.
    """
    if not hasattr(group, ATTRIBUTE):
        group.add_attribute(ATTRIBUTE)
    setattr(group, ATTRIBUTE, True)


def is_single(group: b2.Group | None) -> bool:
    return getattr(group, ATTRIBUTE, False)
