"""Trains the spiking policy's rate model, under the noise of recall and of spikes."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neuromodel._util.arrays import Floats
from neuromodel.policy.network import Weights
from neuromodel.policy.spiking.network import PROJECTIONS, WIDTHS, activity, forward
from neuromodel.policy.spiking.teacher import examples, searching
from neuromodel.policy.training import heading_loss, jax, optax

RECALL_NOISE = 0.018
"""SD of each component of each vector, in arena sides."""
SPIKE_NOISE = 0.17
"""SD of an active cell's activity. Regular firing leaves the same ripple in a synapse at any rate."""
RATE_COST = 0.01
NOISE_SAMPLES = 2**21
"""Noise is cut from one long draw, since drawing it afresh takes longer than the rest of a step."""


@dataclass(frozen=True)
class Lesson:
    """Worlds whose numbers of walls are drawn from ``walls``, and their part of every batch."""

    walls: tuple[int, ...]
    worlds: int
    batch: int


LESSONS = (Lesson((0, 1, 1, 1, *[2] * 16), 40_000, 672), Lesson((3, 4), 4_000, 64))
STEPS = 32_000


def _initial_weights(rng: np.random.Generator) -> Weights:
    weights = {f"{name}_bias": np.zeros(width) for name, width in WIDTHS.items()}
    for name, inputs in (("goal", 2), ("wall1", 6)):
        weights[f"{name}_tuning"] = rng.normal(0, 3 / np.sqrt(inputs), (inputs, WIDTHS[name]))
        weights[f"{name}_bias"] = rng.normal(0, 0.3, WIDTHS[name])
    for source, target in PROJECTIONS:
        weights[f"{source}_{target}"] = rng.normal(
            0, WIDTHS[source] ** -0.5, (WIDTHS[source], WIDTHS[target])
        )
    weights["heading"] = rng.normal(0, 0.02, (WIDTHS["trunk2"], 2))
    return {name: values.astype(np.float32) for name, values in weights.items()}


def _optimiser(steps: int) -> Any:
    """Muon between layers, and Adam for the rest."""

    def rate(peak: float) -> Any:
        return lambda step: peak * jax.numpy.minimum((step + 1) / 100, 1 - step / steps)

    between = {f"{source}_{target}" for source, target in PROJECTIONS}
    return optax.multi_transform(
        {True: optax.contrib.muon(rate(0.015), weight_decay=0.01), False: optax.adam(rate(0.004), b2=0.99)},
        lambda weights: {name: name in between for name in weights},
    )


def _loss(weights: Weights, batches: list[tuple[Any, Any]], noise: Any, starts: Any) -> Any:
    costs: list[Any] = []

    def fire(drive: Any) -> Any:
        rates = activity(drive, jax.numpy)
        ripple = jax.lax.dynamic_slice(noise, [starts[len(costs)]], [drive.size]).reshape(drive.shape)
        costs.append((rates**2).mean())
        return rates + ripple * (drive > 0)

    outputs = [forward(weights, vectors, fire, jax.numpy) for vectors, _ in batches]
    targets = [headings for _, headings in batches]
    error = heading_loss(jax.numpy.concatenate(outputs), jax.numpy.concatenate(targets))
    return error + RATE_COST * sum(costs) / len(costs)


def _prepare(lesson: Lesson, rng: np.random.Generator) -> NDArray[np.complex64]:
    """Each example's vectors and then its heading, as complex numbers."""
    worlds = (examples(rng, int(rng.choice(lesson.walls)), max(lesson.walls)) for _ in range(lesson.worlds))
    rows = [np.concatenate([vectors, headings[:, None]], axis=1) for vectors, headings in worlds]
    return np.concatenate(rows, dtype=np.float32).view(np.complex64)[..., 0]


def _batch(prepared: NDArray[np.complex64], count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """The policy knows no borders, so an example holds when it is turned or mirrored."""
    rows = prepared[rng.integers(len(prepared), size=count)] * np.exp(2j * np.pi * rng.random((count, 1)))
    rows[::2] = rows[::2].conj()
    pairs = rows.astype(np.complex64)[..., None].view(np.float32)
    vectors = pairs[:, :-1] + RECALL_NOISE * rng.standard_normal(pairs[:, :-1].shape, np.float32)
    return vectors, searching(vectors[:, 0], pairs[:, -1])


def train(
    rng: np.random.Generator,
    progress: Callable[[range], Iterable[int]] = iter,
    lessons: tuple[Lesson, ...] = LESSONS,
    steps: int = STEPS,
) -> Weights:
    prepared = [(_prepare(lesson, rng), lesson.batch) for lesson in lessons]
    noise = jax.numpy.asarray(SPIKE_NOISE * rng.standard_normal(NOISE_SAMPLES, np.float32))

    def draw() -> tuple[Any, ...]:
        batches = [_batch(rows, count, rng) for rows, count in prepared]
        return batches, noise, rng.integers(NOISE_SAMPLES // 2, size=len(WIDTHS) * len(lessons))

    return descend(_loss, _initial_weights(rng), _optimiser(steps), (draw() for _ in progress(range(steps))))


def descend(
    loss: Callable[..., Any], weights: Weights, optimiser: Any, draws: Iterable[tuple[Any, ...]]
) -> Weights:
    """One step for each draw, which holds what the loss takes after the weights."""
    moments = optimiser.init(weights)

    @jax.jit
    def update(weights: Weights, moments: Any, *inputs: Any) -> tuple[Weights, Any]:
        change, moments = optimiser.update(jax.grad(loss)(weights, *inputs), moments, weights)
        return optax.apply_updates(weights, change), moments

    for inputs in draws:
        weights, moments = update(weights, moments, *inputs)
    return {name: np.array(values) for name, values in weights.items()}
