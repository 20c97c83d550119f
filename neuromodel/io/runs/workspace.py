"""The folder in which one process at a time builds a run, and from which an interrupted run goes on."""

import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from neuromodel._util.errors import NeuromodelError
from neuromodel._util.files import check_free, locked
from neuromodel.io.run_file import work_folder
from neuromodel.io.runs.checkpoint import load_checkpoint, save_checkpoint
from neuromodel.io.runs.run import Run

START_AGAIN = "start again with --force"


class Workspace:
    """``finished`` says that ``resume`` found the very run complete; ``saved`` is the state to go on from."""

    def __init__(self, output: Path, fingerprint: str) -> None:
        self.output, self.folder, self.fingerprint = output, work_folder(output), fingerprint
        self.journal, self._checkpoint = self.folder / "journal", self.folder / "checkpoint.npz"
        self.saved: dict[str, Any] | None = None
        self.finished = self.overwrite = False

    @contextmanager
    def claimed(self, overwrite: bool, resume: bool) -> Iterator[None]:
        if self.output.is_dir():
            check_free(self.output, overwrite)
        self.folder.mkdir(parents=True, exist_ok=True)
        lock = self.folder / "lock"
        with locked(lock, f"Another run is writing {self.output}. Wait for it, or choose another name."):
            try:
                self._take_stock(overwrite, resume)
                yield
                self._checkpoint.unlink(missing_ok=True)
            except OSError as error:
                hint = " and continue with --resume" * self._checkpoint.exists()
                raise NeuromodelError(
                    f"{self.output} could not be written: {error}. If the disk is full, make room{hint}."
                ) from error
            except zlib.error:
                raise self._damaged() from None
            finally:
                if not self._checkpoint.exists():
                    self.journal.unlink(missing_ok=True)
                    with suppress(OSError):  # A newcomer may be there already.
                        lock.unlink()
                        self.folder.rmdir()

    def save(self, state: Mapping[str, Any]) -> None:
        replaces = self._stamp() if self.overwrite else None
        save_checkpoint(self._checkpoint, {"fingerprint": self.fingerprint, "replaces": replaces, **state})

    def _take_stock(self, overwrite: bool, resume: bool) -> None:
        if self._checkpoint.exists():
            try:
                self.saved = self._load(resume)
            except NeuromodelError:
                if not overwrite:
                    raise
        elif resume and is_run(self.output, self.fingerprint):
            self.finished = True
        # Leave to replace a file carries over to the resumed run, but only for that same file.
        allowed = self.saved and self.saved["replaces"]
        self.overwrite = overwrite or bool(allowed and allowed == self._stamp())
        if self.saved and not self.overwrite:
            self.finished = is_run(self.output, self.fingerprint)  # Killed just before it could tidy up.
        check_free(self.output, self.overwrite or self.finished)
        for draft in self.folder.glob("*.partial"):
            draft.unlink()
        if not self.saved:
            self._checkpoint.unlink(missing_ok=True)
            self.journal.write_bytes(b"")

    def _load(self, resume: bool) -> dict[str, Any]:
        if not resume:
            raise NeuromodelError(
                f"{self.folder} holds an unfinished run. Continue it with --resume, or {START_AGAIN}."
            )
        try:
            saved = load_checkpoint(self._checkpoint)
        except BadZipFile, EOFError, KeyError, ValueError:
            raise self._damaged() from None
        if saved["fingerprint"] != self.fingerprint:
            raise NeuromodelError(
                f"The unfinished run in {self.folder} has other settings, inputs or code. "
                f"Repeat the command that began it with --resume, or {START_AGAIN}."
            )
        if not self.journal.exists() or self.journal.stat().st_size < saved["journal"]["size"]:
            raise self._damaged()
        return saved

    def _damaged(self) -> NeuromodelError:
        return NeuromodelError(f"The unfinished run in {self.folder} is damaged. Delete that folder.")

    def _stamp(self) -> list[int] | None:
        return [(stat := self.output.stat()).st_size, stat.st_mtime_ns] if self.output.exists() else None


def is_run(path: Path, fingerprint: str) -> bool:
    """Whether a file is the complete result of just these settings and inputs."""
    try:
        return Run(path).attributes["fingerprint"] == fingerprint
    except NeuromodelError:
        return False
