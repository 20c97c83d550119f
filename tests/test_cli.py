import json
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import h5py
import numpy as np

ROOT = Path(__file__).parents[1]


def test_init_simulate_info_report(command, tmp_path):
    (tmp_path / "mine.toml").write_text(command("init", "forage").stdout, encoding="utf-8")
    (tmp_path / "path.csv").write_text("time;x;y\n100;2,0;-1\n102;2,5;-0,6\n")
    simulated = command("simulate", "mine.toml", "-o", "a/run.h5", "--seed", 3, "--trajectory", "path.csv")
    assert simulated.returncode == 0, simulated.stderr
    assert "Exploring" in simulated.stderr
    with h5py.File(tmp_path / "a/run.h5") as file:
        np.testing.assert_allclose(file["behaviour/position"][[0, -1]], [[2, -1], [2.5, -0.6]])
    summary = json.loads(command("info", "a/run.h5", "--json").stdout)
    assert (summary["seed"], summary["duration_s"], summary["complete"]) == (3, 2, True)
    assert summary["populations"]["grid_0"]["spikes"] > 0
    assert command("report", "a/run.h5", "-o", "run.html").returncode == 0
    assert "a path from a file" in (tmp_path / "run.html").read_text(encoding="utf-8")


def test_nothing_is_overwritten_unasked(command, tmp_path, shortcut_run):
    kept = tmp_path / "report.html"
    kept.write_text("mine")
    for line in (
        ("simulate", "forage", "-o", kept),
        ("report", shortcut_run.path, "-o", kept),
        ("demo", "-o", "."),
    ):
        result = command(*line)
        assert result.returncode == 1
        assert "--force" in result.stderr
    assert list(tmp_path.iterdir()) == [kept]
    assert kept.read_text() == "mine"


def test_a_mistake_is_one_line_and_no_traceback(command):
    result = command("simulate", "shortcut", "-o", "run.h5", "--set", "controls.scrambel=true")
    assert result.returncode == 1
    assert result.stderr == "Error: 'controls.scrambel' is not a setting. Did you mean 'controls.scramble'?\n"


def test_the_version_is_the_installed_one(command):
    assert command("--version").stdout == f"neuromodel {version('neuromodel')}\n"


def test_a_name_is_printed_whatever_the_encoding(command, simulate, monkeypatch):
    run = simulate("forage", {"name": "Zoë", "agent": "abstract", "duration": 1})
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert r"Zo\xeb" in command("info", run.path).stdout


def test_analysis_runs_without_brian2(shortcut_run, tmp_path):
    script = "import sys, neuromodel as nm; sys.modules['brian2'] = None; nm.write_report(*sys.argv[1:])"
    subprocess.run([sys.executable, "-c", script, shortcut_run.path, tmp_path / "r.html"], check=True)
    assert (tmp_path / "r.html").stat().st_size > 100_000


def test_the_python_in_the_readme_runs(tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"), re.DOTALL)
    assert blocks
    subprocess.run([sys.executable, "-c", "\n".join(blocks)], cwd=tmp_path, check=True, capture_output=True)
