"""What happens on a worker."""

from pathlib import Path
from threading import Lock

from neuromodel.dataset.inputs import fingerprint
from neuromodel.errors import NeuromodelError
from neuromodel.progress import silent
from neuromodel.settings.experiment import Experiment
from neuromodel.simulation import Simulation

# Brian2's preferences are global, so a worker with several threads still runs one simulation at a time.
_ONE_AT_A_TIME = Lock()


def perform(experiment: Experiment, expected: str, path: Path) -> str | None:
    """Run one job, from its checkpoint if a worker died on it. Returns what went wrong, if anything."""
    try:
        if not path.parent.is_dir():
            raise NeuromodelError(f"A worker cannot see {path.parent}. Use a folder that all machines share.")
        if fingerprint(experiment) != expected:
            raise NeuromodelError(
                "A worker has another version of neuromodel or of an input file. Make them the same."
            )
        with _ONE_AT_A_TIME:
            Simulation(experiment).run(path, overwrite=True, resume=True, progress=silent)
    except NeuromodelError as error:
        return str(error)
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return None
