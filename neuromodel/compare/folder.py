"""The folder of results. Its files appear only once all are complete, and never replace an input."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from neuromodel._util.errors import NeuromodelError
from neuromodel._util.files import check_free, writing

FILES = (
    "events.h5",
    "events.csv",
    "model.h5",
    "model-events.h5",
    "model-events.csv",
    "summary.json",
    "report.html",
)
SESSION = "session-{}"
"""The folder of each of several sessions, numbered from 1."""


def check_folder(folder: Path, overwrite: bool, inputs: Sequence[Path] = ()) -> None:
    """Refuse a folder in which a result would replace an input, or an earlier result without leave."""
    for own in (folder, *_sessions(folder)):
        if own.exists() and not own.is_dir():
            raise NeuromodelError(f"{own} is a file. Give the name of a folder to write to.")
        for name in FILES:
            check_free(own / name, overwrite, inputs)


@contextmanager
def drafting(folder: Path, overwrite: bool, inputs: Sequence[Path]) -> Iterator[Path]:
    """An empty folder whose files, on success, take the place of all earlier results.

    ``inputs`` may grow meanwhile. It is checked again before anything is replaced.
    """
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(".partial", dir=folder) as name:
        yield (drafts := Path(name))
        check_folder(folder, overwrite, inputs)
        earlier = {own / file for own in (folder, *_sessions(folder)) for file in FILES}
        with ExitStack() as stack:
            for draft in [own / file for own in (drafts, *_sessions(drafts)) for file in reversed(FILES)]:
                if draft.exists():
                    earlier.discard(path := folder / draft.relative_to(drafts))
                    draft.replace(stack.enter_context(writing(path, overwrite)))
    for path in earlier:
        path.unlink(missing_ok=True)  # It would pass for part of this result.
    for own in _sessions(folder):
        with suppress(OSError):
            own.rmdir()


def _sessions(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob(SESSION.format("*")) if path.name.partition("-")[2].isdigit())
