"""A kernel is the C++ function that does one object's work in a step, with the arrays that it works on."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import brian2 as b2
import jinja2
import numpy as np

from neuromodel.engine import compiler, internals, precision, rows
from neuromodel.engine.pathways import Route
from neuromodel.engine.recipes import Recipe, Stored
from neuromodel.engine.tables import Table
from neuromodel.engine.translation import Translation, kind

VECTORISED = ("stateupdate", "threshold")


class Call:
    """A compiled function and its arguments. ``table`` is the one that it may find full."""

    def __init__(self, arguments: Sequence[Any], table: Table | None, address: int = 0) -> None:
        self.address, self.table = address, table
        self._arguments = [np.asarray(argument) for argument in arguments]  # Keeps their addresses valid.
        self.pointers = np.array([argument.ctypes.data for argument in self._arguments], np.uintp)


class Kernel(Call):
    """An object's recipe, written out in ``source``. ``key`` seeds its random numbers."""

    def __init__(self, obj: b2.BrianObject, recipe: Recipe, key: int) -> None:
        self._object, self._recipe = obj, recipe
        parts, table = dict(recipe.parts), None
        self._translation = translation = Translation(recipe, key, precision.is_single(parts.get("group")))
        self.route: Route | None = None
        self.records = "kept" in parts
        self._columns = rows.declared_columns(parts["group"]) if "group" in parts else 0
        if self.records:
            parts["table"] = table = Table([internals.array(obj, name) for name in parts["kept"]])
        elif recipe.template == "synapses":
            wiring = parts["sources"], parts["targets"], parts["delays"]
            self.route = Route(len(parts["space"]) - 1, *wiring, obj.clock.dt_, internals.queued(obj))
            parts["route"], table = self.route, self.route.flights
        scalar, vector = translation.code(self._shortcut, recipe.template in VECTORISED)
        parts |= {
            "scalar": scalar,
            "vector": vector,
            "columns": self._columns,
            "own": translation.own.values(),
        }
        body = _template(recipe.template).render(
            parts, bind=translation.bind, local=translation.local, kind=kind
        )
        self.source = translation.function(body)
        super().__init__(translation.arguments, table)

    def hand_over(self) -> None:
        """Move a monitor's new records into the monitor."""
        if self.table:
            internals.append(self._object, self._recipe.parts["kept"], self.table.rows(), len(self.table))
            self.table.clear()

    def _shortcut(self, stored: Stored) -> str | None:
        recipe, values, bind = self._recipe, stored.values, self._translation.bind
        if stored.index is not None or not stored.constant:
            return None
        if self.route and values is recipe.parts["sources"]:
            return "cell"
        if self.route and values is recipe.parts["targets"]:
            return f"{bind(self.route.targets)}[rank]"
        indices = [
            recipe.names.get(used.index)
            for used in recipe.names.values()
            if isinstance(used, Stored) and isinstance(used.index, str)
        ]
        if recipe.template != "stateupdate" or not any(stored is index for index in indices):
            return None
        if self._columns and rows.is_column(values, self._columns):
            return "column"
        if self._columns and rows.is_of_row(values, self._columns):
            return f"{bind(values)}[first]"
        if self._columns and rows.follows_columns(values, self._columns):
            return f"{bind(values)}[first] + column"
        if len(values) and (np.diff(values) == 1).all():  # As in a subgroup.
            return f"index + {bind(int(values[0]))}"
        return None


@cache
def _template(name: str) -> jinja2.Template:
    source = compiler.template(f"{name}.cpp.j2")
    return jinja2.Template(source, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined)
