"""An integration method that leaves the equations as they are written."""

import re
from collections.abc import Mapping
from typing import Any

import brian2 as b2

NOISE = re.compile(r"\bxi(_\w+)?\b")


def euler(
    equations: b2.Equations, variables: Mapping[str, Any] | None = None, method_options: Any = None
) -> str:
    """The Euler-Maruyama method, to be given to a group as ``method=euler``.

    Brian2's own ``"euler"`` multiplies every bracket out, which can triple the arithmetic for a cell with
    many conductances. This one keeps the brackets. Noise must stand in a differential equation itself, and
    not in a subexpression, and it is taken in Itô's sense.

    Parameters
    ----------
    equations, variables, method_options
        Brian2 passes these.
    """
    changes = {name: equations[name].expr.code for name in sorted(equations.diff_eq_names)}
    lines = [f"_{noise} = randn() / sqrt(dt)" for noise in sorted(equations.stochastic_variables)]
    lines += [
        f"_{name} = {name} + dt*({NOISE.sub(lambda xi: '_' + xi[0], code)})" for name, code in changes.items()
    ]
    return "\n".join([*lines, *(f"{name} = _{name}" for name in changes)])
