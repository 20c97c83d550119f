"""A sweep's TOML file."""

import re
from collections.abc import Iterator, Mapping
from math import ceil
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, ValidationError, field_validator, model_validator

from neuromodel._util.errors import NeuromodelError, suggest
from neuromodel.settings.base import Section
from neuromodel.settings.loading import PRESETS, explained, located, read_toml
from neuromodel.settings.reference import setting_names

MAX_RUNS = 100_000
OPTIONS = {
    "memory": "--mem[= ]",
    "walltime": "-t|--time[= ]",
    "partition": "-p|--partition",
    "account": "-A|--account",
}
"""The options of sbatch that a key of [slurm] stands for."""
EXAMPLE = 'A sweep begins: experiment = "shortcut", then seeds = 10, then [grid] and replay.count = [1, 10].'


def _word(pattern: str, default: str | None = None) -> Any:
    """Text that goes into a job script, and so may hold nothing that a shell would act on."""
    return Field(default, pattern=f"^(?:{pattern})$")


class Slurm(Section):
    """One job for each worker, with one core."""

    jobs: int = Field(10, ge=1, le=10_000)
    memory: str = _word(r"\d+(\.\d+)? ?(?i:[MGT]i?B?)", "2G")
    walltime: str = _word(r"(\d+-)?\d+:\d\d:\d\d", "04:00:00")
    partition: str | None = _word(r"\w[\w.,-]*")
    account: str | None = _word(r"\w[\w.@-]*")
    interface: str | None = _word(r"\w[\w.:-]*")
    """The network that joins the nodes, such as "ib0"."""
    host: str | None = _word(r"\w[\w.-]*")
    """The address at which nodes reach this machine. By default, its host name."""
    directives: tuple[Annotated[str, Field(pattern=r"^-[^\r\n]+$")], ...] = ()
    """Further lines after #SBATCH, such as "--qos=long"."""
    setup: tuple[str, ...] = ()
    """Shell commands that a job runs first, such as "module load gcc"."""

    @property
    def megabytes(self) -> int:
        """As SLURM counts them: its G is 1,024 of its M, however it is spelt."""
        number, unit = re.findall(r"[\d.]+|[MGT]", self.memory.upper())
        return ceil(float(number) * 1024 ** "MGT".index(unit))

    @property
    def seconds(self) -> int:
        """The time limit. To SLURM, 0 means none."""
        fields = reversed(re.split("[-:]", self.walltime))
        return sum(int(field) * unit for field, unit in zip(fields, (1, 60, 3600, 86_400), strict=False))

    @model_validator(mode="after")
    def _none_overridden(self) -> Self:
        """A later line of a job script wins, so a directive could undo a key."""
        for key, options in OPTIONS.items():
            repeated = [line for line in self.directives if re.search(rf"(^|\s)({options})", line)]
            if repeated and getattr(self, key):
                raise ValueError(f"the directive '{repeated[0]}' would override '{key}'. Set only '{key}'")
        if not self.megabytes:
            raise ValueError("'memory' is 0. Give what one run needs, such as \"2G\"")
        return self


class Sweep(Section):
    experiment: str = Field(min_length=1)
    seeds: tuple[Annotated[int, Field(ge=0, lt=2**63, strict=True)], ...] = Field(min_length=1)
    name: str = Field("sweep", max_length=200)
    settings: dict[str, Any] = Field(default_factory=dict)
    """Changes that all runs share, by dotted key."""
    grid: dict[str, list[Any]] = Field(default_factory=dict)
    """The values of each setting that varies. Every combination is run with every seed."""
    nwb: bool = False
    """Write each run as NWB too."""
    slurm: Slurm | None = None

    @field_validator("seeds", mode="before")
    @classmethod
    def _spelt_out(cls, seeds: Any) -> Any:
        if isinstance(seeds, list | tuple | range):
            return seeds
        if re.fullmatch(r"-?\d{1,19}", str(seeds)):
            first, last = 0, int(seeds) - 1
        elif match := re.fullmatch(r"\s*(\d{1,18})\s*(?:-|–|\.\.|to)\s*(\d{1,18})\s*", str(seeds)):
            first, last = map(int, match.groups())
        else:
            raise ValueError(
                f'{seeds!r} is unclear. Give a count (10), a list ([3, 4]) or a range ("100-109")'
            )
        if not 0 < (count := last - first + 1) <= MAX_RUNS:
            raise ValueError(f"{seeds!r} makes {max(count, 0):,} seeds. Give from 1 to {MAX_RUNS:,}")
        return range(first, last + 1)

    @field_validator("settings", "grid", mode="before")
    @classmethod
    def _by_dotted_key(cls, table: Any) -> Any:
        if not isinstance(table, Mapping):
            return table
        pairs = list(_flattened(table))
        for key in (keys := [key for key, _ in pairs]):
            if key in ("seed", "seeds", "experiment"):
                raise ValueError(
                    f"'{key}' does not go here. Set 'experiment' and 'seeds' above every [table]"
                )
            if keys.count(key) > 1:
                raise ValueError(f"'{key}' is set twice. Keep one")
        return dict(pairs)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        runs = len(self.seeds)
        if len(set(self.seeds)) < runs:
            raise ValueError("'seeds' lists a seed twice. Keep one")
        for key, values in self.grid.items():
            runs *= len(values)
            if not values:
                raise ValueError(f"'grid.{key}' has no values. Add some, or remove it")
            if key in self.settings:
                raise ValueError(f"'{key}' is under both [settings] and [grid]. Keep one")
        if runs > MAX_RUNS:
            raise ValueError(f"This sweep has {runs:,} runs; the limit is {MAX_RUNS:,}. Split it")
        return self


def load_sweep(
    source: str | Path | Mapping[str, Any],
    seeds: Any = None,
    settings: Mapping[str, Any] | None = None,
    nwb: bool = False,
) -> Sweep:
    """From a mapping, anything that is an experiment, or a sweep file beside which its files are looked for.

    The other arguments replace what it says.
    """
    table, folder = _read(source, seeded=seeds is not None)
    sweep = _validated(table | ({} if seeds is None else {"seeds": seeds}))
    preset = sweep.experiment.lower() in PRESETS
    shared = {key: located(key, value, folder) for key, value in sweep.settings.items()}
    changes = {
        "experiment": sweep.experiment if preset else str(folder / sweep.experiment),
        "settings": shared | dict(_flattened(settings or {})),
        "grid": {key: [located(key, v, folder) for v in values] for key, values in sweep.grid.items()},
        "nwb": nwb or sweep.nwb,
    }
    return _validated(dict(sweep) | changes)


def _read(source: str | Path | Mapping[str, Any], seeded: bool) -> tuple[dict[str, Any], Path]:
    if isinstance(source, Mapping):
        return dict(source), Path()
    path, preset = Path(source), isinstance(source, str) and source.lower() in PRESETS
    if not (preset or path.exists()):
        hint = "Check the name." if path.suffix else suggest(str(source), PRESETS)
        raise NeuromodelError(f"'{source}' is neither a file nor a preset. {hint}")
    table = {} if preset or path.suffix == ".h5" else read_toml(path, EXAMPLE)
    if table.keys() & Sweep.model_fields.keys() - {"name"}:
        return {"name": path.stem} | table, path.parent
    if not seeded:
        raise NeuromodelError(
            f"'{source}' is not a sweep. Give --seeds to run it as an experiment. {EXAMPLE}"
        )
    return {"name": path.stem, "experiment": source if preset else str(path.absolute())}, Path()


def _validated(table: dict[str, Any]) -> Sweep:
    try:
        return Sweep.model_validate(table)
    except ValidationError as error:
        known = [*Sweep.model_fields, *(f"slurm.{name}" for name in Slurm.model_fields)]
        known += [f"settings.{name}" for name in setting_names() if name not in ("seed", "name")]
        raise explained(error, known) from None


def _flattened(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}".strip().lower().replace("-", "_"), value
