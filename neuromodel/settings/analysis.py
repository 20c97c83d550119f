"""The description of a lab's recording, and the settings of its analysis. Seconds and metres."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from neuromodel.settings.base import Section
from neuromodel.settings.world import Point


def _ascending(span: tuple[float, float]) -> tuple[float, float]:
    if span[0] >= span[1]:
        raise ValueError(f"{list(span)} must start before it stops")
    return span


Span = Annotated[tuple[float, float], AfterValidator(_ascending)]
TrackName = Annotated[str, Field(pattern=r"^\w[\w -]{0,40}$")]
Positive = Annotated[float, Field(gt=0)]
Names = Annotated[
    tuple[str, ...], BeforeValidator(lambda v: [str(name) for name in (v if isinstance(v, list) else [v])])
]


class Analysis(Section):
    """How replay is looked for."""

    bin_size: float = Field(0.025, ge=0.01, le=0.2)
    """Side of a rate map's bins, m. It grows if the arena would have over 100 bins a side."""
    smoothing: float = Field(0.04, ge=0, le=0.3)
    """SD of the Gaussian that smooths spike counts and occupancy, m (Bakermans et al. 2025)."""
    running_speed: float = Field(0.05, ge=0, le=1)
    """Faster than this, the animal is running, m/s (Bakermans et al. 2025)."""
    still_speed: float = Field(0.05, gt=0, le=1)
    """Slower than this, a burst can be a candidate, m/s."""
    least_peak: float = Field(1.0, ge=0, le=100)
    """A cell is included if its rate map peaks above this, Hz (Bakermans et al. 2025),"""
    most_rate: float = Field(10.0, gt=0, le=1000)
    """its mean running rate is below this, Hz, which leaves out interneurons,"""
    least_information: float = Field(0.3, ge=0, le=10)
    """and it carries at least this much spatial information, bits a spike."""
    most_cells: int = Field(500, ge=5, le=5000)
    """Of more included cells than this, a random sample is used."""
    burst_threshold: float = Field(3.0, ge=1, le=10)
    """SDs above its mean that the population rate must reach."""
    shortest: float = Field(0.05, ge=0.04, le=2)
    """Least duration of a burst, s."""
    longest: float = Field(0.5, ge=0.05, le=2)
    """Greatest duration of a burst, s."""
    least_cells: int = Field(5, ge=3, le=1000)
    """Cells that must fire in a candidate."""
    shuffles: int = Field(1000, ge=100, le=100_000)
    """Shuffles for each null."""
    surrogates: int = Field(1000, ge=20, le=100_000)
    """Bursts without replay, of each of two kinds, on which false positives are counted."""
    alpha: float = Field(0.05, ge=0.01, le=0.2)
    """A replay beats both nulls at this level,"""
    least_spread: float = Field(0.05, ge=0, le=10)
    """and its fitted path has at least this SD, m. That is a straight path of 17 cm."""
    largest_jump: float = Field(0.2, gt=0, le=10)
    """A trajectory never jumps farther than this between windows, m,"""
    least_steps: int = Field(10, ge=1, le=400)
    """takes at least this many steps,"""
    least_distance: float = Field(0.4, ge=0, le=10)
    """and ends at least this far from its start, m (after Pfeiffer & Foster 2013)."""
    goal_radius: float = Field(0.1, gt=0, le=2)
    """Within this distance the animal is at a goal or door, m (Bakermans et al. 2025)."""
    model_time: float = Field(600.0, ge=20, le=7200)
    """Most of the animal's path on which the circuit is run, s."""
    room: int | None = Field(None, ge=0)
    """Of a run with several rooms, the one to analyse."""
    seed: int = Field(0, ge=0, lt=2**63)
    """Fixes shuffles, samples and the circuit."""

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.shortest > self.longest:
            raise ValueError(f"'shortest' ({self.shortest}) must not exceed 'longest' ({self.longest})")
        return self


class Source(Section):
    rate: Positive | None = None
    """Ticks or frames a second, where the file's times are not seconds."""
    offset: float = 0.0
    """Added to every time, to put spikes and position on one clock, s."""

    @field_validator("format", mode="before", check_fields=False)
    @classmethod
    def _any_case(cls, name: object) -> object:
        return name.lower() if isinstance(name, str) else name


class SpikeSource(Source):
    file: Names = Field(min_length=1)
    """A file, a Phy folder, or patterns such as "*.t"."""
    format: Literal["nwb", "table", "npz", "mat", "phy", "neurosuite", "mclust"] | None = None
    """By default, the one that the file's ending stands for."""
    times: str | None = None
    """The column or variable with spike times. Dots reach into MATLAB structs and cells."""
    units: str | None = None
    """The column or variable with each spike's unit. Leave it out if each unit has its own array."""
    groups: Names = ("good",)
    """Phy: the cluster labels to keep."""
    grid: Names = ()
    """Labels of the units that are grid cells."""
    vector: Names = ()
    """Labels of the units that are object-vector cells."""


class PositionSource(Source):
    file: str
    format: Literal["nwb", "table", "npz", "mat", "whl", "neuralynx", "trodes", "deeplabcut"] | None = None
    """By default, the one that the file's ending stands for."""
    units_per_metre: Positive | tuple[Positive, Positive] | None = None
    """Pixels or other units in a metre: one number, or one for x and one for y."""
    time: str = "time"
    """The column or variable with times."""
    x: str = "x"
    y: str = "y"
    xy: str | None = None
    """A variable that holds x and y as its two columns."""
    series: str | None = None
    """NWB: the spatial series. DeepLabCut: the body part. Needed if there are several."""
    least_likelihood: float = Field(0.9, ge=0, le=1)
    """DeepLabCut: less likely frames are lost."""


class Epochs(Section):
    task: tuple[Span, ...] = ()
    """When running goes into rate maps. By default, always."""
    rest: tuple[Span, ...] = ()
    """When the animal counts as still even if it is not tracked."""
    events: str | tuple[Span, ...] | None = None
    """The lab's own candidate events, or a table of them with the columns start and stop."""


class Move(Section):
    """A landmark or goal that was moved."""

    old: Point
    new: Point
    time: float
    """Rate maps before this time are compared with those after it."""


class Doors(Section):
    """Doors that were locked or opened at the start of ``during``."""

    positions: tuple[Point, ...] = Field(min_length=1)
    before: Span
    during: Span
    after: Span


class Layout(Section):
    bounds: tuple[Point, Point] | None = None
    """Lower and upper corner of the part where running goes into rate maps. By default, all of it."""
    goals: tuple[Point, ...] = ()
    walls: tuple[tuple[Point, Point], ...] = ()
    tracks: dict[TrackName, Annotated[tuple[Point, ...], Field(min_length=2)]] = Field({}, max_length=20)
    """Named routes, each a line of points, along which to decode as well."""
    move: Move | None = None
    doors: Doors | None = None


class Context(Section):
    """All that a description says besides its files."""

    name: str = Field("recording", max_length=200)
    credit: str = Field("", max_length=2000)
    """Who recorded it. Reports repeat this."""
    epochs: Epochs = Epochs()
    world: Layout = Layout()
    analysis: Analysis = Analysis()


class Description(Context):
    spikes: SpikeSource
    position: PositionSource
