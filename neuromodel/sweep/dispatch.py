"""Hands jobs to Dask, and takes them back as they finish."""

import warnings
from collections.abc import Iterator, Sequence
from importlib import import_module
from pathlib import Path
from secrets import token_hex
from time import monotonic, sleep
from typing import Any

from distributed import Future, KilledWorker, WorkerPlugin, as_completed

from neuromodel._util.errors import NeuromodelError
from neuromodel.sweep.clusters import Connection
from neuromodel.sweep.workers import AnyJob, perform

RECONNECTING = 2.0
"""Seconds that a dropped connection to the scheduler is given to come back."""
DIED = "Its worker died every time that it was tried. It may need more memory."
POLL, TEND_EVERY, PATIENCE = 0.05, 1.0, 20.0


class Preload(WorkerPlugin):
    """Brian2 sets a signal handler when it is imported, which only a worker's main thread may do."""

    name, idempotent = "neuromodel-preload", True

    def setup(self, worker: Any) -> None:
        import_module("neuromodel.circuit")


def dispatch(
    cluster: Connection, jobs: Sequence[AnyJob], folder: Path
) -> Iterator[tuple[AnyJob, str | None]]:
    """Each job as it ends, with what went wrong if anything."""
    if any(job.spiking for job in jobs):
        cluster.client.register_plugin(Preload())
    suspects = []
    for job, fault in _together(cluster, jobs, folder):
        if fault == DIED:
            suspects.append(job)
        else:
            yield job, fault
    # Dask blames a death on every job that the worker held. Alone, the innocent ones finish.
    for job in suspects:
        yield from _together(cluster, [job], folder)


def _together(
    cluster: Connection, jobs: Sequence[AnyJob], folder: Path
) -> Iterator[tuple[AnyJob, str | None]]:
    client, batch = cluster.client, token_hex(8)
    waiting = {f"run-{batch}{number:06}": job for number, job in enumerate(jobs)}
    completed = as_completed(client.map(perform, jobs, key=list(waiting), folder=folder), loop=client.loop)
    heard, tended = monotonic(), -TEND_EVERY
    while waiting:
        for future in completed.next_batch(block=False):
            fault, heard = _fault(future), monotonic()
            future.release()  # Or the cluster would compute it again if its worker died.
            yield waiting.pop(future.key), fault
        if monotonic() - tended > TEND_EVERY:
            cluster.tend()
            tended = monotonic()
        if monotonic() - heard > PATIENCE and client.status == "running":
            heard = monotonic()
            if not client.nthreads():
                warnings.warn(f"Waiting for workers. {cluster.advice}", stacklevel=1)
        sleep(POLL)


def _fault(future: Future) -> str | None:
    if future.status == "cancelled":
        # Dask cancels every job when its connection drops, even if it is back at once.
        sleep(RECONNECTING * (future.client.status != "running"))
        if future.client.status == "running":
            return DIED
        raise NeuromodelError("The scheduler was lost. Start the sweep again: finished runs are kept.")
    try:
        return future.result()
    except KilledWorker:
        return DIED
    except Exception as error:
        return f"{type(error).__name__}: {error}"
