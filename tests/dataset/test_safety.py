"""Inputs are never overwritten, files run no code, and changed code is never taken for the old."""

import fcntl
import shutil
import sys
from pathlib import Path

import h5py
import pytest

import neuromodel as nm
from neuromodel._util import code
from neuromodel.io.runs import inputs

VERSION_1 = Path(__file__).with_name("format-1.h5")
PLANNER = (
    "from helper import STEP\n\ndef plan(request, rng):\n    return request.start + [[0, 0], [STEP, 0]]\n"
)
BRIEF = {"agent": "abstract", "phases": [{"kind": "replay", "count": 1, "planner": "theirs:plan"}]}


@pytest.fixture
def theirs(tmp_path, monkeypatch):
    (tmp_path / "theirs.py").write_text(PLANNER)
    (tmp_path / "helper.py").write_text("STEP = 0.01\n")
    monkeypatch.syspath_prepend(tmp_path)
    yield
    for name in ("theirs", "helper"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize(
    "arguments",
    [
        ["simulate", "run.h5", "-o", "run.h5"],
        ["simulate", "mine.toml", "-o", "mine.toml"],
        ["simulate", "mine.toml", "--memory", "run.h5", "-o", "./run.h5"],
        ["simulate", "mine.toml", "--trajectory", "walk.csv", "-o", "walk.csv"],
        ["report", "run.h5", "-o", "run.h5"],
    ],
)
def test_no_command_writes_over_its_own_input(command, tmp_path, arguments):
    (tmp_path / "mine.toml").write_text('agent = "abstract"\nduration = 1\n')
    (tmp_path / "walk.csv").write_text("time,x,y\n0,0.1,0.1\n2,0.5,0.1\n")
    nm.simulate(tmp_path / "mine.toml", tmp_path / "run.h5")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    done = command(*arguments, "--force")
    assert done.returncode == 1 and "would replace the input" in done.stderr
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_a_saved_run_imports_nothing_unless_it_is_trusted(theirs, simulate):
    run = simulate("forage", BRIEF)
    del sys.modules["theirs"]
    with pytest.raises(nm.NeuromodelError, match=r"would import and run 'theirs:plan'.*trust_code=true"):
        simulate(run.path)
    assert "theirs" not in sys.modules
    for asked in ({"trust_code": True}, {"replay.planner": "theirs:plan"}, {"replay.planner": "random"}):
        again = simulate(run.path, asked)
    with pytest.raises(nm.NeuromodelError, match="trust_code"):
        simulate(simulate(run.path, {"trust_code": True}).path)
    assert again.settings["phases"][0]["planner"] == "random"


def test_what_earlier_releases_saved_still_loads(tmp_path):
    with h5py.File(path := Path(shutil.copy(VERSION_1, tmp_path)), "r+") as file:
        text = file.attrs["settings"].replace(
            '"coverage"', '"neuromodel.compare.predictions:grounded_momentum"'
        )
        file.attrs["settings"] = text.replace('path = "generated"', 'path = "rat"').replace(
            "weight = 0.5", "weight = 0.2"
        )
    experiment = nm.load_experiment(path)
    assert (experiment.phases[1].planner, experiment.world.speed, experiment.trust_code) == (
        "grounded-momentum",
        None,
        True,
    )
    nm.Simulation(experiment)


def test_the_fingerprint_covers_a_planner_and_what_it_imports(theirs, tmp_path):
    experiment, prints = nm.load_experiment("forage", BRIEF), set()
    for name in ("unrelated.py", "theirs.py", "helper.py"):
        with (tmp_path / name).open("a") as file:
            file.write("# Changed.\n")
        prints.add(inputs.fingerprint(experiment))
    assert len(prints) == 3


def test_the_fingerprint_covers_the_source_and_the_shipped_weights(tmp_path, monkeypatch):
    shutil.copytree(code.PACKAGE, copy := tmp_path / "package", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(inputs, "PACKAGE", copy)
    monkeypatch.setattr(inputs, "_source_digest", inputs._source_digest.__wrapped__)
    prints = []
    for name in (
        "report/summary.py",
        "report/summary.py",
        "circuit/neurons.py",
        "policy/weights/spiking.npz",
    ):
        with (copy / name).open("a") as file:
            file.write(" ")
        prints.append(inputs.fingerprint(nm.load_experiment("detour")))
    assert prints[0] == prints[1] and len(set(prints)) == 3


def test_a_run_opens_where_it_cannot_be_locked(tmp_path):
    with Path(path := shutil.copy(VERSION_1, tmp_path)).open("rb") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        with pytest.raises(OSError, match="lock"):
            h5py.File(path)
        assert len(nm.Run(path).spikes("grid_0").times) == 578


@pytest.mark.quick
def test_results_and_the_package_print_briefly_and_whole(shortcut_run):
    assert repr(nm.score_probes(shortcut_run)).startswith("ProbeScores(20 of 20 succeeded")
    assert len(repr(nm.score_probes(shortcut_run))) < 200
    assert {"simulate", "Session", "plots", "engine"} <= set(dir(nm))
    assert all(getattr(nm, name) for name in dir(nm))


def test_toml_as_a_word_processor_or_windows_leaves_it(tmp_path):
    (file := tmp_path / "mine.toml").write_text('seed\xa0=\xa03\nname = "a\xa0b"\n', encoding="utf-8")
    assert (nm.load_experiment(file).seed, nm.load_experiment(file).name) == (3, "a\xa0b")
    file.write_text('[world]\npath = "C:\\Users\\me\\walk.csv"\n')
    with pytest.raises(nm.NeuromodelError, match="Windows path in single quotes"):
        nm.load_experiment(file)
