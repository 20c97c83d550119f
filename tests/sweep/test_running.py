"""Real schedulers and workers, in processes of their own on loopback."""

import errno
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import dask
import pandas as pd
import psutil
import pytest
from distributed import Client

import neuromodel as nm
from neuromodel._util.progress import silent

PLANNERS = '''
import os, time
from pathlib import Path
from neuromodel.planners.momentum import momentum

here = Path(__file__).parent

def held(request, rng):
    while len(request.replayed) == 1 and (here / "hold").exists():
        (here / f"held-{os.getpid()}").touch()
        time.sleep(0.02)
    return momentum(request, rng)

def fatal(request, rng):
    os._exit(1)

def stubborn(request, rng):
    """The first worker here holds its run until the test lets it go. Later workers note where they begin."""
    if len(request.replayed) == 1 and not (here / "first").exists():
        (here / "first").write_text(str(os.getpid()))
        while not (here / "go").exists():
            time.sleep(0.02)
    with (here / "planned").open("a") as log:
        print(os.getpid(), len(request.replayed), file=log)
    return momentum(request, rng)

def broken(request, rng):
    raise ValueError("<b>no plan</b>")
'''
SWEEP = {
    "experiment": "shortcut",
    "seeds": [100, 101],
    "settings": {"agent": "abstract", "world.path": "generated", "duration": 10, "probe.count": 2}
    | {"replay.planner": "sweep_planners:held", "record.checkpoint_interval": 0},
    "grid": {"replay.count": [2, 4]},
}
IMPATIENT = {"distributed.deploy.lost-worker-timeout": "10ms", "distributed.scheduler.allowed-failures": 0}
"""Cuts short Dask's wait for a worker that is down, and its tries of a run that kills one."""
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
def cluster(home, reference):
    """A scheduler with one worker, and a way to start more. Nothing restarts them."""
    module, file = [sys.executable, "-m", "dask"], home / "scheduler.json"
    line = [*module, "scheduler", "--port", "0", "--scheduler-file", file, *LOOPBACK]
    processes = [subprocess.Popen(line)]
    try:
        wait_for(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        address = json.loads(file.read_text())["address"]
        line = [*module, "worker", address, "--no-nanny", "--nthreads", "1", *LOOPBACK]
        processes.append(subprocess.Popen(line))
        yield address, lambda: processes.append(subprocess.Popen(line))
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture
def scheduler(cluster):
    return cluster[0]


@pytest.fixture
def stubborn(home):
    """A sweep of one run, whose first worker stops in it until the file `go` appears."""
    for name in ("first", "go", "planned"):
        (home / name).unlink(missing_ok=True)
    settings = SWEEP["settings"] | {"replay.planner": "sweep_planners:stubborn", "replay.count": 3}
    yield {"experiment": "shortcut", "seeds": [100], "settings": settings}
    (home / "go").touch()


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


def test_a_killed_workers_run_is_redone_and_order_changes_nothing(home, reference, cluster, tmp_path):
    scheduler, add_worker = cluster
    add_worker()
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


def test_a_run_whose_worker_is_told_to_stop_resumes_on_the_other(home, cluster, stubborn, tmp_path):
    cluster[1]()
    with ThreadPoolExecutor() as pool, Client(cluster[0], set_as_default=False) as client:
        client.wait_for_workers(2)
        client.run(import_module, "neuromodel.sweep.plan")  # So that the other reaches the run at once.
        sweep = pool.submit(nm.run_sweep, stubborn, tmp_path, scheduler=cluster[0], progress=silent)
        first = int(wait_for(lambda: (home / "first").exists() and (home / "first").read_text()))
        os.kill(first, signal.SIGTERM)
        # It leaves the cluster at once, but keeps its run open while it waits for that to end.
        wait_for(lambda: sweep.done() or (len(client.nthreads()) == 1 and any(client.processing().values())))
        time.sleep(2)
        with suppress(ProcessLookupError):
            os.kill(first, signal.SIGKILL)
        assert not sweep.result().failures
    planned = [line.split() for line in (home / "planned").read_text().splitlines()]
    assert [(int(pid) == first, number) for pid, number in planned] == [
        (True, "0"),
        (False, "1"),
        (False, "2"),
    ]


def test_a_run_that_kills_the_only_worker_fails_and_the_sweep_ends(home, tmp_path):
    settings = SWEEP["settings"] | {"replay.count": 1}
    del settings["replay.planner"]
    sweep = SWEEP | {"seeds": [100], "settings": settings}
    sweep["grid"] = {"replay.planner": ["sweep_planners:fatal", "momentum"]}
    with dask.config.set(IMPATIENT), warnings.catch_warnings():
        warnings.filterwarnings("error", "Waiting for workers")
        result = nm.run_sweep(sweep, tmp_path, workers=1, progress=silent)
    assert result.table["status"].tolist() == ["failed", "complete"]
    assert "worker died" in result.failures[0]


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
    assert "<h1>&lt;i&gt;mine" in page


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


@pytest.mark.parametrize("key", ["experiment", "memory_from", "world.path"])
def test_a_sweep_never_replaces_or_moves_its_input(reference, tmp_path, key):
    folder = shutil.copytree(reference[0], tmp_path / "out")
    run = str(next((folder / "runs").iterdir()))
    (folder / "results.csv").write_text("time,x,y\n0,0,0\n20,1,1")
    changes = {key: str(folder / "results.csv") if key == "world.path" else run}
    with pytest.raises(nm.NeuromodelError, match="would replace the input"):
        nm.run_sweep(
            SWEEP | (changes if key == "experiment" else {"settings": SWEEP["settings"] | changes}), folder
        )


def test_a_drive_without_file_locks_serves(reference, tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    folder = shutil.copytree(reference[0], tmp_path / "out")
    monkeypatch.setattr("fcntl.flock", refuse)
    with pytest.warns(UserWarning, match="no file locks"):
        assert nm.run_sweep(SWEEP, folder, progress=silent).reused == 4


@pytest.fixture
def fake_slurm(tmp_path, monkeypatch):
    """An `sbatch` that refuses the account "unknown", and otherwise runs the script here."""
    scripts = {
        "sbatch": 'grep -q -- "-A unknown" "$1" && { echo "Invalid account" >&2; exit 1; }\n'
        'cd "$(dirname "$0")"; cp "$1" script; cp "$1" $$.sh; echo job >>submitted\n'
        "bash $$.sh >>log 2>&1 </dev/null &\n"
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


def test_a_connection_that_drops_and_comes_back_loses_no_run(home, stubborn, tmp_path):
    def drop():
        wait_for((home / "first").exists)
        try:
            (client,) = (one for one in Client._instances if one.status == "running")
            client.loop.add_callback(client.scheduler_comm.comm.abort)
            time.sleep(0.5)
        finally:
            (home / "go").touch()

    with ThreadPoolExecutor() as pool:
        dropped = pool.submit(drop)
        result = nm.run_sweep(stubborn, tmp_path, workers=1, progress=silent)
    dropped.result()
    assert result.table["status"].tolist() == ["complete"]


def test_the_slurm_job_script_asks_for_what_was_set_and_works(reference, fake_slurm, tmp_path):
    slurm = fake_slurm | {"account": "lab", "directives": ["--qos=long"], "setup": ["touch set-up"]}
    slurm |= {"jobs": 2, "host": "localhost"}
    assert not nm.run_sweep(SWEEP | {"slurm": slurm}, tmp_path / "out", progress=silent).failures
    assert runs(tmp_path / "out") == runs(reference[0]) and (tmp_path / "set-up").exists()
    lines = (tmp_path / "script").read_text().strip().splitlines()
    asked = ["-p cpu", "-A lab", "-n 1", "--cpus-per-task=1", "--mem=3072M", "-t 1-02:00:00", "--qos=long"]
    assert {f"#SBATCH {option}" for option in asked} <= set(lines[: lines.index("touch set-up")])
    words = shlex.split(lines[-1])
    assert words[0] == sys.executable and words[3].startswith(("tls://127.0.0.1:", "tls://localhost:"))
    assert (tmp_path / "submitted").read_text().count("job") == 2
    assert words[words.index("--nthreads") + 1] == "1"


def test_a_job_retires_before_its_time_limit_and_is_not_counted_as_a_crash(
    home, stubborn, fake_slurm, tmp_path
):
    """The first job's setup claims all but 6 s of its time. A single crash would fail the run."""
    late = "[ -e late ] || { touch late; SECONDS=$((3600 - 120 - 6)); }"
    sweep = stubborn | {"slurm": fake_slurm | {"walltime": "01:00:00", "setup": [late]}}
    with dask.config.set(IMPATIENT):
        assert not nm.run_sweep(sweep, tmp_path / "out", progress=silent).failures
    assert "worker-lifetime-reached" in (tmp_path / "log").read_text()


def test_what_slurm_cannot_take_ends_the_sweep(home, fake_slurm, tmp_path):
    with pytest.raises(nm.NeuromodelError, match="Invalid account"):
        nm.run_sweep(
            SWEEP | {"slurm": fake_slurm | {"account": "unknown"}}, tmp_path / "out", progress=silent
        )
    with pytest.raises(nm.NeuromodelError, match="no spaces or symbols"):
        nm.run_sweep(SWEEP | {"slurm": fake_slurm}, tmp_path / "my $HOME", progress=silent)
