"""A Dask cluster on this machine, or one that is already running."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import dask
import psutil
from distributed import Client, LocalCluster

from neuromodel._util.errors import NeuromodelError
from neuromodel._util.limits import cores, shared_memory

LOOPBACK = "127.0.0.1"
NO_DASHBOARD = {"dashboard": False, "dashboard_address": f"{LOOPBACK}:0"}
"""Dask serves HTTP even with no dashboard, and by default on every interface."""
QUIET = {"distributed.worker.profile.enabled": False, "distributed.admin.tick.interval": "500ms"}
"""Dask's watch on itself, which nothing here shows, would take a few percent of every core."""
KEEP_WORKERS = {"distributed.deploy.lost-worker-timeout": "365 days"}
"""A worker that dies is restarted. Dask would give it up for good if it were down again 15 s later."""
WORKER_MEMORY = 1e9


@dataclass(frozen=True)
class Connection:
    client: Client
    advice: str
    """What to look into while there are no workers."""
    tend: Callable[[], None] = lambda: None
    """Called every few seconds."""


def default_workers() -> int:
    memory = min(psutil.virtual_memory().available, shared_memory()[0])
    return max(1, min(cores(), int(memory / WORKER_MEMORY)))


@contextmanager
def local(workers: int) -> Iterator[Connection]:
    with (
        dask.config.set(QUIET | KEEP_WORKERS),
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host=LOOPBACK,
            scheduler_kwargs=NO_DASHBOARD,
            memory_limit=0,  # Dask would pause a worker that is near its share, and a run cannot shrink.
            silence_logs=logging.CRITICAL,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield Connection(client, "They may be running out of memory: try fewer --workers.")


@contextmanager
def existing(address: str) -> Iterator[Connection]:
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise NeuromodelError(
            f"No Dask scheduler answers at '{address}': {error}. Give the address that it printed."
        ) from None
    with client:
        yield Connection(client, f"Start some: dask worker {address} --nthreads 1")
