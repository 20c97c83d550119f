"""Jobs, and the choice of the cluster that does them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import Protocol, TypeVar
from warnings import warn

from neuromodel._util.errors import NeuromodelError
from neuromodel._util.extras import needs
from neuromodel.sweep.description import Slurm
from neuromodel.sweep.folder import LOGS

MAX_WORKERS = 1024
# Brian2's preferences are global, so a worker with several threads still runs one simulation at a time.
_ONE_AT_A_TIME = Lock()


class Job(Protocol):
    """Work that leaves its result in a folder, and that does no harm if it is repeated."""

    @property
    def spiking(self) -> bool: ...
    def perform(self, folder: Path) -> None: ...


AnyJob = TypeVar("AnyJob", bound=Job)


@dataclass(frozen=True)
class Workers:
    """Where jobs run: at a scheduler's address, so many on this machine, or as SLURM jobs."""

    scheduler: str | None = None
    count: int | None = None
    slurm: Slurm | None = None

    def __post_init__(self) -> None:
        if self.count is not None and (self.scheduler or not 1 <= self.count <= MAX_WORKERS):
            raise NeuromodelError(f"--workers goes from 1 to {MAX_WORKERS}, and not with --scheduler.")
        if self.slurm and (self.count or self.scheduler):
            option = "--workers" if self.count else "--scheduler"
            warn(f"{option} replaces the [slurm] table, so no SLURM job is submitted.", stacklevel=2)

    @contextmanager
    def running(self, jobs: Sequence[AnyJob], folder: Path) -> Iterator[Iterator[tuple[AnyJob, str | None]]]:
        """Each job as it ends, with what went wrong if anything."""
        if not jobs:  # Finished work needs no cluster.
            yield iter(())
            return
        with needs("sweep"):
            from neuromodel.sweep import clusters, dispatch, slurm

        if self.scheduler:
            connection = clusters.existing(self.scheduler)
        elif self.slurm and not self.count:
            connection = slurm.slurm(self.slurm, folder / LOGS, len(jobs))
        else:
            connection = clusters.local(min(self.count or clusters.default_workers(), len(jobs)))
        with connection as cluster:
            yield dispatch.dispatch(cluster, jobs, folder)


def perform(job: Job, folder: Path) -> str | None:
    """What happens on a worker. Returns what went wrong, if anything."""
    if not folder.is_dir():
        return f"A worker cannot see {folder}. Use a folder that all machines share."
    try:
        with _ONE_AT_A_TIME:
            job.perform(folder)
    except NeuromodelError as error:
        return str(error)
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return None


def check_same(here: str, there: str) -> None:
    """Compare a worker's hash of the code and inputs with the one that the job was planned for."""
    if here != there:
        raise NeuromodelError(
            "A worker has another version of neuromodel or of an input file. Make them the same."
        )
