import hashlib
import json
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import numpy as np
import pandas as pd
import pytest

import neuromodel as nm
from neuromodel._util.errors import NeuromodelError
from neuromodel._util.progress import silent
from neuromodel.cli import recordings
from neuromodel.compare import download
from neuromodel.compare.animals import Cohort, compare_sessions
from neuromodel.compare.comparison import compare
from neuromodel.compare.folder import FILES
from neuromodel.compare.model import _with_walls, busiest
from neuromodel.io.runs.run import Run
from neuromodel.measures.replay.planted import found_among, plant
from neuromodel.planners.momentum import momentum

QUICK = {"shuffles": 100, "surrogates": 40, "bin_size": 0.05}


@pytest.fixture(scope="module")
def recording():
    planted = plant(momentum, 12, np.random.default_rng(0), duration=120, model_time=160, **QUICK).recording
    return replace(planted, goals=np.zeros((0, 2)), name="<b>rat</b> 7")


def test_the_circuit_follows_the_animal_and_its_replay_is_found(recording, tmp_path):
    result = compare(recording, tmp_path, progress=silent)
    assert {path.name for path in tmp_path.iterdir()} == set(FILES)
    model, run = result.model, Run(tmp_path / "model.h5")
    followed, animal = model.recording.tracking, busiest(result.found)
    np.testing.assert_allclose(followed.positions[[0, -1]], animal.positions[[0, -1]], atol=0.01)
    assert followed.length == pytest.approx(animal.length, rel=0.01)
    assert model.recording.spikes.cell_count <= result.found.quality.cells
    assert model.cells.maps.means.mean() == pytest.approx(result.found.cells.maps.means.mean(), rel=0.1)
    replays = model.spans[model.is_replay]
    assert found_among(run.epochs("replay"), replays) >= len(replays) - 1 >= 5
    assert {row.imposed for row in result.results["statistics"].statistics} == {True, False}
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;rat" in page
    assert "<b>rat" not in page
    assert "Skipped. It needs a door" in page
    with pytest.raises(NeuromodelError, match="already exists"):
        compare(recording, tmp_path)
    with pytest.raises(NeuromodelError, match="would replace the input"):
        recordings.compare(tmp_path / "model.h5", tmp_path, force=True)


@pytest.mark.parametrize(
    ("walls", "kept"),
    [([[[0.5, 0.6], [0.5, 1.2]]], 1), ([[[0.5, 0], [0.5, 0.6]]], 0), ([[[0.5, 0.6], [0.5, 1]]] * 5, 0)],
    ids=["clear", "crossed", "too many"],
)
def test_the_circuit_gets_the_walls_or_the_reason_why_not(walls, kept, tmp_path):
    np.savez(tmp_path / "path.npz", t=[0, 4], pos=[[0.1, 0.3], [0.9, 0.3]])
    settings = {"world.path": str(tmp_path / "path.npz"), "world.size": [1, 1], "world.goal": [0.2, 0.3]}
    experiment, note = _with_walls(settings, np.array(walls))
    assert len(experiment.world.walls) == kept
    assert ("without the walls" in note) == (not kept)


def test_an_unfit_recording_gets_a_report_and_no_tests(recording, tmp_path):
    few = replace(recording, spikes=recording.spikes.select(np.arange(12)))
    assert not nm.compare_recording(few, tmp_path, progress=silent).results
    assert "Unfit" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_no_result_replaces_an_input_and_figures_are_saved(recording, tmp_path):
    (events := tmp_path / "events.csv").write_text("start,stop")
    with pytest.raises(NeuromodelError, match="would replace the input"):
        compare(replace(recording, files=(events,)), tmp_path, overwrite=True)
    few = replace(recording, spikes=recording.spikes.select(np.arange(12)))
    with pytest.raises(NeuromodelError, match="would replace the input"):
        compare_sessions([few, replace(few, files=(events,))], tmp_path, overwrite=True, progress=silent)
    assert (list(tmp_path.iterdir()), events.read_text()) == ([events], "start,stop")
    compare(few, tmp_path / "out", figures=tmp_path / "pdf", figure_format="pdf", progress=silent)
    assert (tmp_path / "pdf" / "maps.pdf").read_bytes().startswith(b"%PDF")


def test_each_session_has_a_folder_and_none_is_left_from_before(recording, tmp_path):
    few = replace(recording, spikes=recording.spikes.select(np.arange(12)), animal="b")
    sessions = [replace(recording, animal="<i>a"), few]
    cohort = compare_sessions(sessions, tmp_path, circuit=False, figures=tmp_path / "svg", progress=silent)
    assert list(cohort.animals.count(axis=1) > 0) == [True, False]
    assert "one animal, so no conclusion" in str(cohort)
    assert json.loads((tmp_path / "summary.json").read_text()) == cohort.summary()
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "&lt;i&gt;a" in page
    assert 'href="session-2/report.html"' in page
    assert {"effects.svg", "session-1-planners.svg"} <= {path.name for path in (tmp_path / "svg").iterdir()}
    (tmp_path / "session-1" / "notes.txt").touch()
    compare(few, tmp_path, overwrite=True, progress=silent)
    assert [path.name for path in tmp_path.glob("session-*/*")] == ["notes.txt"]


def test_the_animal_is_the_unit_however_many_sessions_it_has():
    def cohort(*sessions):
        return Cohort([{"animal": animal, "effects": {"gain": size}} for animal, size in sessions])

    lopsided = cohort(*[("a", 1 + n / 100) for n in range(-10, 11)], ("b", -0.2), ("c", 0.1), ("d", None))
    assert lopsided.effects["gain"].value == pytest.approx(0.3)
    assert lopsided.outcome("gain") == "not clearly different from 0, as the mean of 3 animals"
    assert cohort(("a", 1), ("b", 1.1), ("c", 0.9)).outcome("gain") == "above 0, as the mean of 3 animals"


@pytest.fixture
def mirror(recording, tmp_path, monkeypatch):
    """A local server with a small session in place of the T-maze's files."""
    served = tmp_path / "served"
    served.mkdir()
    pd.DataFrame({"unit": recording.spikes.cells, "time": recording.spikes.times}).to_csv(served / "s.csv")
    tracking = pd.DataFrame(recording.tracking.positions, recording.tracking.times, ["x", "y"])
    tracking.to_csv(served / "p.csv", index_label="time")
    sums = [f"{path.name} {hashlib.sha256(path.read_bytes()).hexdigest()}\n" for path in served.iterdir()]
    (tmp_path / "sums").write_text("".join(sums))
    (tmp_path / "rat.toml").write_text('spikes.file = "s.csv"\nposition.file = "p.csv"')
    monkeypatch.setattr(download, "CHECKSUMS", tmp_path / "sums")
    monkeypatch.setattr(download, "DESCRIPTION", tmp_path / "rat.toml")
    monkeypatch.setenv("NEUROMODEL_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served)) as server:
        Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_one_command_downloads_and_compares(mirror, tmp_path, capsys):
    changes = [f"{key}={value}" for key, value in QUICK.items()]
    recordings.tmaze(tmp_path / "out", mirror, changes, circuit=False, as_json=True)
    assert json.loads(capsys.readouterr().out)["n_replays"] >= 10
    assert (tmp_path / "out" / "report.html").is_file()


def test_a_changed_or_missing_file_is_refused(mirror, tmp_path):
    (tmp_path / "served" / "s.csv").write_text("something else")
    with pytest.raises(NeuromodelError, match=r"s\.csv from .* was refused: SHA256"):
        download.fetch_tmaze(mirror)
    assert not (tmp_path / "cache" / "tmaze" / "s.csv").exists()
    (tmp_path / "served" / "s.csv").unlink()
    with pytest.raises(NeuromodelError, match="could not be downloaded"):
        download.fetch_tmaze(mirror)
