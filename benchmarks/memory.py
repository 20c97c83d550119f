"""Peak memory of the 2-hour path of Tanni et al. (2022) against its first 12 minutes, beside the estimates.

python benchmarks/memory.py. It needs the extra `rat`, and takes about 4 minutes.
"""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import neuromodel as nm
from neuromodel._util.progress import silent
from neuromodel.world.trajectory_files import rat_path_file


def peak(duration: float | None) -> float:
    settings = {"world.path": str(rat_path_file().with_name("tanni.npz")), "duration": duration}
    # The goal lies at the start, so that every population is awake throughout both runs.
    start = nm.Simulation(nm.load_experiment("forage", settings)).protocol.route.positions[0]
    simulation = nm.Simulation(nm.load_experiment("forage", settings | {"world.goal": start.tolist()}))
    with TemporaryDirectory() as folder:
        run = simulation.run(Path(folder) / "run.h5", progress=silent)
        size = run.path.stat().st_size
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(
        f"{simulation.forecast}\nMeasured: {run.duration:,.0f} s, {sum(run.spike_counts.values()):,} spikes, "
        f"a file of {size / 1e6:.0f} MB, {memory / 1e6:.0f} MB of memory, {time.process_time():.0f} CPU s.",
        flush=True,
    )
    return memory


if __name__ == "__main__":
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        short, long = pool.map(peak, [720, None])
    print(f"The whole path peaks at {long / short:.0%} of the memory of its first 12 minutes.")
