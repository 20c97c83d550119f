"""The main experiment from end to end: replay, probes, rate maps and a report."""

from itertools import count
from pathlib import Path

from neuromodel._util.files import check_free
from neuromodel.io.runs.run import Run
from neuromodel.report.page import write_report
from neuromodel.settings.loading import load_experiment
from neuromodel.settings.phases import Survey
from neuromodel.simulation import simulate


def unused_folder() -> Path:
    names = (Path("neuromodel-demo" + f"-{number}" * (number > 1)) for number in count(1))
    return next(name for name in names if not name.exists())


def run_demo(folder: Path, seed: int = 0, overwrite: bool = False) -> tuple[Run, Path]:
    """Write ``shortcut.h5``, ``forage.h5`` and ``report.html``. Returns the first as a run, and the last."""
    files = [folder / name for name in ("shortcut.h5", "forage.h5", "report.html")]
    for file in files:
        check_free(file, overwrite)
    # After the probes, a survey of the whole arena gives the report its field of recalled vectors.
    phases = (*load_experiment("shortcut").phases, Survey(hide_objects=True))
    experiment = load_experiment("shortcut").model_copy(update={"phases": phases})
    shortcut = simulate(experiment, files[0], seed=seed, overwrite=overwrite)
    same_goal = {"world.goal": shortcut.goal.tolist()}
    forage = simulate("forage", files[1], seed=seed, settings=same_goal, overwrite=overwrite)
    return shortcut, write_report(shortcut, files[2], maps=forage, overwrite=overwrite)
