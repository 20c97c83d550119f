"""Writing files so that nothing is lost and nothing partial passes for a result."""

import errno
import os
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from math import ceil
from pathlib import Path
from secrets import token_hex

from neuromodel._util.errors import Busy, NeuromodelError


def check_not_input(path: Path, inputs: Iterable[Path]) -> None:
    """Refuse an output that is, or holds, one of the files it is made from, under whatever name."""
    for source in inputs if path.exists() else ():
        if source.exists() and any(map(path.samefile, [source, *source.resolve().parents])):
            raise NeuromodelError(f"Writing {path} would replace the input {source}. Choose another name.")


def check_free(path: Path, overwrite: bool, inputs: Iterable[Path] = ()) -> None:
    if path.is_dir():
        raise NeuromodelError(f"{path} is a folder. Give the name of a file to write.")
    check_not_input(path, inputs)
    check_absent(path, overwrite)


def check_absent(path: Path, overwrite: bool) -> None:
    if os.path.lexists(path) and not overwrite:
        raise NeuromodelError(f"{path} already exists. Choose another name, or replace it with --force.")


@contextmanager
def writing(
    path: Path, overwrite: bool, folder: Path | None = None, inputs: Iterable[Path] = ()
) -> Iterator[Path]:
    """A draft, beside ``path`` or in ``folder``, that takes its place on success. Failure removes it."""
    check_free(path, overwrite, inputs)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = (folder or path.parent) / f"{path.name}.{token_hex(4)}.partial"
    try:
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())  # Or a power cut could leave the new name on half a file.
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
    if os.path.lexists(path) and not overwrite:
        raise NeuromodelError(f"{path} was written by something else meanwhile. This result is in {draft}.")
    draft.replace(path)


@contextmanager
def locked(lock: Path, refusal: str) -> Iterator[None]:
    """Hold a lock that ends with this process, however it ends; or refuse at once if another holds it."""
    from filelock import FileLock, Timeout  # Slow to import, and readers need no lock.

    with ExitStack() as held:
        try:
            held.enter_context(FileLock(lock).acquire(blocking=False))
        except Timeout:
            raise Busy(refusal) from None
        except OSError as error:
            if error.errno not in (errno.ENOLCK, errno.EOPNOTSUPP):
                raise
            warnings.warn(
                f"The drive of {lock.parent} has no file locks. Aim no second job at it.", stacklevel=3
            )
        yield


def check_readable(path: Path, max_bytes: float) -> None:
    if not path.is_file():
        raise NeuromodelError(f"{path} is not a file. Check the name.")
    if (size := path.stat().st_size) > max_bytes:
        raise NeuromodelError(f"{path} has {ceil(size / 1e6):,} MB; the limit is {max_bytes / 1e6:,.0f} MB.")


def read_text(path: Path, max_bytes: float) -> str:
    check_readable(path, max_bytes)
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise NeuromodelError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
