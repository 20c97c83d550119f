"""Experiments from presets, TOML files and KEY=VALUE overrides, with errors that name the setting."""

import re
import tomllib
import warnings
from collections.abc import Mapping
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from neuromodel._util.errors import NeuromodelError, NoEffect, suggest
from neuromodel._util.files import read_text
from neuromodel.settings.experiment import Experiment
from neuromodel.settings.idle import idle_settings
from neuromodel.settings.neurons import NEURONS
from neuromodel.settings.phases import PHASES
from neuromodel.settings.reference import setting_names

PRESETS = {path.stem: path for path in sorted((Path(__file__).parents[1] / "presets").glob("*.toml"))}
MAX_BYTES = 5_000_000
NAMED_PATHS = ("rat", "generated")
FILE_SETTINGS = ("world.path", "memory_from", "inputs_from")
KEYWORDS = ("agent", "kind", "synapses", "door", "start", "backend", "action", "state")
RENAMED_PLANNERS = {"neuromodel.compare.predictions:grounded_momentum": "grounded-momentum"}
"""What saved runs may name, and what that is now called."""
FIRST_RULE = "w += (presynaptic_trace - w) / (encoded_post + prior_spikes)"
STILL_MEANT = {
    "sheets": "design_speed synapses",
    "vector": "period side",
    "anchors": "contact tolerance",
    "motor": "size",
    "memory": "rule",
    **dict.fromkeys(("conjunctive", "place", "sensory", "policy"), ""),
}


def load_experiment(source: str | Path | Experiment, settings: Mapping[str, Any] | None = None) -> Experiment:
    """A preset, a TOML file or a saved run's settings, changed by dotted ``settings``.

    A key that starts with a kind of phase, such as ``replay.count``, applies to every phase of that kind;
    ``phases.0.time`` applies to one. A setting that could have no effect is refused. If it is ``settings``
    that take its effect away, as a change of agent does, it is left out with a note.

    Parameters
    ----------
    source
        The name of a preset, a TOML file, a saved run, or an experiment.
    settings
        Values by dotted key, such as ``{"controls.replay": False}``.
    """
    table = _plain(source) if isinstance(source, Experiment) else _read(source)
    # In a file, a table named after a kind of phase means the same as the dotted keys.
    by_kind = {kind: table.pop(kind) for kind in PHASES if isinstance(table.get(kind), dict)}
    changes = _normalised(dict(settings or {}))
    own = {f"{kind}.{key}": value for kind, keys in by_kind.items() for key, value in keys.items()}
    experiment = _validated(table, own | changes)
    if not experiment.trust_code and "trust_code" not in changes:
        restated = all(name in repr(changes) for name in experiment.code)
        experiment = experiment.model_copy(update={"trust_code": restated})
    if not (idle := idle_settings(experiment)):
        return experiment
    refused = [key for key in idle if _giver(key, changes, experiment)]
    with suppress(NeuromodelError):  # The source may make sense only with the changes.
        refused += idle.keys() & idle_settings(_validated(table, own))
    for key in refused:
        raise NoEffect(
            f"'{key}' would have no effect: {idle[key]}. Leave it out.", _giver(key, changes, experiment)
        )
    for reason in dict.fromkeys(idle.values()):
        keys = ", ".join(f"'{key}'" for key in idle if idle[key] == reason)
        warnings.warn(f"Left out, since {reason}: {keys}.", stacklevel=2)
    return _without_idle(experiment)


def _validated(table: Mapping[str, Any], changes: Mapping[str, Any]) -> Experiment:
    table = deepcopy(dict(table))
    for key, value in changes.items():
        _override(table, key, deepcopy(value))
    try:
        return Experiment.model_validate(_normalised(table))
    except ValidationError as error:
        raise explained(error, setting_names()) from None


def _giver(key: str, changes: Mapping[str, Any], experiment: Experiment) -> str | None:
    """The one of the changes that is a dotted key, or lies under or over it."""
    by_kind = re.sub(r"^phases\.(\d+)", lambda number: experiment.phases[int(number[1])].kind, key)
    pairs = [(f"{own}.", f"{change}.") for own in (key, by_kind) for change in changes]
    return next(
        (change[:-1] for own, change in pairs if own.startswith(change) or change.startswith(own)), None
    )


def _without_idle(experiment: Experiment) -> Experiment:
    table = _plain(experiment)
    for key in idle_settings(experiment):
        node, name = _parent(table, key)
        del node[name]
    return _validated(table, {})


def _saved(path: Path) -> dict[str, Any]:
    """A run's settings, less those that an earlier release took and ignored."""
    from neuromodel.io.run_file import open_run  # HDF5 is slow to import, and seldom needed here.

    with open_run(path) as file:
        table = tomllib.loads(file.attrs["settings"])
    for phase in table["phases"]:
        if phase.get("planner") in RENAMED_PLANNERS:
            phase["planner"] = RENAMED_PLANNERS[phase["planner"]]
    if "integrators" not in (circuit := table["circuit"]):
        table["circuit"] = {name: _kept(name, value) for name, value in circuit.items()}
        if table["circuit"]["memory"].get("rule") == FIRST_RULE:
            del table["circuit"]["memory"]["rule"]
        if table["agent"] == "spiking":
            note = (
                f"{path} was made by the circuit of version 0.2.0 or before. Today's has its own constants."
            )
            warnings.warn(note, stacklevel=2)
    experiment = _without_idle(_validated(table, {}))
    return _plain(experiment) | {"inputs_from": str(path.absolute()), "trust_code": not experiment.code}


def _kept(name: str, value: Any) -> Any:
    """Of a table of the first circuit's settings, those that mean the same in today's."""
    return (
        {key: value[key] for key in STILL_MEANT[name].split() if key in value}
        if name in STILL_MEANT
        else value
    )


def explained(error: ValidationError, known: list[str]) -> NeuromodelError:
    """The faults in a table, each by its setting's name. ``known`` are the names to suggest."""
    faults = [fault for fault in error.errors() if fault["type"] != "too_short"] or error.errors()
    return NeuromodelError("\n".join(_explain(fault, known) for fault in faults[:10]))


def value_of(experiment: Experiment, key: str) -> Any:
    """What a dotted key was set to, as it was understood. A kind of phase means the first of that kind."""
    node: Any = experiment
    for part in _normalised({key: None}).popitem()[0].split("."):
        if part in PHASES and node is experiment:
            node = next(phase for phase in experiment.phases if phase.kind == part)
        else:
            node = node[int(part)] if isinstance(node, tuple) else getattr(node, part)
    return node


def parse_assignment(text: str) -> tuple[str, Any]:
    """``KEY=VALUE``, where the value is TOML or else plain text."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise NeuromodelError(f"'{text}' is not a setting. Write KEY=VALUE, such as controls.replay=false.")
    try:
        return key, tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return key, value


def read_toml(path: Path, advice: str) -> dict[str, Any]:
    """A file's tables, with keys and keywords in lower case."""
    return _normalised(parse_toml(path, advice))


def parse_toml(path: Path, advice: str) -> dict[str, Any]:
    """A file's tables as they are spelt."""
    # TOML does not take a no-break space for a space. In quotes it stays, since a file's name may hold one.
    text = re.sub(
        r"""#.*|"[^"\n]*"|'[^'\n]*'|([\xa0\u2007\u202f])""",
        lambda m: " " if m[1] else m[0],
        read_text(path, MAX_BYTES),
    )
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        if re.search("Unescaped|Invalid hex|Unicode scalar", str(error)):
            advice = "Write a Windows path in single quotes, or with forward slashes."
        raise NeuromodelError(f"{path} is not valid TOML: {error}. {advice}") from None


def located(key: str, value: Any, folder: Path) -> Any:
    """A setting's value, with the name of a file taken as relative to ``folder``."""
    names_a_file = key in FILE_SETTINGS or re.fullmatch(r"(follow|phases\.\d+)\.file", key)
    if names_a_file and isinstance(value, str) and value.lower() not in NAMED_PATHS:
        return str((folder / Path(value).expanduser()).absolute())
    return value


def to_toml(experiment: Experiment) -> str:
    """Every setting, so that the text means the same whatever the defaults become."""
    return tomli_w.dumps(_plain(experiment))


def _plain(experiment: BaseModel) -> dict[str, Any]:
    return experiment.model_dump(mode="json", exclude_none=True)


def _read(source: str | Path) -> dict[str, Any]:
    path = PRESETS.get(source.lower(), Path(source)) if isinstance(source, str) else source
    if not path.is_file():
        raise NeuromodelError(f"'{source}' is neither a file nor a preset. {suggest(str(source), PRESETS)}")
    if path.suffix.lower() in (".h5", ".hdf5"):
        return _saved(path)
    table = read_toml(path, "'neuromodel init forage' prints an example.")
    if not table:
        raise NeuromodelError(f"{path} is empty. 'neuromodel init forage' prints an example.")
    for key in FILE_SETTINGS:
        *parents, name = key.split(".")
        if isinstance(section := table.get(parents[0]) if parents else table, dict) and name in section:
            section[name] = located(key, section[name], path.parent)
    phases = table.get("phases")
    for phase in [table.get("follow"), *(phases if isinstance(phases, list) else [])]:
        if isinstance(phase, dict) and "file" in phase:
            phase["file"] = located("follow.file", phase["file"], path.parent)
    return {"name": path.stem} | table


def _normalised(value: Any, key: str = "") -> Any:
    """Keys and keywords in lower case, with underscores."""
    if isinstance(value, dict):
        names = [name.strip().lower().replace("-", "_") for name in value]
        for name in {name for name in names if names.count(name) > 1}:
            raise NeuromodelError(f"'{name}' is set twice, in different spellings. Keep one.")
        return {name: _normalised(item, name) for name, item in zip(names, value.values(), strict=True)}
    if isinstance(value, list):
        return [_normalised(item) for item in value]
    if isinstance(value, str) and (key in KEYWORDS or (key == "path" and value.lower() in NAMED_PATHS)):
        return value.lower().replace("-", "_")
    return value


def _override(table: dict[str, Any], key: str, value: Any) -> None:
    first, *rest = key.split(".")
    try:
        if first in PHASES and rest:
            phases = table.setdefault("phases", _plain(Experiment())["phases"])
            if not (matching := [phase for phase in phases if phase.get("kind") == first]):
                raise NoEffect(f"'{key}' would have no effect: this experiment has no {first} phase.", key)
            for phase in matching:
                node, name = _parent(phase, ".".join(rest))
                node[name] = deepcopy(value)
        else:
            node, name = _parent(table, key)
            node[name] = value
    except AttributeError, IndexError, TypeError, ValueError:
        raise NeuromodelError(f"'{key}' is not a setting. {suggest(key, setting_names())}") from None


def _parent(node: Any, key: str) -> tuple[Any, str]:
    """The table that holds a dotted key, and its name there."""
    *parents, name = key.split(".")
    for parent in parents:
        node = node[int(parent)] if isinstance(node, list) else node.setdefault(parent, {})
    return node, name


def _explain(fault: ErrorDetails, known: list[str]) -> str:
    parts = [str(part) for part in fault["loc"]]
    name = ".".join(parts[2:] if parts[:1] == ["phases"] and len(parts) > 2 else parts)
    if fault["type"] == "extra_forbidden":
        value = fault["input"]
        while isinstance(value, dict) and value:
            key, value = next(iter(value.items()))
            name += f".{key}"
        elsewhere = [other for other in known if other.split(".")[-1] == name.split(".")[-1]]
        return f"'{name}' is not a setting. {suggest(name, elsewhere or known)}"
    if fault["type"] == "missing" and isinstance(fault["input"], dict):
        return f"'{name}' is missing. Add it."
    if fault["type"] == "value_error":
        return f"{name}: {fault['ctx']['error']}.".removeprefix(": ")
    if fault["type"] in ("union_tag_invalid", "union_tag_not_found"):
        kinds = NEURONS if "neurons" in parts else PHASES
        return f"'{name}' needs a known 'kind'. {suggest(str(fault['input'].get('kind', '')), kinds)}"
    return f"'{name}' is {fault['input']!r}. {fault['msg'].replace('Input', 'It')}."
