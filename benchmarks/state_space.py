"""The state-space decoder against its authors' package, on the same events, rate maps and constants.

Run it with one BLAS thread, in an environment of its own: pip install . replay_trajectory_classification
"""

import logging
import os
from time import process_time

os.environ |= {"TQDM_DISABLE": "1", "NUMBA_NUM_THREADS": "1"}


import numpy as np
import pandas as pd
import replay_trajectory_classification as theirs
from scipy.spatial.distance import cdist
from track_linearization import get_linearized_position, make_track_graph

from neuromodel.measures.bayes import Decoder
from neuromodel.measures.replay.bursts import Burst
from neuromodel.measures.replay.kinds import event_kinds, kind_of
from neuromodel.settings.signals import KindSettings
from neuromodel.world.arena import Arena
from neuromodel.world.foraging import forage, wander
from neuromodel.world.trajectory import Trajectory

CELLS, EVENTS, SECONDS, SETTINGS = 100, 200, 300, KindSettings()
W_MAZE = np.array([[0, 1], [0, 0], [0.4, 0], [0.4, 1], [0.8, 0], [0.8, 1]])
ARMS, TOUR = [(0, 1), (1, 2), (2, 3), (2, 4), (4, 5)], [0, 1, 2, 3, 2, 4, 5, 4, 2, 1, 0]
rng, clock = np.random.default_rng(100), np.arange(0, SECONDS, SETTINGS.step)
logging.disable(logging.INFO)


def on_tour(distances):
    corners = W_MAZE[TOUR]
    marks = np.append(0, np.linalg.norm(np.diff(corners, axis=0), axis=1).cumsum())
    return Trajectory(marks, corners).at(distances % marks[-1])


def in_the_open(distances):
    path = wander(Arena(), rng.random(2), np.full(100, 0.04), 0.3, rng)
    return Trajectory(0.04 * np.arange(len(path)), path).at(distances)


def rates(places, centres):
    return 0.1 + 15 * np.exp(-cdist(places, centres, "sqeuclidean") / (2 * 0.08**2))


def event(route, centres):
    """Of 15 to 100 spikes. It stays or moves at up to 10 m/s, and may scatter for part or all of its time."""
    lasting = SETTINGS.step * rng.integers(40, 150)
    times = np.sort(rng.uniform(0, lasting, rng.integers(15, 100)))
    places = route(times * rng.choice([0, rng.uniform(1, 10)], p=[0.3, 0.7]))
    scattered = times > lasting * rng.choice([1, 0.5, 0], p=[0.6, 0.2, 0.2])
    places[scattered] = rng.choice(centres, scattered.sum())
    chances = rates(places, centres).cumsum(axis=1)
    return Burst(0, lasting, times, (chances < rng.random((len(times), 1)) * chances[:, -1:]).sum(axis=1))


def fitted(environment, positions, spikes):
    walk = theirs.RandomWalk(movement_var=SETTINGS.movement**2)
    placed = [theirs.Identity(), walk, theirs.Uniform()]
    return theirs.SortedSpikesClassifier(
        environment,
        continuous_transition_types=[placed, placed, [theirs.Uniform()] * 3],
        discrete_transition_type=theirs.DiagonalDiscrete(SETTINGS.persistence),
        sorted_spikes_algorithm_params={"position_std": 0.04, "block_size": 50},
    ).fit(positions, spikes)


def predict(classifier, burst):
    counts = np.zeros((round(burst.stop / SETTINGS.step), CELLS))
    np.add.at(counts, ((burst.times // SETTINGS.step).astype(int), burst.rows), 1)
    posterior = classifier.predict(counts).acausal_posterior.to_numpy()
    return np.nansum(posterior.reshape(len(counts), 3, -1), axis=2)


def side_by_side(name, environment, places, positions, route):
    centres = rng.choice(places, CELLS)
    spikes = rng.random((len(places), CELLS)) < SETTINGS.step * rates(places, centres)
    classifier, bursts = (
        fitted(environment, positions, spikes),
        [event(route, centres) for _ in range(EVENTS)],
    )
    inside, distances = environment.is_track_interior_.ravel(order="F"), None
    (fields,) = classifier.place_fields_.values()
    fields.values = np.nan_to_num(fields.values) + 0.01 * SETTINGS.step  # Our floor, for both.
    own = np.ascontiguousarray(fields.values[inside].T / SETTINGS.step, np.float32)
    decoder = Decoder(environment.place_bin_centers_[inside], np.log(own), own.sum(axis=0))
    if environment.track_graph:
        nodes = environment.place_bin_centers_nodes_df_.node_id[inside]
        distances = np.array([[environment.distance_between_nodes_[a][b] for b in nodes] for a in nodes])
    predict(classifier, bursts[0])  # Compiles.
    start = process_time()
    expected = [predict(classifier, burst) for burst in bursts]
    middle = process_time()
    found = event_kinds(bursts, decoder, SETTINGS, distances)
    their_time, own_time = middle - start, process_time() - middle
    labels = pd.Series([kind_of(chances, SETTINGS.certainty) for chances in expected])
    gaps = np.abs(np.vstack(expected) - np.vstack(found.probabilities))
    print(f"{name}, {inside.sum()} points, {EVENTS} events: {labels.value_counts().to_dict()}")
    print(f"  the same label on {(labels == found.table['kind']).mean():.1%}", end="; ")
    print(f"probabilities differ by at most {gaps.max():.0e}")
    print(f"  {own_time:.2f} s against {their_time:.1f} s: {their_time / own_time:.0f} times as fast")


places = forage(Arena(), SECONDS, rng).at(clock)
side_by_side("Open field", theirs.Environment(place_bin_size=0.045), places, places, in_the_open)

graph = make_track_graph(W_MAZE, ARMS)
layout, places = {"edge_order": ARMS, "edge_spacing": 0.1}, on_tour(0.3 * clock)
linear = get_linearized_position(places, graph, **layout).linear_position.to_numpy()
maze = theirs.Environment(place_bin_size=0.025, track_graph=graph, **layout)
side_by_side("W-maze", maze, places, linear, lambda distances: on_tour(distances + rng.uniform(0, 10)))
