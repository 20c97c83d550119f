"""Finds the settings that are given but could have no effect. Each table says which of its own those are."""

from collections.abc import Iterator
from typing import Any

from neuromodel.settings.base import Section
from neuromodel.settings.experiment import Experiment


def idle_settings(experiment: Experiment) -> dict[str, str]:
    """The reason for each, by its dotted key. A setting that has its default value asks for nothing."""
    found: dict[str, str] = {}
    for table, section in _sections("", experiment):
        for names, reason in section.idle(experiment):
            for name in names.split():
                found |= dict.fromkeys(_changed(table, section, name), reason)
    return found


def _sections(table: str, node: Any) -> Iterator[tuple[str, Section]]:
    if isinstance(node, Section):
        yield table, node
    for name, child in node if isinstance(node, Section) else enumerate(node):
        if isinstance(child, Section) or (name in ("phases", "interventions") and not table):
            yield from _sections(f"{table}{name}.", child)


def _changed(table: str, section: Section, name: str) -> Iterator[str]:
    """The keys, at or under a name, whose values are not the defaults."""
    name, _, rest = name.partition(".")
    value = getattr(section, name)
    if isinstance(value, Section):
        for child in [rest] if rest else type(value).model_fields:
            yield from _changed(f"{table}{name}.", value, child)
    elif value != type(section).model_fields[name].default:
        yield table + name
