import json
import re
from pathlib import Path

import numpy as np
import pytest

import neuromodel as nm
from neuromodel._util.spans import total
from neuromodel.measures.escapes import departure, home_errors
from neuromodel.measures.probes import is_escape
from neuromodel.plots import moved, walks
from neuromodel.plots.views import views
from neuromodel.report.run import _sampled
from neuromodel.report.summary import as_text, outcome, summarise

HOME = {"kind": "follow", "through": ["goal"]}
REPLAY = {"kind": "replay", "count": 2}
ESCAPE = {"kind": "probe", "count": 1, "escape": True, "hide_objects": True}
CROSS = {"kind": "cross"}


@pytest.fixture
def own(simulate):
    """An experiment that has no preset's name."""

    def run(phases, agent="abstract", **world):
        world = {f"world.{key}": value for key, value in {"path": "generated", **world}.items()}
        return simulate("forage", {"name": "mine", "agent": agent, "phases": phases, **world})

    return run


def text_of(run):
    page = nm.write_report(run, run.path.with_suffix(".html")).read_text(encoding="utf-8")
    text = " ".join(re.sub(r"<(script|style|details).*?</\1>|<[^>]*>", " ", page, flags=re.S).split())
    assert not re.search(r"\b(nan|inf|None)\b", text)
    return text


def test_a_first_format_file_still_draws(tmp_path):
    page = nm.write_report(Path(__file__).parents[1] / "dataset" / "format-1.h5", tmp_path / "old.html")
    assert all(words in page.read_text(encoding="utf-8") for words in ("0 of 2", "One replay"))


def test_walls_stand_only_once_they_are_added(own):
    wall, probe = [[0.5, 0.2], [0.5, 0.8]], {"kind": "probe", "count": 1, "starts": [[0.2, 0.5]], "time": 1}
    added = [{"kind": "change", "object": "wall1"}, {"kind": "follow", "through": ["wall1"]}]
    phases = [HOME, *added, {**REPLAY, "objects": ["wall1"]}, probe]
    run = own(phases, goal=[0.8, 0.5], walls=[wall], absent=["wall1"])
    before, after = views(run)
    assert (before.title, after.title) == ("Before wall1 was added", "After wall1 was added")
    assert (before.layout.arena.walls.tolist(), after.layout.arena.walls.tolist()) == ([], [wall])
    assert len(list(walks.walks([before, after]))) == 3  # The first walk, and each end's replays.
    assert not list(moved.moves([before, after]))
    assert "Dashes are the shortest ways" in text_of(run)


def test_paths_break_at_doors(own):
    probe = {"kind": "probe", "count": 2, "from_goal": 0.25}
    run = own([CROSS, CROSS, HOME, {"kind": "room_replay"}, probe], rooms=3)
    steps = [
        np.diff(view.path(np.array([[0, run.epochs("probe")[0, 0] - 30]])), axis=0) for view in views(run)
    ]
    assert 0 < np.nanmax(np.linalg.norm(np.vstack(steps), axis=1)) < 0.05
    assert sum(total(view.explored) for view in views(run)) == total(run.epochs("explore"))
    right = nm.score_probes(run).right_door.sum()
    assert summarise(run)["probes"]["right_door"] == right
    assert f"{right} took the right door" in outcome(run)
    assert f"{right} of 2 probes took the right door" in (text := text_of(run))
    assert "Replay between rooms" in text


def test_an_escape_is_scored_by_its_distance_from_home(own):
    away = {"kind": "follow", "through": [[0.8, 0.8]], "hide_objects": True}
    run = own([HOME, away, ESCAPE], goal=[0.2, 0.2])
    error = np.linalg.norm(run.behaviour.positions[-1] - [0.2, 0.2])
    summary, distance = json.loads(json.dumps(summarise(run))), f"{100 * error:.1f} cm from home"
    assert summary["escapes_m"] == [pytest.approx(error)]
    assert set(summary["probes"]) == {"count", "reached", "succeeded"}
    for text in (outcome(run), as_text(summary), text_of(run)):
        assert distance in text
        assert not re.search("succeeded|probes reached", text)
    left = run.behaviour.at([departure(run, run.epochs("probe")[0, 0])])
    assert np.linalg.norm(left - [0.2, 0.2]) <= 0.05


def test_escapes_and_other_probes_are_counted_apart(own):
    run = own([HOME, {"kind": "probe", "count": 2, "time": 0.2}, ESCAPE])
    assert is_escape(run).tolist() == [False, False, True]
    assert re.search("0 of 2 probes succeeded; the escape ended", outcome(run))


def test_rate_maps_do_not_run_on_through_a_move(own):
    to_and_fro = [{"kind": "follow", "through": [[x, 0.1], [x, 0.9]] * 5, "speed": 0.7} for x in (0.2, 0.8)]
    move = {"kind": "change", "to": [0.8, 0.5]}
    phases = [to_and_fro[0], {"kind": "follow", "through": [[0.6, 0.5]]}, move, to_and_fro[1], REPLAY, ESCAPE]
    run = own(phases, "spiking", goal=[0.2, 0.5])
    before, after = views(run)
    assert len(run.epochs("explore")) == 1
    assert before.explored[-1, 1] == after.explored[0, 0] == after.start
    found = {name: own.maps for name, own in _sampled(after)}
    assert {"grid_0", "place"} <= set(found)
    for own_maps in found.values():
        assert own_maps.occupancy.sum() == pytest.approx(total(after.explored))
        assert own_maps.centres[own_maps.occupancy > 0][:, 0].min() > 0.55
    # Until the agent meets the goal again, its vector points to the old place.
    assert home_errors(run, after.start + np.array([-0.1, 0.1])) == pytest.approx([0, 0.6], abs=0.12)
    text = text_of(run)
    assert "it moved by 60.0 cm" in text
    assert re.search(r"novelty cell fired [1-9]\d* spikes? after that, and none before", text)
