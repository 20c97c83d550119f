"""What an object's vector cells signal soon after the agent is put down with them cleared."""

from dataclasses import dataclass

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel.io.runs.run import Run
from neuromodel.measures.decoding import decode_vector

DEADLINE = 0.2
WINDOW = 0.04


@dataclass(frozen=True, eq=False)
class Recalls:
    places: Floats
    true: Floats
    recalled: Floats
    """NaN where the vector cells stayed silent."""

    @property
    def errors(self) -> Floats:
        """Metres. Recalling nothing is an infinite error, so that it counts against every percentile."""
        return np.nan_to_num(np.linalg.norm(self.recalled - self.true, axis=1), nan=np.inf, posinf=np.inf)


def recalls(run: Run, epochs: Floats, name: str = "goal") -> Recalls:
    """The vector decoded from the 40 ms that end 200 ms into each epoch, or at its end if that is sooner."""
    times = np.minimum(epochs[:, 0] + DEADLINE, epochs[:, 1]) - WINDOW / 2
    spikes = run.spikes(f"{name}_vector", times.min() - WINDOW, times.max() + WINDOW)
    places = run.behaviour.at(times)
    return Recalls(places, run.object_position(name, times) - places, decode_vector(spikes, times, WINDOW))
