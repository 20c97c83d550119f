"""Speed and memory of the spiking circuit on one core, beside the same network in plain Brian2.

Times are CPU seconds with a warm compile cache.
"""

import resource
import tempfile
from pathlib import Path
from time import process_time

import brian2 as b2

import neuromodel as nm
from neuromodel.circuit.neurons import array
from neuromodel.progress import silent

SEED = 200
CASES = {
    "shortcut": ("shortcut", {}),
    "forage, 120 s": ("forage", {"duration": 120, "world.goal": [0.8, 0.23]}),
    "shortcut, 2 x 2 m": ("shortcut", {"world.size": [2, 2]}),
    "shortcut, 3 objects": ("shortcut", {"world.landmarks": [[0.8, 0.23], [0.3, 0.6]]}),
}
BASELINE_SECONDS = 3.0


def closed_loop(preset: str, settings: dict) -> float:
    """Simulated seconds a second, from the settings to the finished file."""
    with tempfile.TemporaryDirectory() as folder:
        started = process_time()
        run = nm.simulate(preset, Path(folder) / "run.h5", seed=SEED, settings=settings, progress=silent)
        return run.duration / (process_time() - started)


def plain_brian2(synapses: str) -> float:
    """The same cells under Network.run, with Brian2's own templates: open loop, resting and unrecorded."""
    experiment = nm.load_experiment("forage", {"circuit.sheets.synapses": synapses})
    circuit = nm.Simulation(experiment).agent.circuit
    for name in ("enabled", "excited"):
        array(circuit.sheets.inputs, name)[:] = 1
    circuit.network.run(0.3 * b2.second, namespace={})
    # The first report comes once the code is prepared, and the last when the loop ends.
    marks: list[float] = []
    circuit.network.run(
        BASELINE_SECONDS * b2.second, namespace={}, report=lambda *_: marks.append(process_time())
    )
    return BASELINE_SECONDS / (marks[-1] - marks[0])


if __name__ == "__main__":
    for name, (preset, settings) in CASES.items():
        closed_loop("forage", {**settings, "duration": 1})  # Compile and calibrate.
        speed = closed_loop(preset, settings)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        print(f"{name:<36}{speed:5.1f} simulated s/s, peak so far {peak:.2f} GB")
    for synapses in ("factorised", "explicit"):
        print(f"{'plain Brian2, ' + synapses:<36}{plain_brian2(synapses):5.1f} simulated s/s")
