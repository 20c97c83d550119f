"""What happens on a worker."""

from pathlib import Path
from threading import Lock

from neuromodel._util.errors import NeuromodelError
from neuromodel._util.progress import silent
from neuromodel.io.exports.formats import export_run
from neuromodel.io.runs.inputs import fingerprint
from neuromodel.simulation import Simulation
from neuromodel.sweep.layout import NWB, RUNS, file_of
from neuromodel.sweep.plan import Job

# Brian2's preferences are global, so a worker with several threads still runs one simulation at a time.
_ONE_AT_A_TIME = Lock()


def perform(job: Job, folder: Path, nwb: bool) -> str | None:
    """Run one job, from its checkpoint if a worker died on it. Returns what went wrong, if anything."""
    path = folder / file_of(job, RUNS)
    try:
        if not path.parent.is_dir():
            raise NeuromodelError(f"A worker cannot see {path.parent}. Use a folder that all machines share.")
        if fingerprint(job.experiment) != job.fingerprint:
            raise NeuromodelError(
                "A worker has another version of neuromodel or of an input file. Make them the same."
            )
        with _ONE_AT_A_TIME:
            run = Simulation(job.experiment).run(path, overwrite=True, resume=True, progress=silent)
            if nwb:
                export_run(run, folder / file_of(job, NWB), overwrite=True)
    except NeuromodelError as error:
        return str(error)
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return None
