"""A job measures one section, in one condition, on one seed. Its rows are kept in a file."""

import hashlib
import inspect
import json
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context

from neuromodel.plots.style import STYLE
from neuromodel.report.gallery import data_uri
from neuromodel.report.page import write_report
from neuromodel.studies.rows import Row
from neuromodel.studies.study import Condition, Section, Trials
from neuromodel.sweep.folder import write_text
from neuromodel.sweep.workers import check_same

PACKAGE, MEASURED = Path(__file__).parents[1], "measured"


@dataclass(frozen=True, eq=False)
class Job:
    section: Section
    condition: Condition
    seed: int
    source: str
    file: str

    @property
    def spiking(self) -> bool:
        return Trials(Path(), self.seed, self.condition.settings).spiking

    def perform(self, folder: Path) -> None:
        check_same(_source(self.section), self.source)
        trials, section = Trials(folder, self.seed, self.condition.settings), self.section
        with rc_context(STYLE):
            found = list(section.measure(trials))
            images = [data_uri(figure) for figure in found if not isinstance(figure, Row)]
        rows = [vars(row) for row in found if isinstance(row, Row)]
        runs = {run.path.stem: run for run in trials.used.values()}
        if section.example and (self.condition, self.seed) == (section.conditions[0], section.seeds[0]):
            write_report(next(iter(runs.values())), folder / f"{section.name}.html", overwrite=True)
        kept = {"rows": rows, "images": images, "runs": {name: run.health for name, run in runs.items()}}
        write_text(json.dumps(kept, default=lambda values: np.asarray(values).tolist()), folder / self.file)

    def read(self, folder: Path) -> dict[str, Any]:
        """What `perform` left; nothing if the file is missing or damaged."""
        with suppress(FileNotFoundError, ValueError):
            return dict(json.loads((folder / self.file).read_bytes()))
        return {}

    def __str__(self) -> str:
        return f"{self.section.name}, {self.condition.name}, seed {self.seed}"


def jobs_of(study: str, section: Section, seeds: int | None) -> list[Job]:
    jobs, source = [], _source(section)
    for condition, seed in product(section.conditions, section.seeds[:seeds]):
        key = hashlib.sha256(f"{source} {study} {condition.settings}".encode()).hexdigest()[:16]
        jobs.append(Job(section, condition, seed, source, f"{MEASURED}/{section.name}-{seed}-{key}.json"))
    return jobs


def _source(section: Section) -> str:
    """A hash of the package, and of the file that a section's measure comes from."""
    measure: Any = section.measure
    while isinstance(measure, partial):
        measure = measure.func
    return _digest(Path(inspect.getfile(measure)))


@cache
def _digest(own: Path) -> str:
    files = sorted(file for file in PACKAGE.rglob("[!.]*") if "__pycache__" not in file.parts)
    return hashlib.sha256(b"".join(file.read_bytes() for file in [*files, own] if file.is_file())).hexdigest()
