"""Real processes that are interrupted, killed, starved of disk or started together."""

import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import neuromodel as nm
from neuromodel._util.cache import cache_folder
from neuromodel._util.progress import silent

# While the file `hold` exists the last replay waits, so that no run can end before it is killed.
PLANNER = """
import time
from pathlib import Path
from neuromodel.planners.momentum import momentum

def held(request, rng):
    while len(request.replayed) == {last} and Path("hold").exists():
        Path("held").touch()
        time.sleep(0.02)
    return momentum(request, rng)
"""
SMALL = Path(__file__).parent / "dataset" / "small.toml"
ABSTRACT = ["agent=abstract", "replay.count=100", "senses.motion_noise=0.05", "record.traces=[]"]


class Lab:
    """Starts `neuromodel simulate` in one folder."""

    def __init__(self, folder):
        self.folder, self.output, self.started = folder, folder / "run.h5", []
        self.checkpoint = folder / "run.h5.partial" / "checkpoint.npz"

    def plan(self, last, *settings):
        (self.folder / "planners.py").write_text(PLANNER.format(last=last))
        self.settings = ["record.checkpoint_interval=0", "replay.planner=planners:held", *settings]

    def start(self, *arguments, output="run.h5", **options):
        line = [sys.executable, "-m", "neuromodel", "simulate", SMALL, "-o", output, *arguments]
        line += [f"--set={setting}" for setting in self.settings]
        self.started.append(
            subprocess.Popen(line, cwd=self.folder, stderr=subprocess.PIPE, text=True, **options)
        )
        return self.started[-1]

    def finish(self, *arguments, output="run.h5"):
        process = self.start(*arguments, output=output)
        messages = process.communicate()[1]
        assert process.returncode == 0, messages
        return (self.folder / output).read_bytes()

    def progress(self):
        return self.checkpoint.stat().st_mtime_ns if self.checkpoint.exists() else None

    def kill_at_random(self, process, number, rng):
        before = self.progress()
        wait_until(lambda: self.progress() != before or (self.folder / "held").exists(), process)
        time.sleep(rng.uniform(0, 0.05))
        process.send_signal(number)
        messages = process.communicate()[1]
        assert process.returncode != 0 and "Traceback" not in messages, messages
        (self.folder / "held").unlink(missing_ok=True)


def wait_until(condition, process):
    while not condition():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.005)


@pytest.fixture
def lab(tmp_path):
    # A shell starts background jobs with Ctrl-C ignored, which children would inherit.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield (lab := Lab(tmp_path))
    signal.signal(signal.SIGINT, inherited)
    for process in lab.started:
        process.kill()


def test_signals_spare_the_earlier_result_and_resuming_gives_the_same_file(lab):
    lab.plan(99, *ABSTRACT)
    unbroken, earlier = lab.finish(output="unbroken.h5"), lab.finish("--seed=22")
    (lab.folder / "hold").touch()
    rng = random.Random(0)
    for attempt, number in enumerate([signal.SIGINT, signal.SIGKILL, signal.SIGTERM, signal.SIGKILL]):
        lab.kill_at_random(lab.start("--resume" if attempt else "--force"), number, rng)
        assert lab.output.read_bytes() == earlier
    (lab.folder / "hold").unlink()
    assert lab.finish("--resume") == unbroken
    assert not list(lab.folder.glob("*.partial"))


def test_a_killed_circuit_resumes_with_the_same_spikes(lab, monkeypatch):
    lab.plan(2, "record.sheet_cells=2304")
    (lab.folder / "hold").touch()
    lab.kill_at_random(lab.start(), signal.SIGKILL, random.Random(0))
    with pytest.raises(nm.NeuromodelError, match="incomplete"):
        nm.Run(lab.output)
    (lab.folder / "hold").unlink()
    with (lab.folder / "run.h5.partial" / "journal").open("ab") as journal:
        journal.write(b"half a chunk")
    monkeypatch.syspath_prepend(lab.folder)
    monkeypatch.delitem(sys.modules, "planners", raising=False)
    settings = dict(setting.split("=") for setting in lab.settings)
    resumed, unbroken = (
        nm.simulate(SMALL, path, settings=settings, resume=True, progress=silent).path.read_bytes()
        for path in (lab.output, lab.folder / "unbroken.h5")
    )
    assert resumed == unbroken


def test_a_full_disk_loses_nothing(lab):
    lab.plan(0, *ABSTRACT, "replay.count=2", "abstract.capacity=200", "record.snapshot_interval=1000")
    unbroken, earlier = lab.finish(output="unbroken.h5"), lab.finish("--seed=22")
    # A limit on the size of files stops first a checkpoint, and then the dataset itself.
    for limit in (2000, len(unbroken) - 2000):
        process = lab.start(
            "--force",
            preexec_fn=lambda limit=limit: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
        )
        messages = process.communicate()[1]
        assert process.returncode == 1 and "If the disk is full" in messages, messages
        assert "Traceback" not in messages
        assert lab.output.read_bytes() == earlier
    assert "--resume" in messages
    assert lab.finish("--resume") == unbroken


def test_a_second_run_aimed_at_one_output_is_refused(lab):
    lab.plan(0, *ABSTRACT, "replay.count=2")
    (lab.folder / "hold").touch()
    first = lab.start()
    wait_until((lab.folder / "held").exists, first)
    second = lab.start("--force", "--seed=22")
    assert "Another run is writing" in second.communicate()[1] and second.returncode == 1
    (lab.folder / "hold").unlink()
    assert first.wait() == 0
    assert nm.Run(lab.output).attributes["seed"] == 21


@pytest.mark.skipif(sys.platform != "linux", reason="watches gcc")
def test_two_runs_that_both_need_to_compile_do_it_once_and_do_not_mix(lab, simulate):
    alone = [simulate(SMALL, {"probe.count": 0}, seed) for seed in (21, 22)]
    shutil.copytree(cache_folder() / "speeds", lab.folder / "cache" / "speeds")
    (lab.folder / "bin").mkdir()
    for name in filter(shutil.which, ("gcc", "g++", "c++", "x86_64-linux-gnu-gcc", "x86_64-linux-gnu-g++")):
        (shim := lab.folder / "bin" / name).write_text(
            f'#!/bin/sh\necho "$@" >> log\nexec "{shutil.which(name)}" "$@"'
        )
        shim.chmod(0o755)
    paths = {
        "NEUROMODEL_CACHE": str(lab.folder / "cache"),
        "PATH": f"{lab.folder / 'bin'}:{os.environ['PATH']}",
    }
    lab.settings = ["probe.count=0"]
    for process in [lab.start(f"--seed={s}", output=f"{s}.h5", env=os.environ | paths) for s in (21, 22)]:
        messages = process.communicate()[1]
        assert process.returncode == 0, messages
    commands = (lab.folder / "log").read_text().splitlines()
    compiled = [line for line in commands if " -shared " in line]
    assert len(compiled) == 2  # The runtime, and all the kernels.
    for seed, expected in zip((21, 22), alone, strict=True):
        run = nm.Run(lab.folder / f"{seed}.h5")
        np.testing.assert_equal(run.arrays("populations"), expected.arrays("populations"))
