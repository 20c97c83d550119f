"""Every run behind the table of the circuit's properties, at the default time step and at half of it.

python simulations/circuit.py [FOLDER]. Runs that the folder already holds are kept.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from rich.progress import track

from neuromodel.validation.protocols import held_out

if __name__ == "__main__":
    conditions = held_out(Path(sys.argv[1] if len(sys.argv) > 1 else "results/circuit"))
    with ProcessPoolExecutor() as pool:
        jobs = [
            pool.submit(trials.__getitem__, name)
            for seeds in conditions.values()
            for trials in seeds
            for name in trials.protocols()
        ]
        for job in track(jobs, "Simulating"):
            job.result()
