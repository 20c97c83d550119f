"""Finds the sessions in whatever the user names."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, overload

from neuromodel._util.errors import NeuromodelError
from neuromodel.io.readers.description import OWN_NAMES, read_table, validated
from neuromodel.io.readers.runs import from_run
from neuromodel.io.readers.session import read_described
from neuromodel.io.recording import Recording
from neuromodel.io.runs.run import Run
from neuromodel.settings.description import Context, Description, Study

Table = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Sessions(Sequence[Recording]):
    """The sessions of a study. Each is read when it is asked for, so that only one need be in memory."""

    name: str
    readers: tuple[Callable[[], Recording], ...]

    def __len__(self) -> int:
        return len(self.readers)

    @overload
    def __getitem__(self, index: int) -> Recording: ...
    @overload
    def __getitem__(self, index: slice) -> Sessions: ...
    def __getitem__(self, index: int | slice) -> Recording | Sessions:
        return (
            replace(self, readers=self.readers[index]) if isinstance(index, slice) else self.readers[index]()
        )

    def __iter__(self) -> Iterator[Recording]:
        return (read() for read in self.readers)


def read_recording(source: str | Path, analysis: Mapping[str, Any] | None = None) -> Recording:
    """One session, cleaned and on one clock. Its ``notes`` say what was dropped or assumed.

    Parameters
    ----------
    source
        A run, an NWB file, a TOML description, or a folder with ``spikes.csv`` and ``position.csv``.
    analysis
        Changes to the description's table of that name, as in ``{"shuffles": 500}``.
    """
    if len(sessions := read_sessions(source, analysis)) > 1:
        raise NeuromodelError(
            f"{source} describes {len(sessions)} sessions, and this takes one. Describe that session alone, "
            "or use read_sessions in Python."
        )
    return sessions[0]


def read_sessions(source: str | Path, analysis: Mapping[str, Any] | None = None) -> Sessions:
    """Every session of a description. All are checked now, and each is read when it is asked for.

    Parameters
    ----------
    source
        A TOML description with ``[[sessions]]``, or anything that ``read_recording`` takes.
    analysis
        Changes to each session's table of that name, as in ``{"shuffles": 500}``.
    """
    path, changes = Path(source), {"analysis": dict(analysis)} if analysis else {}
    table, folder = _described(path)
    if "sessions" not in table:
        context, read = _session(_merged(table, changes), folder, path, (path,))
        return Sessions(context.name, (read,))
    study = validated(Study, {key: table.pop(key) for key in ("name", "sessions") if key in table})
    readers, seen, given = [], set(), []
    for number, entry in enumerate(study.sessions, 1):
        with _in_session(f"Session {number}"):
            own = dict(entry.model_extra or {})
            home = folder / Path(entry.source or entry.folder or "").expanduser()
            if entry.source:
                inner, inner_folder = _described(home)
                own = _merged(inner, own)
            else:
                inner_folder, own = home, {"name": home.name if entry.folder else f"session {number}"} | own
            origin = home if entry.source else path
            context, read = _session(
                _merged(_merged(table, own), changes), inner_folder, origin, (path, origin)
            )
            if not context.animal:
                raise NeuromodelError("Give its 'animal', since the animal is the unit of statistics.")
            if (context.animal, context.name) in seen:
                raise NeuromodelError(
                    f"Another session of this animal is named '{context.name}'. Rename one."
                )
        seen.add((context.animal, context.name))
        readers.append(_in_session(f"{context.animal}, {context.name}")(read))
        given.append(set(_keys(own)))
    for key in sorted(set(_keys(table)).intersection(*given)):
        raise NeuromodelError(f"'{key}' would have no effect, since every session has its own. Remove it.")
    return Sessions(study.name, tuple(readers))


def _described(path: Path) -> tuple[Table, Path]:
    """What a description of this source would say, and the folder from which its files are named."""
    ending, table = path.suffix.lower(), {"name": path.resolve().stem}
    if not path.exists():
        raise NeuromodelError(f"{path} does not exist. Check the name.")
    if path.is_dir():
        for name in ("spikes.csv", "position.csv"):
            if not (path / name).is_file():
                raise NeuromodelError(f"{path} has no {name}. Add it, or describe its files in a TOML file.")
        return table | {"spikes": {"file": "spikes.csv"}, "position": {"file": "position.csv"}}, path
    if ending == ".nwb":
        return table | {"spikes": {"file": path.name}, "position": {"file": path.name}}, path.parent
    if ending == ".toml":
        return table | read_table(path), path.parent
    if _is_run(path):
        return {"name": Run(path).settings["name"]}, path.parent
    raise NeuromodelError(
        f"{path} is not a run (.h5), an NWB file, a description (.toml) or a folder. "
        "Write a TOML description that pairs it with its spikes or tracking."
    )


def _is_run(path: Path) -> bool:
    return path.suffix.lower() in (".h5", ".hdf5") and path.is_file()


def _session(
    table: Table, folder: Path, origin: Path, sources: tuple[Path, ...]
) -> tuple[Context, Callable[[], Recording]]:
    """A session's checked settings, and a function that reads it."""
    if _is_run(origin):
        for key in sorted(set(table) - {"name", "animal", "credit", "analysis"}):
            raise NeuromodelError(f"'{key}' would have no effect on a run. Give it only to other sessions.")
        context = validated(Context, table)
    else:
        context = validated(Description, table)
    folder, origin, files = (
        folder.absolute(),
        origin.absolute(),
        [p.absolute() for p in sources if p.is_file()],
    )

    def read() -> Recording:
        if isinstance(context, Description):
            recording = read_described(context, folder)
        else:
            names = {key: getattr(context, key) for key in ("name", "animal", "credit") if key in table}
            recording = replace(from_run(Run(origin), context.analysis), **names)
        return replace(recording, files=tuple(dict.fromkeys([*files, *recording.files])))

    return context, read


@contextmanager
def _in_session(name: str) -> Iterator[None]:
    try:
        yield
    except NeuromodelError as error:
        raise NeuromodelError(f"{name}: {error}") from None


def _merged(shared: Table, own: Table) -> Table:
    """Tables are merged key by key. Sets of epochs, nodes and the like are replaced whole."""
    both = [key for key in own if isinstance(own[key], dict) and isinstance(shared.get(key), dict)]
    inner = {key: _merged(shared[key], own[key]) for key in both if key not in OWN_NAMES}
    return shared | own | inner


def _keys(table: Table) -> Iterator[str]:
    for key, value in table.items():
        nested = isinstance(value, dict) and key not in OWN_NAMES
        yield from (f"{key}.{inner}" for inner in _keys(value)) if nested else [key]
