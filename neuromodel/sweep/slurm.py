"""Workers as SLURM jobs, through dask-jobqueue."""

import re
import shlex
import shutil
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cryptography  # noqa: F401  Dask imports it only later, and then gives no hint of the extra.
from distributed import Client, Status

from neuromodel._util.errors import NeuromodelError
from neuromodel.sweep.clusters import LOOPBACK, NO_DASHBOARD, Connection
from neuromodel.sweep.description import Slurm

# Importing dask-jobqueue makes Ctrl-C end the whole process, and with the status of a success.
_on_ctrl_c = signal.getsignal(signal.SIGINT)
from dask_jobqueue.slurm import SLURMCluster, SLURMJob  # noqa: E402

signal.signal(signal.SIGINT, _on_ctrl_c)

MARGIN = 120
"""Seconds before its time limit at which a job retires, at the least. They cover a slow start too."""


@contextmanager
def slurm(settings: Slurm, logs: Path, runs: int) -> Iterator[Connection]:
    if not shutil.which("sbatch"):
        raise NeuromodelError("There is no 'sbatch' here. Use a SLURM login node, or give --workers.")
    # dask-jobqueue puts this path into the script without quotes.
    if not re.fullmatch(r"[\w@+=:,./-]+", str(logs)):
        raise NeuromodelError(
            f"A SLURM job script cannot name {logs}. Choose a folder with no spaces or symbols in its path."
        )
    logs.mkdir(exist_ok=True)
    refusals: list[str] = []

    class Job(SLURMJob):
        async def start(self) -> None:
            try:
                await super().start()
            except (RuntimeError, ValueError) as error:  # Dask would log it, and wait for ever.
                refusals.append(str(error))

        async def close(self) -> None:
            await super().close()
            self.status = Status.closed  # Dask checks this on closing, and dask-jobqueue does not set it.

    def tend() -> None:
        if refusals:
            raise NeuromodelError(
                f"SLURM refused the job in {logs / 'job.sh'}. Check [slurm].\n{refusals[0]}"
            )
        cluster.scale(jobs=min(settings.jobs, runs))  # This also replaces jobs that have retired.

    by_interface = settings.interface and not settings.host
    network = {} if by_interface else {"host": settings.host or socket.gethostname()}
    with (
        SLURMCluster(
            job_cls=Job,  # type: ignore[arg-type]
            # Other users can reach a scheduler on a cluster, so jobs prove themselves with a certificate.
            security=True,
            shared_temp_directory=str(logs),
            scheduler_options=NO_DASHBOARD | network,
            **_job_options(settings, logs),
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        (logs / "job.sh").write_text(cluster.job_script(), encoding="utf-8")
        yield Connection(client, f"If 'squeue' shows no jobs waiting, read their logs in {logs}.", tend)


def _job_options(settings: Slurm, logs: Path) -> dict[str, Any]:
    # A worker that SLURM kills counts against its run as a crash; one that retires does not. Bash's SECONDS
    # is the time that the job's setup took. Dask takes a lifetime of 0 for none.
    left = settings.seconds - min(settings.seconds // 2, max(MARGIN, settings.seconds // 50))
    lifetime = [f"--lifetime=$((SECONDS < {left} ? {left} - SECONDS : 1))s"] * bool(settings.seconds)
    return {
        "job_name": "neuromodel",
        "shebang": "#!/usr/bin/env bash",
        "cores": 1,
        "processes": 1,
        "memory": f"{settings.megabytes}MiB",
        "job_mem": f"{settings.megabytes}M",
        "walltime": settings.walltime,
        "queue": settings.partition,
        "account": settings.account,
        "interface": settings.interface,
        "job_extra_directives": list(settings.directives),
        "job_script_prologue": list(settings.setup),
        "log_directory": str(logs),
        "python": shlex.quote(sys.executable),
        # SLURM holds the job to its memory. Dask's own limit would only pause the worker for good.
        "worker_extra_args": [
            "--no-dashboard",
            f"--dashboard-address={LOOPBACK}:0",
            "--memory-limit=0",
            *lifetime,
        ],
    }
