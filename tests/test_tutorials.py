"""Follows each tutorial, block by block, in an empty folder."""

import os
import re
import subprocess
import sysconfig
from pathlib import Path

import numpy as np
import pytest

import neuromodel as nm
from neuromodel.measures.replay.planted import found_among

TUTORIALS = Path(__file__).parents[1] / "docs" / "tutorials"


@pytest.fixture
def follow(tmp_path, monkeypatch):
    """A block that starts with `# NAME.EXT` is saved as that file. Returns the Python blocks' variables."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)

    def run(name, shorter=None):
        text, variables = (TUTORIALS / f"{name}.md").read_text(encoding="utf-8"), {}
        for language, block in re.findall(r"^```(\w+)\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
            if file := re.match(r"# (\w+\.\w+)\n", block):
                Path(file[1]).write_text(block, encoding="utf-8")
            elif language == "sh":
                subprocess.run(["sh", "-ec", block.replace(*shorter) if shorter else block], check=True)
            elif language == "python":
                exec(block, variables)
            else:
                assert language == "text"
        return variables

    return run


def test_own_recording(follow):
    found = follow("own-recording")
    replays = found["events"].query("replay")[["start_s", "stop_s"]].to_numpy()
    assert found_among(found["planted"].events, replays) >= 17
    assert "Rat 7, day 2" in Path("comparison/report.html").read_text(encoding="utf-8")


def test_many_seeds(follow):
    found = follow("many-seeds", shorter=("100-119", "100-101 --workers 1"))
    assert sorted(found["errors"]) == found["results"]["seed"].tolist() == [100, 101]
    assert np.median(list(found["errors"].values())) < 0.1
    assert len(list(Path("study/nwb").iterdir())) == 2
    run = nm.Run(Path("study", found["results"]["file"][0]))
    spikes = run.spikes("grid_0")
    np.testing.assert_array_equal(found["spike_times"], spikes.times[spikes.rows == 0])
    np.testing.assert_array_equal(found["position"], run.behaviour.positions)


def test_own_model(follow):
    found = follow("own-model")
    run = found["run"]
    assert found["scores"].success.all()
    assert found["weights"].max() == pytest.approx(0.8)
    assert run.settings["circuit"]["conjunctive"]["membrane_time"] == 0.014
    steps = [np.diff(run.imagined.between(*event).positions[:2], axis=0)[0] for event in run.replays("goal")]
    turns = np.diff([np.arctan2(y, x) for x, y in steps]) % (2 * np.pi)
    np.testing.assert_allclose(turns, 2.4, atol=0.3)
