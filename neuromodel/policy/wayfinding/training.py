"""Trains the policy's rate model, under the noise of recall and of spikes."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel.policy.network import Weights
from neuromodel.policy.spiking.network import activity
from neuromodel.policy.spiking.training import NOISE_SAMPLES, RATE_COST, SPIKE_NOISE, descend
from neuromodel.policy.training import heading_loss, jax, optax
from neuromodel.policy.wayfinding.network import CHANNELS, COLUMNS, SCALES, forward, inputs, spread
from neuromodel.policy.wayfinding.teacher import examples
from neuromodel.world.course import unit
from neuromodel.world.sight import BEARINGS, DISTANCES

WORLDS, STEPS, BATCH = 16_000, 18_000, 384
RECALL_NOISE = 0.035
"""SD of each component of the aim, m."""
GREEDY, ASTRAY = 0.2, 0.3
"""The shares of examples whose last heading is not the teacher's, but towards the goal, or random. Habit then
decides only where nothing else does."""
NARROW, ONWARD = 0.13, 0.33
"""In a passage, most bearings meet a wall within the first distance, and it goes on beyond the second, m."""
OVERSHOOT = 0.07
"""This near to where the goal is recalled, the agent keeps straight on, and so quarters the ground, m."""


def _initial_weights(rng: np.random.Generator) -> Weights:
    first, second = CHANNELS.values()
    weights = {
        "vectors": rng.normal(0, 0.5, (len(SCALES) + 1, 2, first)),
        "boundaries": rng.normal(0, 0.1, (COLUMNS, len(DISTANCES), first)),
        "between": rng.normal(0, (COLUMNS * first) ** -0.5, (COLUMNS, first, second)),
        "heading": rng.normal(0, 0.02, (second, 2)),
        **{f"{name}_bias": np.zeros(count) for name, count in CHANNELS.items()},
    }
    return {name: values.astype(np.float32) for name, values in weights.items()}


def _loss(shared: Weights, vectors: Any, boundaries: Any, headings: Any, noise: Any, starts: Any) -> Any:
    costs: list[Any] = []

    def ripple(like: Any, draw: int) -> Any:
        return jax.lax.dynamic_slice(noise, [starts[draw]], [like.size]).reshape(like.shape)

    def fire(drive: Any) -> Any:
        rates = activity(drive, jax.numpy)
        costs.append((rates**2).mean())
        return rates + ripple(drive, len(costs)) * (drive > 0)

    sensed = boundaries + 0.6 * ripple(boundaries, 0) * (boundaries > 0.05)
    found = forward(spread(shared, jax.numpy), vectors, sensed, fire)
    return heading_loss(found, headings) + RATE_COST * sum(costs)


def _batch(rows: Floats, rng: np.random.Generator) -> tuple[Floats, ...]:
    drawn = rows[rng.integers(len(rows), size=BATCH)]
    aims, habits, headings, in_sight, distances = np.hsplit(drawn, [2, 4, 6, 7])
    aims = aims + RECALL_NOISE * rng.standard_normal(aims.shape)
    lots, noise = rng.random((BATCH, 1)), rng.standard_normal(habits.shape)
    wrong = unit(np.where(lots < GREEDY, unit(aims) + 0.5 * noise, noise))
    # In a passage that goes on, or on a detour, only the sight of the goal is a reason to turn back.
    onward = (distances * (wrong @ BEARINGS.T > -0.3)).max(axis=1) > ONWARD
    narrow = (np.median(distances, axis=1) < NARROW) | ((wrong * unit(aims)).sum(axis=1) < 0.2)
    back = (wrong * headings).sum(axis=1) < 0.5
    kept = (lots[:, 0] > GREEDY + ASTRAY) | (narrow & onward & back & (in_sight[:, 0] == 0))
    habits = unit(np.where(kept[:, None], habits + 0.3 * noise, wrong)) * (rng.random((BATCH, 1)) > 0.05)
    arriving = (np.linalg.norm(aims, axis=1) < OVERSHOOT) & (distances.min(axis=1) > 0.03)
    headings = np.where(arriving[:, None], habits, headings).astype(np.float32)
    return *inputs(aims, habits * rng.uniform(0.6, 1, (BATCH, 1)), distances), headings


def train(
    rng: np.random.Generator,
    progress: Callable[[range], Iterable[int]] = iter,
    worlds: int = WORLDS,
    steps: int = STEPS,
) -> Weights:
    """The weights of one column."""
    rows = np.vstack([examples(rng) for _ in range(worlds)])
    # Most examples are easy. Those that lead away from the goal come more often.
    rows = np.repeat(rows, 1 + ((rows[:, :2] * rows[:, 4:6]).sum(axis=1) < 0), axis=0)
    noise = jax.numpy.asarray(SPIKE_NOISE * rng.standard_normal(NOISE_SAMPLES, np.float32))
    optimiser = optax.adamw(
        lambda step: 0.004 * jax.numpy.minimum((step + 1) / 100, 1 - step / steps), b2=0.99
    )

    def draw() -> tuple[Any, ...]:
        starts = rng.integers(NOISE_SAMPLES // 2, size=len(CHANNELS) + 1)
        return *_batch(rows, rng), noise, starts

    return descend(_loss, _initial_weights(rng), optimiser, (draw() for _ in progress(range(steps))))
