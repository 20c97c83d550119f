"""Real schedulers and workers, in processes of their own on loopback."""

import json
import os
import shlex
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import psutil
import pytest

import neuromodel as nm
from neuromodel._util.progress import silent

PLANNERS = """
import os, time
from pathlib import Path
from neuromodel.planners.momentum import momentum

here = Path(__file__).parent

def held(request, rng):
    while len(request.replayed) == 1 and (here / "hold").exists():
        (here / f"held-{os.getpid()}").touch()
        time.sleep(0.02)
    return momentum(request, rng)

def broken(request, rng):
    raise ValueError("<b>no plan</b>")
"""
SWEEP = {
    "experiment": "shortcut",
    "seeds": [100, 101],
    "settings": {"agent": "abstract", "world.path": "generated", "duration": 10, "probe.count": 2}
    | {"replay.planner": "sweep_planners:held", "record.checkpoint_interval": 0},
    "grid": {"replay.count": [2, 4]},
}
LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A folder from which this process and its children import the planners."""
    folder = tmp_path_factory.mktemp("planners")
    (folder / "sweep_planners.py").write_text(PLANNERS)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        patch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
        yield folder


@pytest.fixture(scope="module")
def reference(home):
    """The sweep on a local cluster of one, and the addresses at which that listened."""
    listening = set()

    def look(task, done, total):
        if task == "Running" and done == 1:
            for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
                listening.update(c.laddr.ip for c in process.net_connections() if c.status == "LISTEN")

    assert not nm.run_sweep(SWEEP, home / "reference", workers=1, progress=look).failures
    return home / "reference", listening


@pytest.fixture(scope="module")
def scheduler(home, reference):
    """A scheduler and two workers that nothing restarts."""
    dask, file = [sys.executable, "-m", "dask"], home / "scheduler.json"
    line = [*dask, "scheduler", "--port", "0", "--scheduler-file", file, *LOOPBACK]
    processes = [subprocess.Popen(line)]
    try:
        wait_for(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        address = json.loads(file.read_text())["address"]
        line = [*dask, "worker", address, "--no-nanny", "--nthreads", "1", *LOOPBACK]
        processes += [subprocess.Popen(line) for _ in range(2)]
        yield address
    finally:
        for process in processes:
            process.kill()
            process.wait()


def wait_for(condition):
    deadline = time.monotonic() + 600
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def contents(path):
    run = nm.Run(path)
    return run.attributes | {name: values.tolist() for name, values in run.arrays("/").items()}


def runs(folder):
    return {file.name: contents(file) for file in (folder / "runs").iterdir()}


def test_a_local_cluster_listens_on_loopback_only(reference):
    assert reference[1] == {"127.0.0.1"}


def test_the_table_has_each_runs_own_result(reference, tmp_path):
    table = pd.read_csv(reference[0] / "results.csv")
    assert table[["replay.count", "seed"]].to_numpy().tolist() == [[2, 100], [2, 101], [4, 100], [4, 101]]
    alone = nm.simulate(
        "shortcut", tmp_path / "run.h5", seed=101, settings=SWEEP["settings"] | {"replay.count": 4}
    )
    assert contents(alone.path) == contents(reference[0] / table["file"][3])
    assert table["success"][3] == nm.score_probes(alone).success.mean()
    summary = pd.read_csv(reference[0] / "summary.csv").query("measure == 'success'")
    assert summary["mean"].tolist() == table.groupby("replay.count")["success"].mean().tolist()


def test_a_killed_workers_run_is_redone_and_order_changes_nothing(home, reference, scheduler, tmp_path):
    backwards = SWEEP | {"seeds": [101, 100], "grid": {"replay.count": [4, 2]}}
    (home / "hold").touch()
    with ThreadPoolExecutor() as pool:
        try:
            sweep = pool.submit(nm.run_sweep, backwards, tmp_path, scheduler=scheduler, progress=silent)
            held = wait_for(lambda: next(home.glob("held-*"), None))
            with pytest.raises(nm.NeuromodelError, match="Another sweep"):
                nm.run_sweep(SWEEP, tmp_path, scheduler=scheduler)
            os.kill(int(held.name.removeprefix("held-")), signal.SIGKILL)
        finally:
            (home / "hold").unlink()
        assert not sweep.result().failures
    assert runs(tmp_path) == runs(reference[0])


def test_starting_again_runs_only_what_is_missing_or_changed(reference, scheduler, tmp_path):
    def again(counts):
        sweep = SWEEP | {"grid": {"replay.count": counts}}
        return nm.run_sweep(sweep, tmp_path, scheduler=scheduler, progress=silent)

    first = again([2, 4]).table
    kept, truncated = (tmp_path / file for file in first["file"][:2])
    written = kept.stat().st_mtime_ns
    truncated.write_bytes(truncated.read_bytes()[:5000])
    changed = again([2, 3])
    assert changed.reused == 1
    assert {f"runs/{name}" for name in runs(tmp_path)} == set(changed.table["file"])
    assert again([2, 4]).reused == 4
    assert runs(tmp_path) == runs(reference[0]) and kept.stat().st_mtime_ns == written


def test_nwb_files_are_added_to_finished_runs_and_keep_in_step_with_the_table(scheduler, tmp_path):
    def again(seeds, nwb):
        options = {"settings": SWEEP["settings"] | {"replay.count": 2}, "progress": silent}
        return nm.run_sweep("shortcut", tmp_path, seeds=seeds, nwb=nwb, scheduler=scheduler, **options)

    run = tmp_path / again([100], nwb=False).table["file"][0]
    written = run.stat().st_mtime_ns
    for seeds, reused in (([100, 101], 0), ([101], 1), ([100], 1)):
        result = again(seeds, nwb=True)
        assert result.reused == reused and not result.failures
        assert {f"nwb/{file.name}" for file in (tmp_path / "nwb").iterdir()} == set(result.table["nwb"])
    assert run.stat().st_mtime_ns == written


def test_a_failing_run_is_reported_and_stops_no_other(scheduler, command, tmp_path):
    (tmp_path / "sweep.toml").write_text(
        'name = "<i>mine</i>"\nexperiment = "shortcut"\nseeds = 1\n'
        '[settings]\nagent = "abstract"\nduration = 10\nprobe.count = 1\nreplay.count = 1\n'
        '[grid]\nreplay.planner = ["sweep_planners:broken", "momentum"]\nname = ["=1+1 $\\\\nothing$"]'
    )
    process = command("sweep", "sweep.toml", "-o", "out", "--scheduler", scheduler)
    assert process.returncode == 1 and "ValueError: <b>no plan</b>" in process.stderr
    table = pd.read_csv(tmp_path / "out" / "results.csv")
    assert table["status"].tolist() == ["failed", "complete"] and table["name"][0].startswith("'=")
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert "1 of 2 runs failed" in page and "no plan" in page and "<b>" not in page and "<i>" not in page


def test_the_circuit_runs_on_a_worker(scheduler, tmp_path):
    small = Path(__file__).parents[1] / "dataset" / "small.toml"
    result = nm.run_sweep(
        {"experiment": str(small), "seeds": [21]}, tmp_path, scheduler=scheduler, progress=silent
    )
    assert not result.failures and result.table["mean_rate_hz"][0] > 0


def test_other_files_are_never_overwritten(home, tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(nm.NeuromodelError, match="not written by a sweep"):
        nm.run_sweep(SWEEP, tmp_path)


@pytest.fixture
def fake_slurm(tmp_path, monkeypatch):
    """An `sbatch` that refuses the account "unknown", and otherwise runs the script here."""
    scripts = {
        "sbatch": 'grep -q -- "-A unknown" "$1" && { echo "Invalid account" >&2; exit 1; }\n'
        'cd "$(dirname "$0")"; cp "$1" script; bash script >log 2>&1 </dev/null &\n'
        'echo "Submitted batch job $!"',
        "scancel": 'pkill -P "$1"',
    }
    for name, script in scripts.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    addresses = psutil.net_if_addrs().items()
    loopback = next(name for name, own in addresses if any(a.address == "127.0.0.1" for a in own))
    return {"jobs": 1, "interface": loopback, "partition": "cpu", "walltime": "1-02:00:00", "memory": "3GiB"}


def test_the_slurm_job_script_asks_for_what_was_set_and_works(reference, fake_slurm, tmp_path):
    slurm = fake_slurm | {"account": "lab", "directives": ["--qos=long"], "setup": ["touch set-up"]}
    assert not nm.run_sweep(SWEEP | {"slurm": slurm}, tmp_path / "out", progress=silent).failures
    assert runs(tmp_path / "out") == runs(reference[0]) and (tmp_path / "set-up").exists()
    lines = (tmp_path / "script").read_text().strip().splitlines()
    asked = ["-p cpu", "-A lab", "-n 1", "--cpus-per-task=1", "--mem=3G", "-t 1-02:00:00", "--qos=long"]
    assert {f"#SBATCH {option}" for option in asked} <= set(lines[: lines.index("touch set-up")])
    words = shlex.split(lines[-1])
    assert words[0] == sys.executable and words[3].startswith("tls://127.0.0.1:")
    assert words[words.index("--nthreads") + 1] == "1"


def test_what_slurm_cannot_take_ends_the_sweep(home, fake_slurm, tmp_path):
    with pytest.raises(nm.NeuromodelError, match="Invalid account"):
        nm.run_sweep(
            SWEEP | {"slurm": fake_slurm | {"account": "unknown"}}, tmp_path / "out", progress=silent
        )
    with pytest.raises(nm.NeuromodelError, match="no spaces or symbols"):
        nm.run_sweep(SWEEP | {"slurm": fake_slurm}, tmp_path / "my $HOME", progress=silent)
