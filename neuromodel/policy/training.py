"""Supervised training on the exact optimal policy. Training alone needs the ``train`` extra."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from neuromodel._util.errors import NeuromodelError
from neuromodel.policy.learned import LearnedPolicy
from neuromodel.policy.network import Weights, forward, initial_weights
from neuromodel.policy.tasks import Task

try:
    import jax
    import optax
except ImportError as error:
    raise NeuromodelError(
        "Training a policy needs JAX. Install neuromodel with its [train] extra."
    ) from error

_ADAM = optax.chain(
    optax.clip_by_global_norm(1.0), optax.scale_by_adam(b2=0.99), optax.add_decayed_weights(0.03)
)


def heading_loss(output: Any, target: Any) -> Any:
    """Distance, unlike squared distance, picks one way round a wall where the two are nearly as good."""
    return jax.numpy.sqrt(((output - target) ** 2).sum(1) + 0.01).mean()


def _loss(weights: Weights, state: Any, walls: Any, target: Any) -> Any:
    output = forward(weights, state, walls, jax.numpy)
    if target.dtype == bool:
        # Any shortest-path move will do, so this asks for their total probability, not an even spread.
        return (jax.nn.logsumexp(output, axis=1) - jax.nn.logsumexp(output, axis=1, where=target)).mean()
    return heading_loss(output, target)


def _update(weights: Weights, moments: Any, rate: float, *batch: Any) -> tuple[Weights, Any]:
    change, moments = _ADAM.update(jax.grad(_loss)(weights, *batch), moments, weights)
    return jax.tree.map(lambda weight, step: weight - rate * step, weights, change), moments


_compiled_update = jax.jit(_update, donate_argnums=(0, 1))


def train(
    task: Task, rng: np.random.Generator, progress: Callable[[range], Iterable[int]] = iter
) -> LearnedPolicy:
    """Train with AdamW. The learning rate rises for 2% of the steps, and then falls to zero."""
    total = task.rounds * task.steps
    rates = np.interp(np.arange(total), [-1, 0.02 * total, total], [0, task.learning_rate, 0]).tolist()
    vectors, targets = task.examples(task.draw(rng), rng)
    state, walls = task.encode(vectors)
    weights = initial_weights(task.layers, state.shape[-1], walls.shape[-1], targets.shape[-1], rng)
    moments = _ADAM.init(weights)
    for index in progress(range(task.rounds)):
        examples = [task.examples(task.draw(rng), rng) for _ in range(task.worlds)]
        vectors, targets = (np.concatenate(column) for column in zip(*examples, strict=True))
        batches = np.resize(rng.permutation(len(vectors)), (task.steps, task.batch))
        for rate, picks in zip(rates[index * task.steps :], batches, strict=False):
            weights, moments = _compiled_update(
                weights, moments, rate, *task.encode(vectors[picks]), targets[picks]
            )
    return LearnedPolicy({name: np.array(array) for name, array in weights.items()}, task.encode)
