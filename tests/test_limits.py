import subprocess
import sys

import pytest

from neuromodel._util import limits
from neuromodel._util.errors import NeuromodelError

VERSION_2 = {
    "membership": "0::/job/step\n",
    "job/memory.max": "200000000\n",
    "job/step/memory.max": "max\n",
    "job/cpu.max": "max 100000\n",
    "job/step/cpu.max": "250000 100000\n",
}
VERSION_1 = {
    "membership": "5:memory:/job/step\n3:cpu,cpuacct:/job\n1:name=systemd:/\n",
    "memory/job/memory.limit_in_bytes": "200000000\n",
    "memory/job/step/memory.limit_in_bytes": "9223372036854771712\n",
    "cpu,cpuacct/cpu.cfs_quota_us": "-1\n",
    "cpu,cpuacct/cpu.cfs_period_us": "100000\n",
    "cpu,cpuacct/job/cpu.cfs_quota_us": "250000\n",
    "cpu,cpuacct/job/cpu.cfs_period_us": "100000\n",
}


@pytest.mark.parametrize("files", [VERSION_2, VERSION_1])
def test_a_jobs_limits_are_read_from_its_group_and_those_above(files, tmp_path, monkeypatch):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(limits, "CGROUPS", tmp_path)
    monkeypatch.setattr(limits, "MEMBERSHIP", tmp_path / "membership")
    for allowed, expected in ((64, 3), (2, 2)):
        monkeypatch.setattr("os.sched_getaffinity", lambda _, count=allowed: range(count), raising=False)
        assert limits.cores() == expected
    limits.check_memory(1e8, "This", "")
    with pytest.raises(NeuromodelError, match="this job or container is limited to 200 MB"):
        limits.check_memory(3e8, "This", "")


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems do not enforce it.")
@pytest.mark.parametrize("flag", "vd")
def test_what_a_ulimit_leaves_can_be_had_and_more_is_refused(flag):
    script = (
        "from neuromodel._util.limits import check_memory, memory_limit;"
        "bytes(int(0.9 * memory_limit()[0])); check_memory(6e8, 'This', '')"
    )
    line = ["sh", "-c", f'ulimit -{flag} 500000; exec "$@"', "sh", sys.executable, "-c", script]
    assert f"'ulimit -{flag}' leaves" in subprocess.run(line, capture_output=True, text=True).stderr
