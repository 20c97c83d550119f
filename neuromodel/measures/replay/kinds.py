"""What kind of event: stationary, continuous or fragmented (Denovellis et al. 2021).

The hidden state is a position and a kind of movement. From step to step a stationary position stays, a
continuous one takes a Gaussian step, and a fragmented one, or one that was fragmented, may be anywhere. So
the fragmented state needs one number where the others need a map, and the Gaussian is a sparse matrix. That,
and decoding many events side by side, is where the speed comes from.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial.distance import cdist

from neuromodel._util.arrays import Floats, Ints
from neuromodel.measures.bayes import Decoder
from neuromodel.measures.replay.bursts import Burst
from neuromodel.settings.signals import KindSettings
from neuromodel.world.trajectory import Trajectory

MOVEMENTS = ("stationary", "continuous", "fragmented")
KINDS = (*MOVEMENTS, "stationary-continuous", "fragmented-continuous", "unclassified")
REACH = 5
"""SDs beyond which a continuous step is left out."""
FLOOR = -36.0
"""The least log likelihood, from that of the best place. Lower ones would turn denormal, and slow."""
MOST_EVENTS, MOST_VALUES = 64, 4_000_000
"""Events that are decoded side by side, and their steps times points."""


@dataclass(frozen=True, eq=False)
class Kinds:
    """Each member has an entry for each event."""

    table: pd.DataFrame
    """The ``kind`` that most steps have, and each movement's mean probability, in ``..._share``."""
    probabilities: list[Floats]
    """Of the three movements at each step, shape (steps, 3)."""
    paths: list[Trajectory]
    """The most probable point at each step."""


def event_kinds(
    bursts: Sequence[Burst],
    decoder: Decoder,
    settings: KindSettings | None = None,
    distances: Floats | None = None,
) -> Kinds:
    """Decode each event with a state-space model, and name the kind of movement that it shows.

    Parameters
    ----------
    bursts
        The events, with their spikes.
    decoder
        The cells' rates at each point.
    settings
        The model's constants. The step's SD is at least half the spacing of the points.
    distances
        Metres between every two points, along a track. By default, in a straight line.
    """
    settings = settings or KindSettings()
    kernel = _kernel(cdist(decoder.points, decoder.points) if distances is None else distances, settings)
    steps = np.array([max(1, np.ceil((b.stop - b.start) / settings.step - 1e-6)) for b in bursts], int)
    decoded: dict[int, tuple[Floats, Trajectory]] = {}
    for batch in _batches(steps, len(decoder.points)):
        evidence = _evidence([bursts[event] for event in batch], steps[batch], decoder, settings.step)
        movements, best = _smooth(evidence, kernel, settings.persistence)
        for column, (event, count) in enumerate(zip(batch, steps[batch], strict=True)):
            times = bursts[event].start + settings.step * (np.arange(count) + 0.5)
            path = Trajectory(times, decoder.points[best[:count, column]])
            decoded[event] = movements[:count, :, column].copy(), path
    probabilities = [decoded[event][0] for event in range(len(bursts))]
    shares = np.reshape([own.mean(axis=0) for own in probabilities], (-1, len(MOVEMENTS)))
    table = pd.DataFrame(shares, columns=[f"{name}_share" for name in MOVEMENTS], dtype=float)
    table.insert(0, "kind", np.array([kind_of(own, settings.certainty) for own in probabilities], str))
    return Kinds(table, probabilities, [decoded[event][1] for event in range(len(bursts))])


def kind_of(probabilities: Floats, certainty: float) -> str:
    """The kind that most steps have, of those that have one.

    A step has a movement's kind if that is more probable than ``certainty``, and otherwise a mixed kind if
    two together are.
    """
    stationary, continuous, fragmented = probabilities.T
    chances = np.array([stationary, continuous, fragmented, stationary + continuous, fragmented + continuous])
    sure = chances > certainty
    counts = np.bincount(sure.argmax(axis=0)[sure.any(axis=0)])
    return KINDS[counts.argmax() if len(counts) else -1]


def _kernel(distances: Floats, settings: KindSettings) -> sparse.csr_array:
    """The chance of a continuous step from each row's point to each column's."""
    spacing = np.median(np.where(distances > 0, distances, np.inf).min(axis=1))
    scaled = distances / max(settings.movement, spacing / 2)
    weights = np.exp(-np.square(scaled) / 2) * (scaled < REACH)
    return sparse.csr_array(weights / weights.sum(axis=1, keepdims=True), dtype=np.float32)


def _batches(steps: Ints, points: int) -> Iterator[Ints]:
    """Events of like length, longest first."""
    left = np.argsort(-steps)
    while len(left):
        size = np.clip(MOST_VALUES // (steps[left[0]] * points), 1, MOST_EVENTS)
        yield left[:size]
        left = left[size:]


def _evidence(bursts: list[Burst], steps: Ints, decoder: Decoder, step: float) -> Floats:
    """Poisson likelihoods, shape (steps, points, events). After an event's end they are flat."""
    own = [np.minimum((b.times - b.start) // step, n - 1) for b, n in zip(bursts, steps, strict=True)]
    windows = np.concatenate([at.astype(int) * len(bursts) + column for column, at in enumerate(own)])
    spikes = np.ones(len(windows), np.float32), (windows, np.concatenate([burst.rows for burst in bursts]))
    counts = sparse.csr_array(spikes, (steps.max() * len(bursts), len(decoder.log_rates)))
    scores = (counts @ decoder.log_rates).reshape(steps.max(), len(bursts), -1)
    scores -= np.float32(step) * decoder.total_rate
    scores[np.arange(steps.max())[:, None] >= steps] = 0
    scores -= scores.max(axis=2, keepdims=True)
    np.exp(np.maximum(scores, FLOOR, out=scores), out=scores)
    return np.ascontiguousarray(scores.transpose(0, 2, 1))


def _smooth(evidence: Floats, kernel: sparse.csr_array, stay: float) -> tuple[Floats, Ints]:
    """The forward-backward algorithm: each movement's probability, shape (steps, 3, events), and the best
    point, shape (steps, events)."""
    steps, points, events = evidence.shape
    switch, onward, ones = (1 - stay) / 2, kernel.T.tocsr(), np.ones(points, np.float32)
    mix = np.array([[stay, switch], [switch, stay]], np.float32)
    mean_evidence = ones @ evidence / points
    # Forward: maps for the stationary and continuous states, and the fragmented state's mass.
    maps, fragmented = np.empty((steps, 2, points, events), np.float32), np.empty((steps, events), np.float32)
    prior, anywhere = np.full((2, points, events), 1 / points, np.float32), np.ones(events, np.float32)
    for step in range(steps):
        belief = np.multiply(prior, evidence[step], out=maps[step])
        placed, scattered = (ones @ belief).sum(axis=0), anywhere * mean_evidence[step]
        scale = 1 / (placed + scattered)
        belief *= scale
        fragmented[step] = scattered * scale
        prior = (mix @ belief.reshape(2, -1)).reshape(belief.shape)
        prior[1] = onward @ prior[1]
        prior += switch / points * fragmented[step]
        anywhere = switch * placed * scale + stay * fragmented[step]
    # Backward: the likelihood of all later spikes, from each state.
    movements, best = np.empty((steps, 3, events), np.float32), np.empty((steps, events), int)
    later, later_anywhere = np.ones_like(prior), np.ones_like(anywhere)
    for step in reversed(range(steps)):
        joint, scattered = maps[step] * later, fragmented[step] * later_anywhere
        movements[step] = *(ones @ joint), scattered
        best[step] = (
            joint[0] + joint[1] + scattered / (points * mean_evidence[step]) * evidence[step]
        ).argmax(0)
        later *= evidence[step]
        placed, scattered = (ones @ later).sum(axis=0) / points, later_anywhere * mean_evidence[step]
        scale = 1 / (placed + scattered)
        later[1] = kernel @ later[1]
        later = (mix @ later.reshape(2, -1)).reshape(later.shape)
        later += switch * scattered
        later *= scale
        later_anywhere = (switch * placed + stay * scattered) * scale
    return movements / movements.sum(axis=1, keepdims=True), best
