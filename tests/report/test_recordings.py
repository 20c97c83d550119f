"""The pages of a recording: what was read, and its replay."""

import json
import os
import re
import shutil
import subprocess
import zlib
from base64 import b64decode
from dataclasses import replace
from html.parser import HTMLParser

import h5py
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import neuromodel as nm
from neuromodel import plots
from neuromodel.cli import recordings
from neuromodel.io.recording import Lfp
from neuromodel.measures.replay.events_file import read_events
from neuromodel.measures.replay.planted import plant
from neuromodel.measures.replay.planted_maze import T_MAZE, plant_maze
from neuromodel.planners import PLANNERS
from neuromodel.report.browser import LEVELS
from neuromodel.report.inspection import SETTINGS, inspect_recording
from neuromodel.settings.analysis import Analysis

MARKUP = "</script><b id='x'>$a^$ <!--"
QUICK = {"shuffles": 100, "surrogates": 20}


@pytest.fixture(scope="module")
def field():
    return plant(PLANNERS["momentum"], 6, np.random.default_rng(0), cells=60, duration=150, **QUICK).recording


@pytest.fixture(scope="module")
def files(tmp_path_factory, field):
    """The events of a maze, with an LFP and markup in every name, and those of an open field."""
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("events")
    planted = plant_maze(T_MAZE, 12, rng, duration=200, **QUICK)
    times = np.arange(0, planted.recording.spikes.times[-1] + 1, 1e-3)
    bursts = np.exp(-np.square((times[:, None] - planted.events.mean(axis=1)) / 0.03)).sum(axis=1)
    samples = rng.normal(size=len(times)) + 6 * bursts * np.sin(2 * np.pi * 180 * times)
    lfp, epochs = Lfp(samples[:, None].astype(np.float32), 1000), {MARKUP: np.array([[0, times[-1]]])}
    maze = replace(planted.recording, lfp=lfp, epochs=epochs, baseline=None, name=MARKUP, animal=MARKUP)
    for name, recording in (("maze", maze), ("field", replace(field, animal="b"))):
        nm.save_events(nm.find_replay(recording), folder / f"{name}.h5")
    return folder / "maze.h5", folder / "field.h5"


def opened(path):
    """The page's text, once it is known to be self-contained and to hold no markup of the user's."""
    page, tags = path.read_text(encoding="utf-8"), []
    parser = HTMLParser()
    parser.handle_starttag = lambda _, attributes: tags.append(dict(attributes))
    parser.feed(page)
    assert all(tag.get("src", tag.get("href", "#")).startswith(("#", "data:")) for tag in tags)
    assert {"id": "x"} not in tags
    assert not re.search(
        r"\b(nan|inf|None)\b", re.sub(r"<(script|style).*?</\1>|<[^>]*>", " ", page, flags=re.S)
    )
    return page


def embedded(page):
    data = json.loads(re.search(r'<script type="application/json">(.*?)</script>', page)[1])
    events = [own and json.loads(zlib.decompress(b64decode(own))) for own in data["packed"]]
    return pd.DataFrame(data["rows"], columns=[column["key"] for column in data["columns"]]), events


def test_the_browser_holds_every_event_as_the_file_has_it(files, tmp_path):
    file = read_events(files[0])
    table, events = embedded(opened(nm.write_report(files[0], tmp_path / "page.html")))
    assert len(table) == len(events) == len(file.events) >= 10
    assert set(table["epoch"]) == {MARKUP}
    assert (table["replay"] == "yes").tolist() == file.events["replay"].tolist()
    for number, event in enumerate(events):
        posterior, row = file.posterior(number)[1], file.events.loc[number]
        np.testing.assert_allclose(
            event["strips"][0]["posterior"], LEVELS * posterior / posterior.max(), atol=0.51
        )
        times = np.concatenate(event["trains"])
        assert ((times >= 0) & (times <= round(event["duration"]))).sum() >= row["spikes"]
        assert event["nulls"][0]["score"] == pytest.approx(row["score"], abs=1e-4)
        assert len(event["lfp"]["traces"]) == 2


CLICKS = """<script>
const root = document.querySelector(".browser"), named = name => root.querySelector(`[name=${name}]`);
const seen = [], steps = [
  () => { named("animal").value = "b"; named("animal").onchange(); },
  () => root.querySelector("th button").click(),
  () => named("next").click(),
];
// While a frame is open the page has not loaded, and so is not yet dumped.
const held = document.body.appendChild(document.createElement("iframe")).contentDocument.open();
const look = () => {
  seen.push(root.querySelector("svg").ariaLabel + /NaN|undefined/.test(root.querySelector("svg").outerHTML));
  document.title = seen.join("|");
  steps.length ? steps.shift()() : held.close();
};
new MutationObserver(look).observe(root.querySelector(".picture"), { childList: true });
if (root.querySelector("svg")) look();
</script>"""


@pytest.mark.skipif(
    shutil.which("chromium") in (None, "/snap/bin/chromium"),
    reason="Chromium is not installed, or is a snap, which cannot open temporary files",
)
def test_a_real_browser_draws_filters_sorts_and_steps(files, tmp_path):
    page = nm.write_report(files, tmp_path / "page.html")
    page.write_text(page.read_text(encoding="utf-8") + CLICKS, encoding="utf-8")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-sync"
    flags += " disable-component-update dump-dom timeout=60000"
    flags += " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    line = ["chromium", *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={tmp_path / 'profile'}"]
    shown = subprocess.run([*line, page.as_uri()], capture_output=True, encoding="utf-8", check=True).stdout
    seen = re.search("<title>(.*?)</title>", shown)[1].split("|")
    maze, field = (read_events(file).events.query("replay")["score"] for file in files)
    best = max(maze, field, key=pd.Series.max).idxmax()
    assert [int(title.split()[1]) for title in seen] == [best, field.idxmax(), *field.index[:2]]
    assert all(title.endswith("false") for title in seen)


def test_sessions_share_a_page_with_a_row_for_each_animal(files, tmp_path):
    page = opened(nm.write_report(files, tmp_path / "page.html", figures=tmp_path, figure_format="pdf"))
    table, events = embedded(page)
    assert table["animal"].value_counts().tolist() == [len(read_events(file).events) for file in files]
    assert {len(event["strips"]) for event in events} == {1, 2}
    assert "mean of 2" in page
    assert (tmp_path / "animals.pdf").read_bytes().startswith(b"%PDF")


def test_a_first_format_file_is_listed(files, tmp_path):
    old, own = tmp_path / "old.h5", json.loads(json.dumps(read_events(files[1]).summary))
    columns = [
        "start_s",
        "stop_s",
        "duration_s",
        "spikes",
        "cells",
        "score",
        "p_order",
        "p_identity",
        "replay",
        "distance_m",
    ]
    keys = "name credit fit verdict n_cells decoding_error_m chance_error_m n_candidates n_replays counts"
    summary = {
        key: own[key] for key in [*keys.split(), "false_positive_rate", "notes", "analysis", "version"]
    }
    with h5py.File(files[1]) as new, h5py.File(old, "w") as file:
        file.attrs.update(format="neuromodel-events", format_version=1, summary=json.dumps(summary))
        for name in ("cells", "paths", "maps", *(f"events/{column}" for column in columns)):
            new.copy(name, file, name)
    table, events = embedded(page := opened(nm.write_report(old, tmp_path / "page.html")))
    assert (len(table), set(events)) == (own["n_candidates"], {None})
    assert "listed and not drawn" in page
    with pytest.raises(nm.NeuromodelError, match="before posteriors were kept"):
        plots.event(old, 0)


def test_an_event_s_raster_runs_in_the_order_of_its_path(files, tmp_path):
    file = read_events(files[0])
    number = file.events["score"].idxmax()
    lfp, raster, posterior, _, *nulls = plots.event(files[0], number, ax=Figure().add_subplot())
    times, ranks = raster.lines[0].get_xydata()[::3].T
    assert np.corrcoef(times, ranks)[0, 1] > 0.6
    np.testing.assert_allclose(posterior.collections[0].get_array().T, file.posterior(number)[1], atol=1e-6)
    assert [axes.lines[0].get_xdata()[0] for axes in nulls] == [file.events["score"][number]] * 2
    assert "$a^$" in plots.save(lfp, tmp_path / "event.svg").read_text(encoding="utf-8")
    assert plots.event(file, number, test="line_fit", ax=Figure().add_subplot())[4].get_xlabel() == "line fit"


def test_a_wrong_request_is_refused_and_no_input_lost(files, tmp_path):
    page, before = tmp_path / "page.html", files[0].read_bytes()
    for call, words in [
        (lambda: nm.write_report(files, files[0], overwrite=True), "would replace the input"),
        (lambda: nm.write_report(files[0], files[0].with_suffix(".csv"), overwrite=True), "would replace"),
        (lambda: nm.write_report(files[0], page, maps=files[1]), "'maps' is for a run"),
        (lambda: nm.write_report([files[0]] * 2, page), "given twice"),
        (lambda: nm.write_report([files[0], files[0].with_suffix(".csv")], page), "not an events file"),
        (lambda: plots.event(files[1], 1000), "no number 1000"),
        (lambda: plots.event(files[1], 0, test="line_fit"), "Choose from: replay"),
    ]:
        with pytest.raises(nm.NeuromodelError, match=words):
            call()
    assert (files[0].read_bytes(), page.exists()) == (before, False)


def describe(folder, recording, **sessions):
    spikes, (x, y) = recording.spikes, recording.tracking.positions.T
    pd.DataFrame({"unit": spikes.cells, "time": spikes.times}).to_csv(folder / "spikes.csv", index=False)
    pd.DataFrame({"time": recording.tracking.times, "x": x, "y": y}).to_csv(folder / "xy.csv", index=False)
    lines = [
        'spikes.file = "spikes.csv"',
        'position.file = "xy.csv"',
        "analysis = {shuffles = 100, surrogates = 20}",
    ]
    lines += [f'[[sessions]]\nanimal = "{animal}"\n{own}' for animal, own in sessions.items()]
    (folder / "study.toml").write_text("\n".join(lines), encoding="utf-8")
    return folder / "study.toml"


def test_inspect_names_the_offset_of_the_session_that_has_one(field, tmp_path, capsys):
    study = describe(tmp_path, field, a=f'name = "{MARKUP}"', b="spikes.offset = 1.5")
    recordings.inspect(study, tmp_path / "page.html", as_json=True)
    right, late = json.loads(capsys.readouterr().out)["sessions"]
    assert (right["fit"], late["fit"]) == (True, False)
    assert right["decoding_error_m"] < 0.1
    assert late["clock"]["best_offset_s"] == pytest.approx(-1.5, abs=0.15)
    assert "different clocks" in opened(tmp_path / "page.html")
    with pytest.raises(nm.NeuromodelError, match="'shuffles' has no effect"):
        recordings.inspect(study, tmp_path / "other.html", ["shuffles=200"])
    for output in (study, tmp_path / "xy.csv"):
        with pytest.raises(nm.NeuromodelError, match="would replace the input"):
            recordings.inspect(study, output, force=True)


def test_inspect_knows_which_settings_bear_on_it(field, tmp_path, monkeypatch):
    used, original = set(), Analysis.__getattribute__
    monkeypatch.setattr(
        Analysis, "__getattribute__", lambda self, name: used.add(name) or original(self, name)
    )
    inspect_recording(field, tmp_path / "page.html")
    assert used & set(Analysis.model_fields) == set(SETTINGS) - {"room"}  # That one is the reader's.


@pytest.mark.quick
def test_inspect_shows_a_recording_that_cannot_be_analysed(tmp_path):
    times = np.arange(0, 60, 0.04)
    still = nm.from_arrays(
        {MARKUP: np.append(times[:500], times[1000:])},
        times,
        np.random.default_rng(0).normal(0.5, 1e-4, (len(times), 2)) + np.outer(times / 200, [1, 1]),
        units_per_metre=1,
        observed=[[0, 20], [40, 60]],
        lfp={"samples": np.sin(np.arange(5000) / 5), "rate": 250},
    )
    (found,) = inspect_recording(still, tmp_path / "page.html")
    assert (found["fit"], found["decoding_error_m"], found["lfp"]["rate_hz"]) == (False, None, 250)
    assert ["runs for only 0.0 s" in problem for problem in found["problems"]] == [True]
    np.testing.assert_allclose(found["spike_gaps_s"], [[20, 40]], atol=0.5)
    assert opened(tmp_path / "page.html").count("<img") == 3


def test_replay_numbers_its_sessions_and_spares_a_later_one_s_input(field, tmp_path, capsys):
    pd.DataFrame({"start": [100.0], "stop": [100.2]}).to_csv(tmp_path / "mine-1.csv", index=False)
    study = describe(tmp_path, field, a="", b='epochs.events = "mine-1.csv"')
    with pytest.raises(nm.NeuromodelError, match="would replace the input"):
        recordings.replay(study, tmp_path / "mine.h5", force=True)
    recordings.replay(study, tmp_path / "events.h5", ["alpha=0.02"], as_json=True)
    whole = json.loads(capsys.readouterr().out)
    summaries = [read_events(tmp_path / f"events-{number}.h5").summary for number in (1, 2)]
    assert [(own["animal"], own["analysis"]["alpha"]) for own in summaries] == [("a", 0.02), ("b", 0.02)]
    assert whole["n_replays"] == sum(own["n_replays"] for own in summaries) > 0
    assert "2 sessions" in opened(
        nm.write_report(sorted(tmp_path.glob("events-*.h5")), tmp_path / "page.html")
    )
