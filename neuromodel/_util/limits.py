"""What this process may use. Under `ulimit`, or in a container or job, it is less than the machine has."""

import os
from collections.abc import Iterator
from contextlib import suppress
from math import ceil
from pathlib import Path, PurePosixPath

import psutil

from neuromodel._util.errors import NeuromodelError

CGROUPS, MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def size(count: float) -> str:
    """A number of bytes, for people."""
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:.{int(count < 1e7)}f} MB"


def shared_memory() -> tuple[float, str]:
    """The most bytes that this process and its children may have together, and words for what says so."""
    limits = [(float(psutil.virtual_memory().total), "the machine has")]
    for words in _cgroup("memory", ["memory.max"], ["memory.limit_in_bytes"]):
        limits.append((words[0], "this job or container is limited to"))
    return min(limits)


def memory_limit() -> tuple[float, str]:
    """The same for this process alone."""
    limits, process = [shared_memory()], psutil.Process()
    if psutil.LINUX:
        # Both limits count what libraries have reserved and never touched.
        used = process.memory_info()
        for kind, flag, taken in ((psutil.RLIMIT_AS, "v", used.vms), (psutil.RLIMIT_DATA, "d", used.data)):
            if (soft := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                limits.append((soft - max(taken - used.rss, 0), f"'ulimit -{flag}' leaves"))
    return min(limits)


def cores() -> int:
    """How many cores this process may keep busy."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quotas = _cgroup("cpu", ["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"])
    return min([allowed, *(ceil(quota / period) for quota, period in quotas if quota > 0)])


def check_memory(need: float, what: str, remedy: str) -> None:
    limit, source = memory_limit()
    if need > limit:
        raise NeuromodelError(
            f"{what} needs about {size(need)} of memory, and {source} {size(limit)}. {remedy}"
        )


def _cgroup(controller: str, version_2: list[str], version_1: list[str]) -> Iterator[list[float]]:
    """The numbers in a limit's files, for this process's group and each above it that sets one."""
    for line in MEMBERSHIP.read_text(encoding="utf-8").splitlines() if MEMBERSHIP.exists() else []:
        _, controllers, group = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            own = PurePosixPath(group.lstrip("/"))
            for level in (own, *own.parents):
                files = [CGROUPS / controllers / level / f for f in (version_1 if controllers else version_2)]
                with suppress(OSError, ValueError):  # No limit is a missing file, or the word "max".
                    yield [float(word) for file in files for word in file.read_text("ascii").split()]
