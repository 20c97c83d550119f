"""Every key of a description acts or is refused; epochs, graphs and sessions mean what they say."""

from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
import tomli_w
from scipy.io import savemat

from neuromodel import NeuromodelError, read_recording
from neuromodel.io.readers import read_sessions
from neuromodel.settings.description import Apparatus, Context, Epochs, PositionSource, SpikeSource

from .lab import FORMATS, assert_same, read, save_mat73, tables

# For each key, a value that must change the recording if it is accepted. "?" stands for a unit's label.
SHARED = {"file": "none.csv", "rate": 31.0, "offset": 0.5}
SPIKES = SHARED | {"times": "none", "units": "none", "table": "none", "quality": "none", "groups": ["noise"]}
SPIKES |= {"grid": "?", "vector": "?", "interneuron": "?", "observed": [1, 15], "valid": "?"}
POSITION = SHARED | dict.fromkeys(["time", "x", "y", "xy", "series", "individual"], "none")
POSITION |= {"units_per_metre": 90, "columns": [2, 1], "linear": True, "least_likelihood": 0.1}
GRAPH = {
    "nodes": {"Start": [0.2, 0.2], "b": [0.6, 0.2], "c": [0.6, 0.9]},
    "edges": [["Start", "b", "c", "Start"]],
}
EPOCHS = {"named": {"a": [1, 5]}, "task": [1, 15], "rest": [1, 5], "baseline": "a", "states": {"rem": [1, 2]}}
EPOCHS |= {"events": [[1, 2]], "event_duration": 0.1}
WORLD = {"bounds": [[0, 0], [0.7, 0.7]], "goals": [[0.5, 0.5]], "walls": [[[0, 0], [1, 1]]], "graph": GRAPH}
WORLD |= {"tracks": {"a": [[0, 0], [1, 1]]}, "move": {"old": [0, 0], "new": [1, 1], "time": 9}}
WORLD |= {"doors": {"positions": [[1, 1]], "before": [0, 5], "during": [5, 9], "after": [9, 19]}}
RELEASED = """
name = "Rat 7, day 2"
credit = "Recorded by ..."
[spikes]
file = ["spikes.csv"]
offset = 0.0
grid = ["3"]
[position]
file = "position.csv"
[epochs]
task = [[4, 9], [11, 16]]
rest = [[0, 4], [9, 11], [16, 20]]
events = [[1, 1.2]]
[world]
bounds = [[0, 0], [2, 1]]
goals = [[0.3, 0.9]]
walls = [[[1, 0], [1, 0.6]]]
tracks.Left = [[1.2, 1.0], [1.2, 0.1], [0.3, 0.1]]
move = { old = [0.3, 0.9], new = [1.5, 0.4], time = 15 }
doors = { positions = [[1, 0.8]], before = [6, 12], during = [12, 18], after = [18, 24] }
[analysis]
running_speed = 0.15
"""


def content(recording):
    with np.printoptions(threshold=10_000):
        return repr(asdict(recording) | {"notes": None, "files": None})


def lists(named):
    return {name: spans.tolist() for name, spans in named.items()}


def test_every_key_is_tried():
    assert {*SPIKES, "format"} == set(SpikeSource.model_fields)
    assert {*POSITION, "format"} == set(PositionSource.model_fields)
    assert (set(EPOCHS), set(WORLD)) == (set(Epochs.model_fields), set(Apparatus.model_fields))
    assert set(Context.model_fields) == {"name", "animal", "credit", "epochs", "world", "analysis"}


@pytest.mark.parametrize("write", FORMATS)
def test_no_key_of_any_format_is_accepted_and_then_ignored(write):
    description = write()
    plain = read(**description)
    label, before = str(plain.spikes.population.cells["label"][0]), content(plain)
    for name, table in description.items():
        probes = {"spikes": SPIKES, "position": POSITION}[name]
        for key, value in (probes | {"format": "mat" if write.__name__ == "npz" else "npz"}).items():
            probe = {label: [1, 9]} if key == "valid" else label if value == "?" else value
            with suppress(NeuromodelError):
                assert content(read(**description | {name: table | {key: probe}})) != before, key


def test_no_other_key_is_accepted_and_then_ignored():
    before = content(read())
    changes = [{"epochs": {key: value}} for key, value in EPOCHS.items()]
    changes += [{"world": {key: value}} for key, value in WORLD.items()]
    changes += [{key: "a"} for key in ("name", "animal", "credit")] + [{"analysis": {"seed": 1}}]
    for change in changes:
        if set(change.get("epochs", ())) & {"baseline", "event_duration"}:
            with pytest.raises(NeuromodelError, match=r"names no epoch|would have no effect"):
                read(**change)
        else:
            assert content(read(**change)) != before, change
    with pytest.raises(NeuromodelError, match="only a run has rooms"):
        read(analysis={"room": 0})


def test_a_description_may_be_pasted_with_capitals_and_no_break_spaces():
    Path("s.toml").write_text(
        '[Spikes]\nFile\xa0= "spikes.csv"\n[position]\nfile =\xa0"position.csv"', "utf-8"
    )
    assert_same(read_recording("s.toml"))


def test_an_idle_key_is_named():
    with pytest.raises(NeuromodelError, match=r"'position\.series' would have no effect on these files"):
        read(position={"file": "position.csv", "series": "head"})


@pytest.mark.quick
def test_a_description_of_the_last_release_opens_whole():
    Path("old.toml").write_text(RELEASED)
    assert_same(recording := read_recording("old.toml"))
    assert lists(recording.epochs) == {
        "pre": [[0, 4]],
        "task": [[4, 9], [11, 16]],
        "between": [[9, 11]],
        "post": [[16, 20]],
    }
    assert (recording.baseline, list(recording.tracks), recording.move.time) == ("pre", ["Left"], 15)
    assert [file.name for file in recording.files] == ["old.toml", "spikes.csv", "position.csv"]


@pytest.mark.parametrize(
    ("epochs", "names", "baseline"),
    [
        (
            {"named": {"Maze": [4, 16], "POST sleep": [16, 20], "PRE": [0, 4]}},
            ["PRE", "Maze", "POST sleep"],
            "PRE",
        ),
        (
            {"named": {"box": [0, 4], "run": [4, 16], "cage": [16, 20]}, "rest": ["box", "cage"]},
            ["box", "run", "cage"],
            "box",
        ),
        ({"named": {"pre": [0, 4], "post": [16, 20]}}, ["pre", "post"], "pre"),
        ({"named": {"a": [0, 4], "b": [4, 16]}, "task": "b", "baseline": "a"}, ["a", "b"], "a"),
        ({"named": {"forest": [4, 16], "rest": [16, 20]}, "task": "forest"}, ["forest", "rest"], None),
        ({"named": "epochs.csv"}, ["sleep 1", "run", "sleep 2"], "sleep 1"),
    ],
)
def test_named_epochs_give_the_task_and_the_baseline(epochs, names, baseline):
    Path("epochs.csv").write_text(
        "Epoch;Start (ms);End (ms)\nsleep;16000;20000\nsleep;0;4000\nrun;4000;16000\n"
    )
    recording = read(epochs=epochs)
    assert (list(recording.epochs), recording.baseline, recording.task.tolist()) == (
        names,
        baseline,
        [[4, 16]],
    )


def test_rests_alone_are_named_around_what_they_leave():
    recording = read(epochs={"rest": [[0.1, 4], [16, 19.9]]})
    assert lists(recording.epochs) == {"pre": [[0.1, 4]], "task": [[4, 16]], "post": [[16, 19.9]]}


@pytest.mark.parametrize(
    "states", [{"Awake": [[0, 9], [15, 20]], "SWS": [9, 12], "rem": [12, 15]}, "s.csv", "5.mat", "7.mat"]
)
def test_sleep_states_are_imported_and_count_as_rest(states):
    Path("s.csv").write_text("start,duration,state\n0,9,W\n9,3,non-REM\n12,3,REM sleep\n15,5,wake\n")
    scored = {"ints": {"WAKEstate": [[0, 9], [15, 20]], "NREMstate": [[9, 12]], "REMstate": [[12, 15]]}}
    savemat("5.mat", {"SleepState": scored})
    save_mat73("7.mat", SleepState=scored)
    recording = read(epochs={"states": states})
    assert lists(recording.states) == {"wake": [[0, 9], [15, 20]], "nrem": [[9, 12]], "rem": [[12, 15]]}
    assert recording.rest.tolist() == [[9, 15]]


@pytest.mark.parametrize(
    "text",
    [
        "event_number,start_time,end_time\n1,0.9,1.1\n2,4.9,5.1\n",
        "onset (ms),peak (ms),duration (ms)\n900,950,200\n4900,4950,200\n",
        "time_s,p_left\n1,0.2\n5,0.7\n",
    ],
)
def test_events_are_read_under_their_usual_headings(text):
    Path("events.csv").write_text(text)
    np.testing.assert_allclose(read(epochs={"events": "events.csv"}).events, [[0.9, 1.1], [4.9, 5.1]])


def test_events_around_centres_do_not_overlap_or_fall_in_unobserved_time():
    events = read(epochs={"events": [1, 1.2, 50], "event_duration": 0.4}).events
    np.testing.assert_allclose(events, [[0.8, 1.1], [1.1, 1.4]])


def test_a_chain_of_nodes_may_close_a_loop():
    graph = read(world={"graph": GRAPH}).graph
    assert graph.edges == (("Start", "b"), ("b", "c"), ("c", "Start"))
    assert graph.segments[1].tolist() == [[0.6, 0.2], [0.6, 0.9]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"world": {"graph": GRAPH | {"edges": [["Start", "b", "d"]]}}}, "ends at 'd'"),
        ({"world": {"graph": GRAPH | {"edges": [["Start", "b"]]}}}, "no edge reaches the node 'c'"),
        ({"world": {"graph": GRAPH | {"edges": [["Start", "b", "c", "b"]]}}}, "given twice"),
        ({"epochs": {"named": {"maze": [1, 9]}, "task": "mase"}}, "Did you mean 'maze'"),
        ({"epochs": {"rest": [100, 200]}}, "No spikes were recorded in 'epochs.rest'"),
        ({"epochs": {"states": {"1": [0, 5], "3": [5, 9]}}}, "Name them wake, nrem and rem"),
        ({"epochs": {"states": {"wake": [0, 9], "nrem": [5, 12]}}}, "overlap"),
        ({"spikes": {"file": "spikes.csv", "grid": 2, "interneuron": 2}}, "Keep one"),
    ],
)
def test_a_contradiction_is_named(change, message):
    with pytest.raises(NeuromodelError, match=message):
        read(**change)


def study(*sessions, **shared):
    Path("study.toml").write_text(tomli_w.dumps(shared | {"sessions": sessions}))
    return read_sessions("study.toml", {"shuffles": 200})


def test_sessions_share_tables_and_are_read_one_at_a_time(monkeypatch):
    Path("day2").mkdir()
    with monkeypatch.context() as patch:
        patch.chdir("day2")
        read(**tables(), animal="B", analysis={"alpha": 0.01})
    sessions = study(
        {"animal": "A", "epochs": {"task": [2, 12]}},
        {"animal": "A", "folder": "day2"},
        {"source": "day2/session.toml"},
        {"animal": 7, "folder": "day3"},
        **tables(),
        analysis={"alpha": 0.1},
        epochs={"task": [1, 15]},
    )
    found = [(r.animal, r.name, r.task[0, 0], r.analysis.alpha, r.analysis.shuffles) for r in sessions[:3]]
    assert found == [
        ("A", "session 1", 2, 0.1, 200),
        ("A", "day2", 1, 0.1, 200),
        ("B", "session", 1, 0.01, 200),
    ]
    names = ["study.toml", "day2/session.toml", "day2/spikes.csv", "day2/position.csv"]
    assert sessions[2].files == tuple(Path(name).absolute() for name in names)
    with pytest.raises(NeuromodelError, match="7, day3: "):
        sessions[3]
    with pytest.raises(NeuromodelError, match="describes 4 sessions"):
        read_recording("study.toml")


@pytest.mark.parametrize(
    ("sessions", "shared", "message"),
    [
        ([{"source": "."}], {}, "Session 1: Give its 'animal'"),
        ([{"source": "."}, {"source": "."}], {"animal": "A"}, "Session 2: Another session"),
        ([{"source": ".", "animal": "B"}], {"animal": "A"}, "'animal' would have no effect"),
        ([{"source": ".", "animl": "B"}], {}, "Did you mean 'animal'"),
        ([{"source": ".", "folder": "."}], {}, "not both"),
    ],
)
def test_a_bad_session_is_named_before_any_is_read(sessions, shared, message):
    with pytest.raises(NeuromodelError, match=message):
        study(*sessions, **shared)
