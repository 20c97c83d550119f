"""Follows each page of the docs, block by block, in an empty folder.

Blocks marked `python` are run, and in a tutorial those marked `sh` too. One that starts with `# NAME.EXT` is
saved as that file. A fragment that cannot run by itself is marked `py`.
"""

import inspect
import os
import re
import shutil
import subprocess
import sysconfig
from annotationlib import Format
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pandas as pd
import pytest
from griffe import Docstring, DocstringSectionParameters
from matplotlib import pyplot

import neuromodel as nm
from neuromodel.measures.replay.planted import found_among, plant
from neuromodel.planners import PLANNERS

DOCS = Path(__file__).parents[1] / "docs"
EXAMPLES = [
    page.stem for page in sorted(DOCS.glob("*.md")) if "```python" in page.read_text(encoding="utf-8")
]
REFERENCE = (DOCS / "api.md").read_text(encoding="utf-8")
PUBLIC = dict(re.findall(r"^::: (\S+)(?:\n +options: {members: (.*)})?", REFERENCE, re.MULTILINE))
"""Each name of the reference, and the members to which it is limited, if it is."""
SESSION = """
spikes.file = "spikes.csv"
position.file = "position.csv"
analysis = { shuffles = 100, surrogates = 20 }
"""


def write_session():
    recording = plant(PLANNERS["momentum"], 10, np.random.default_rng(0), cells=60, duration=150).recording
    spikes, (x, y) = recording.spikes, recording.tracking.positions.T
    pd.DataFrame({"unit": spikes.cells, "time": spikes.times}).to_csv("spikes.csv", index=False)
    pd.DataFrame({"time": recording.tracking.times, "x": x, "y": y}).to_csv("position.csv", index=False)
    Path("session.toml").write_text(SESSION, encoding="utf-8")


@pytest.fixture
def follow(tmp_path, monkeypatch, request):
    """Returns the page's variables. A page that only reads `run.h5` or `session.toml` is given one."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)

    def run(name, shorter=None):
        text, variables = (DOCS / f"{name}.md").read_text(encoding="utf-8"), {"__name__": "example"}
        for language, block in re.findall(r"^```(\w*)\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
            if file := re.match(r"# ([\w-]+\.\w+)\n", block):
                Path(file[1]).write_text(block, encoding="utf-8")
            elif language == "sh" and name.startswith("tutorials/"):
                subprocess.run(["sh", "-ec", block.replace(*shorter) if shorter else block], check=True)
            elif language == "python":
                if 'Run("run.h5")' in block and not Path("run.h5").exists():
                    shutil.copy(request.getfixturevalue("shortcut_run").path, "run.h5")
                if '("session.toml"' in block and not Path("session.toml").exists():
                    write_session()
                exec(compile(block, f"a block of {name}.md", "exec"), variables)
        return variables

    yield run
    pyplot.close("all")


@pytest.mark.parametrize("page", EXAMPLES)
def test_the_examples_run(follow, page):
    assert set(follow(page)) > {"__name__", "__builtins__"}


def undocumented(function, text):
    sections = Docstring(inspect.cleandoc(text or "")).parse("numpy", warnings=False)
    described = {
        parameter.name.lstrip("*")
        for section in sections
        if isinstance(section, DocstringSectionParameters)
        for parameter in section.value
        if parameter.description
    }
    return (
        set(inspect.signature(function, annotation_format=Format.STRING).parameters) - {"self", "cls"}
    ) ^ described


@pytest.mark.parametrize("name", PUBLIC)
def test_the_reference_describes_just_the_parameters_that_there_are(name):
    public = resolve_name(name)
    assert public.__doc__
    faults = {name: undocumented(public, public.__doc__)} if inspect.isfunction(public) else {}
    for own, member in vars(public).items() if inspect.isclass(public) else ():
        # Generated constructors are those of results and settings, whose fields are described one by one.
        if inspect.isfunction(member) and member.__code__.co_filename.endswith(".py"):
            if own == "__init__":
                faults[own] = undocumented(member, member.__doc__ or public.__doc__)
            elif not own.startswith("_") and own in re.findall(r"\w+", PUBLIC[name] or own):
                faults[own] = undocumented(member, member.__doc__)
    assert {own: names for own, names in faults.items() if names} == {}


def test_the_reference_has_every_public_name():
    names = [f"neuromodel.{name}" for name in nm.__all__ if not inspect.ismodule(getattr(nm, name))]
    assert {*names, *(f"neuromodel.plots.{name}" for name in nm.plots.__all__)} <= set(PUBLIC)


def test_own_recording(follow):
    found = follow("tutorials/own-recording")
    replays = found["events"].query("replay")[["start_s", "stop_s"]].to_numpy()
    assert found_among(found["planted"].events, replays) >= 17
    offset = re.search(r"adding (\S+) s", Path("read.html").read_text(encoding="utf-8"))[1]
    assert float(offset) == pytest.approx(-1.5, abs=0.15)
    assert "Fit for replay" in Path("replay.html").read_text(encoding="utf-8")
    assert "Rat 7, day 2" in Path("comparison/report.html").read_text(encoding="utf-8")


def test_many_seeds(follow):
    found = follow("tutorials/many-seeds", shorter=("100-119", "100-101 --workers 1"))
    assert sorted(found["errors"]) == found["results"]["seed"].tolist() == [100, 101]
    assert np.nanmedian(list(found["errors"].values())) < 0.1
    assert len(list(Path("study/nwb").iterdir())) == 2
    run = nm.Run(Path("study", found["results"]["file"][0]))
    spikes = run.spikes("grid_0")
    np.testing.assert_array_equal(found["spike_times"], spikes.times[spikes.rows == 0])
    np.testing.assert_array_equal(found["position"], run.behaviour.positions)


def test_own_model(follow):
    found = follow("tutorials/own-model")
    run = found["run"]
    assert found["scores"].success.all()
    assert found["weights"].max() == pytest.approx(0.8)
    assert run.settings["circuit"]["conjunctive"]["membrane_time"] == 0.014
    steps = [np.diff(run.imagined.between(*event).positions[:2], axis=0)[0] for event in run.replays("goal")]
    turns = np.diff([np.arctan2(y, x) for x, y in steps]) % (2 * np.pi)
    np.testing.assert_allclose(turns, 2.4, atol=0.3)
