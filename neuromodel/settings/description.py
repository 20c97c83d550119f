"""The description of a lab's recording. Seconds and metres."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, field_validator

from neuromodel.settings.analysis import Analysis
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
