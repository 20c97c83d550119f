"""What a study is: sections, each a function from one seed's trials to rows of a table."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from neuromodel.io.runs.run import Run
from neuromodel.settings.experiment import Experiment
from neuromodel.settings.loading import load_experiment
from neuromodel.studies.rows import Row
from neuromodel.sweep.cache import cached_run

HELD_OUT = range(100, 110)
"""The defaults were tuned on seeds below 10."""
Source = str | Experiment | Sequence[Any]


@dataclass(frozen=True)
class Trials:
    """One seed in one condition. It gives a section its runs, from the cache in ``folder``."""

    folder: Path
    seed: int
    settings: Mapping[str, Any] = field(default_factory=dict)
    used: dict[Path, Run] = field(default_factory=dict)
    """The runs that have been asked for."""

    @property
    def spiking(self) -> bool:
        return bool(self.settings.get("agent", "spiking") == "spiking")

    def experiment(self, source: Source, settings: Mapping[str, Any] = {}) -> Experiment:
        """An experiment with this seed and condition.

        Parameters
        ----------
        source
            A preset's name, an experiment, or a list of phases for the default world.
        settings
            Values by dotted key. They replace the condition's own.
        """
        changes = {"seed": self.seed, **self.settings, **settings}
        if isinstance(source, str | Experiment):
            return load_experiment(source, changes)
        return load_experiment(Experiment(), {"phases": list(source)} | changes)

    def run(
        self, source: Source, settings: Mapping[str, Any] = {}, record: Sequence[str] | None = None
    ) -> Run:
        """The run of an experiment, simulated only if the cache lacks it.

        Parameters
        ----------
        source, settings
            As for `experiment`.
        record
            The populations whose spikes the section reads, by name or kind. By default, all.
        """
        kept = {"record.populations": list(record)} if record is not None and self.spiking else {}
        run = cached_run(self.experiment(source, {**settings, **kept}), self.folder)
        return self.used.setdefault(run.path, run)


@dataclass(frozen=True)
class Condition:
    """A column of a section's table: its heading, its settings, and whether the criteria apply to it."""

    name: str = "Measured"
    settings: Mapping[str, Any] = field(default_factory=dict)
    judged: bool = True


@dataclass(frozen=True)
class Section:
    """One table of a study.

    Parameters
    ----------
    name
        A word for the command line and for the table's file.
    title, caption
        Its heading on the page, and the text below that.
    measure
        Yields the rows of one seed in one condition. It may also yield a figure, and the first is shown.
    seeds, conditions
        Every seed is measured in every condition.
    axes
        The labels of the plot of the labelled rows: for their values, and for ``x`` if they have one.
    example
        Write the report of the first seed's first run, and link to it.
    """

    name: str
    title: str
    measure: Callable[[Trials], Iterable[Row | Figure]]
    seeds: Sequence[int] = HELD_OUT
    conditions: Sequence[Condition] = (Condition(),)
    caption: str = ""
    axes: tuple[str, ...] = ()
    example: bool = False


@dataclass(frozen=True)
class Study:
    """Sections that belong on one page. ``name`` begins the name of each table's file."""

    name: str
    title: str
    introduction: str
    sections: Sequence[Section]
