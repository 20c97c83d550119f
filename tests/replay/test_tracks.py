from dataclasses import replace

import numpy as np
import pytest

from neuromodel import NeuromodelError, find_replay
from neuromodel.io.readers import from_arrays
from neuromodel.measures.replay.planted import bumps, poisson, trains
from neuromodel.measures.replay.planted_maze import FIGURE_EIGHT, T_MAZE, maze, plant_maze
from neuromodel.measures.replay.tracks import Track, joined

QUICK = {"shuffles": 100, "surrogates": 20}
RING = maze("a-b b-c c-d d-a", a=(0.1, 0.1), b=(1.1, 0.1), c=(1.1, 1.1), d=(0.1, 1.1))


def test_a_tree_has_a_route_between_every_two_ends_and_a_ring_one_from_each_corner():
    ends = {frozenset(route.points[::2]) for route in Track.of(T_MAZE, 0.05).routes}
    assert ends == set(map(frozenset, [("home", "left"), ("home", "right"), ("left", "right")]))
    routes = Track.of(RING, 0.05).routes
    assert sorted(route.points[0] for route in routes) == list("abcd")
    assert [route.passed[-1] for route in routes] == pytest.approx([4] * 4)


def test_distance_follows_the_track_round_a_loop():
    track = Track.of(RING, 0.1)
    (first, second, third), gaps = track.locate(np.array([[0.15, 0.05], [0.1, 0.15], [1.05, 1.1]]))
    assert track.distances[first, [second, third]] == pytest.approx([0.1, 2])
    assert gaps == pytest.approx([0.05, 0, 0])


@pytest.mark.parametrize("slip", [0, 0.02])
def test_named_tracks_share_their_stem(slip):
    graph = joined({"left": [[1, 0], [1, 1], [0, 1]], "right": [[1 + slip, 0], [1, 1 + slip], [2, 1]]})
    assert len(graph.edges) == 3
    assert len(Track.of(graph, 0.05).routes) == 3


def test_a_track_in_other_units_is_refused():
    made = plant_maze(T_MAZE, 1, np.random.default_rng(0), cells=30, duration=60).recording
    for scale, message in ((100, "300 m long"), (3, "within 15 cm of the track")):
        graph = replace(T_MAZE, nodes={name: scale * point for name, point in T_MAZE.nodes.items()})
        with pytest.raises(NeuromodelError, match=message):
            find_replay(replace(made, graph=graph))
    with pytest.raises(NeuromodelError, match="'left' lies off the graph"):
        find_replay(replace(made, tracks={"left": np.array([[110, 10], [110, 110]])}))


@pytest.mark.parametrize("graph", [T_MAZE, FIGURE_EIGHT, RING])
def test_forward_and_reverse_replay_are_found_and_told_apart(graph):
    made = plant_maze(graph, 40, np.random.default_rng(0), **QUICK)
    events = find_replay(replace(made.recording, events=made.events)).events
    seen = events["replay"].to_numpy()
    assert seen.mean() >= 0.85
    assert (events["direction"] == np.where(made.forward, "forward", "reverse"))[seen].mean() >= 0.95
    assert (events["junctions"][made.junction & seen] > 0).sum() >= 0.8 * (made.junction & seen).sum()
    assert events["travel_m"][seen].median() == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("order", ["unordered", "stationary"])
def test_no_score_passes_bursts_without_order_more_often_than_alpha(order):
    made = plant_maze(T_MAZE, 300, np.random.default_rng(0), order=order, **QUICK)
    events = find_replay(replace(made.recording, events=made.events)).events
    assert len(events) == 300
    assert events[["replay", "replay_correlation", "replay_line_fit"]].mean().max() <= 0.07


def test_an_event_from_arm_to_arm_of_a_maze_run_one_way_is_mixed():
    rng, times = np.random.default_rng(0), np.arange(0, 240, 0.02)
    gone, side = times % 6 / 3, np.where(times % 12 < 6, -1, 1)
    places = np.column_stack([1.1 + side * np.maximum(gone - 1, 0), 0.1 + np.minimum(gone, 1)])
    centres = Track.of(T_MAZE, 0.03).centres
    across = np.linspace([0.3, 1.1], [1.9, 1.1], 10)
    parts = [poisson(times, 0.1 + 15 * bumps(places, centres, 0.08), rng)]
    parts += [
        poisson(start + times[:10], 60 * bumps(across, centres, 0.08), rng) for start in range(242, 250)
    ]
    epochs = {"task": [[0, 240]], "rest": [[240, 251]], "events": [[s, s + 0.19] for s in range(242, 250)]}
    recording = from_arrays(
        trains(parts), times, places, units_per_metre=1, epochs=epochs, analysis=QUICK, observed=[[0, 251]]
    )
    events = find_replay(replace(recording, graph=T_MAZE)).events
    assert events[["replay", "route", "junctions", "direction"]].drop_duplicates().to_numpy().tolist() == [
        [True, "left → right", 1, "mixed"]
    ]
    assert events["weighted_correlation"].min() > 0.9


def test_a_linear_position_is_a_track_and_cells_that_fire_both_ways_give_no_direction():
    rng, times = np.random.default_rng(0), np.arange(0, 200, 0.02)
    along, centres = np.abs(times * 0.4 % 4 - 2), np.linspace(0, 2, 40)
    parts = [poisson(times, 0.2 + 15 * bumps(along[:, None], centres[:, None], 0.08), rng)]
    parts += [(start + np.linspace(0, 0.15, 40), np.arange(40)) for start in range(202, 210)]
    context = {"epochs": {"rest": [[200, 211]]}, "analysis": QUICK, "observed": [[0, 211]]}
    found = find_replay(from_arrays(trains(parts), times, along, units_per_metre=1, **context))
    assert found.events["direction"][found.is_replay].tolist() == ["unclear"] * 8
    assert any("no event is called forward or reverse" in note for note in found.notes)
