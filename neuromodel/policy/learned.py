"""A trained policy, run in NumPy."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel.policy.network import Weights, forward, load_weights
from neuromodel.policy.states import Encoder
from neuromodel.policy.tasks import task_named

SHIPPED = Path(__file__).parent / "weights"


@dataclass(frozen=True, eq=False)
class LearnedPolicy:
    weights: Weights
    encode: Encoder

    def __call__(self, vectors: Floats) -> Floats:
        """For vectors of shape (n, objects, 2): a score for each compass move, or a heading as (x, y)."""
        return np.asarray(forward(self.weights, *self.encode(vectors)))


def load_policy(name: str, folder: str | Path = SHIPPED) -> LearnedPolicy:
    """The policy for one of ``tasks.TASKS``, from the package or from a folder of your own training."""
    encode = task_named(name).encode
    return LearnedPolicy(load_weights(Path(folder) / f"{name}.npz"), encode)
