"""The description of a lab's recording: its files, epochs and apparatus. Seconds and metres."""

from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from neuromodel.settings.analysis import Analysis
from neuromodel.settings.base import Section, one_of
from neuromodel.settings.world import Point


def _ascending(span: tuple[float, float]) -> tuple[float, float]:
    if span[0] >= span[1]:
        raise ValueError(f"{list(span)} must start before it stops")
    return span


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _pairs(value: Any) -> Any:
    """One interval needs no outer brackets."""
    lone = isinstance(value, list | tuple) and value and all(isinstance(v, int | float) for v in value)
    return [value] if lone else value


Span = Annotated[tuple[float, float], AfterValidator(_ascending)]
Spans = Annotated[tuple[Span, ...], BeforeValidator(_pairs)]
Name = Annotated[str, Field(pattern=r"^\w[\w -]{0,40}$")]
Label = Annotated[str, BeforeValidator(lambda v: str(v) if isinstance(v, int) else v), Field(max_length=200)]
Positive = Annotated[float, Field(gt=0)]
Scale = Annotated[Positive | tuple[Positive, Positive], one_of("a positive number, or a pair of them")]
Names = Annotated[tuple[str, ...], BeforeValidator(lambda value: [str(name) for name in _listed(value)])]


class Source(Section):
    rate: Positive | None = None
    """Ticks or frames a second, where the file's times are not seconds."""
    offset: float = 0.0
    """Added to every time, to put all files on one clock, s."""

    @field_validator("format", mode="before", check_fields=False)
    @classmethod
    def _any_case(cls, name: object) -> object:
        return name.lower() if isinstance(name, str) else name


class Units(Section):
    """What is known of the units, wherever their spikes come from."""

    grid: Names = ()
    """Labels of the units that are grid cells."""
    vector: Names = ()
    """Labels of the units that are object-vector cells."""
    interneuron: Names = ()
    """Labels of the units that are known to be interneurons."""
    observed: Annotated[Spans, Field(min_length=1)] | None = None
    """When spikes were recorded. By default it follows from the file, less any gaps that are found."""
    valid: dict[Label, Annotated[Spans, Field(min_length=1)]] = Field({})
    """By label, when each unit was held, if that is not all the time."""


class SpikeSource(Source, Units):
    file: Names = Field(min_length=1)
    """A file, a Phy folder, or patterns such as "*.t"."""
    format: Literal["nwb", "table", "npz", "mat", "phy", "neurosuite", "mclust"] | None = None
    """By default, the one that the file's ending stands for."""
    times: str | None = None
    """The column or variable with spike times. Dots reach into MATLAB structs and cells."""
    units: str | Annotated[tuple[str, ...], Field(min_length=1)] | None = None
    """The column or variable with each spike's unit, or several that together make its label."""
    table: str | None = None
    """NWB: the table of units, if there are several."""
    quality: str | None = None
    """NWB and tables: the column that labels units as good or noise."""
    groups: Annotated[Names, Field(min_length=1)] | None = None
    """The labels of the units to keep. By default "good", where a file has such labels."""


class PositionSource(Source):
    file: str
    format: Literal["nwb", "table", "npz", "mat", "whl", "neuralynx", "trodes", "deeplabcut"] | None = None
    """By default, the one that the file's ending stands for."""
    units_per_metre: Scale | None = None
    """Pixels or other units in a metre: one number, or one for x and one for y."""
    time: str | None = None
    """The column or variable with times, or a file with one time for each frame."""
    x: str | None = None
    y: str | None = None
    xy: str | None = None
    """A variable that holds the coordinates as its columns."""
    columns: tuple[Annotated[int, Field(ge=1)], Annotated[int, Field(ge=1)]] | None = None
    """Of ``xy`` or an NWB series, the two columns that span the floor, counted from 1."""
    linear: bool = False
    """Whether x alone is the position, as a distance along a track."""
    series: Names = ()
    """NWB: the spatial series, or several to be joined. DeepLabCut: the body part."""
    individual: Label | None = None
    """The animal, in a file that tracks several."""
    least_likelihood: float = Field(0.9, ge=0, le=1)
    """DeepLabCut: less likely frames are lost."""


class Sampling(Section):
    """How to take an LFP's samples, wherever they come from."""

    rate: Annotated[float, Field(ge=50, le=1e6)] | None = None
    """Samples a second, where the file does not say."""
    offset: float = 0.0
    """Added to every time, s. In a file with no clock, it is the time of the first sample."""
    channels: Annotated[tuple[Annotated[int, Field(ge=0)], ...], BeforeValidator(_listed)] = ()
    """The channels to read, counted from 0. By default all, if they are few."""


class LfpSource(Sampling, Source):
    file: Names = Field(min_length=1)
    """A file, or several that hold channels of one recording."""
    format: Literal["nwb", "binary", "ncs", "npy", "mat"] | None = None
    """By default, the one that the file's ending stands for."""
    series: str | None = None
    """NWB: the electrical series. MAT: the variable."""
    channel_count: int | None = Field(None, ge=1, le=100_000)
    """Flat binary: the number of channels in the file, if no NeuroSuite XML file gives it."""


Chosen = Annotated[
    Spans | Annotated[tuple[str, ...], BeforeValidator(_listed)],
    one_of("a list of [start, stop] pairs that each start before it stops, or of names of epochs"),
]
Named = Annotated[
    str | dict[Name, Spans],
    one_of("a file, or plain names with [start, stop] pairs that each start before it stops"),
]


class Epochs(Section):
    named: Named = Field({})
    """Parts of the session by name, or a table of them with the columns start, stop and name."""
    task: Chosen = ()
    """When running goes into rate maps, as intervals or names of epochs. By default, all but rest epochs."""
    rest: Chosen = ()
    """When the animal counts as still even if it is not tracked, as intervals or names of epochs."""
    baseline: str | None = None
    """The epoch with which the others are compared. By default, the last rest before the task."""
    states: Named = Field({})
    """Sleep states by name, or a table, MAT or NWB file of them."""
    events: (
        Annotated[
            str | tuple[Span, ...] | Annotated[tuple[float, ...], Field(min_length=3)],
            one_of(
                "a file, a list of [start, stop] pairs that each start before it stops, or of 3 or more times"
            ),
        ]
        | None
    ) = None
    """The lab's own candidate events, as intervals or as centres, or a table of them."""
    event_duration: float = Field(0.2, ge=0.04, le=2)
    """The length of an event of which only the centre is given, s."""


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


class Graph(Section):
    """A maze as points joined by straight stretches of track. It may branch and loop."""

    nodes: dict[Name, Point] = Field(max_length=500)
    edges: tuple[Annotated[Names, Field(min_length=2)], ...] = Field(min_length=1)
    """Each is two nodes, or a chain of more."""

    @property
    def pairs(self) -> tuple[tuple[str, str], ...]:
        return tuple(pair for chain in self.edges for pair in pairwise(chain))

    @model_validator(mode="after")
    def _joined(self) -> Self:
        used = {name for chain in self.edges for name in chain}
        for name in sorted(used - set(self.nodes)):
            raise ValueError(f"an edge ends at '{name}', which is not among the nodes")
        for name in sorted(set(self.nodes) - used):
            raise ValueError(f"no edge reaches the node '{name}'")
        seen = set()
        for first, second in self.pairs:
            if self.nodes[first] == self.nodes[second]:
                raise ValueError(f"the edge from '{first}' to '{second}' has no length")
            if (edge := frozenset((first, second))) in seen:
                raise ValueError(f"the edge from '{first}' to '{second}' is given twice")
            seen.add(edge)
        return self


class Apparatus(Section):
    bounds: tuple[Point, Point] | None = None
    """Lower and upper corner of the part where running goes into rate maps. By default, all of it."""
    goals: tuple[Point, ...] = ()
    walls: tuple[tuple[Point, Point], ...] = ()
    graph: Graph | None = None
    tracks: dict[Name, Annotated[tuple[Point, ...], Field(min_length=2)]] = Field({}, max_length=20)
    """Named routes, each a line of points."""
    move: Move | None = None
    doors: Doors | None = None


class Context(Section):
    """All that a description says besides its files."""

    name: Label = "recording"
    animal: Label = ""
    """Sessions with the same animal count once in statistics."""
    credit: str = Field("", max_length=2000)
    """Who recorded it. Reports repeat this."""
    epochs: Epochs = Epochs()
    world: Apparatus = Apparatus()
    analysis: Analysis = Analysis()


class Description(Context):
    spikes: SpikeSource
    position: PositionSource
    lfp: LfpSource | None = None
    """By default, the one in the spikes' NWB file. With false there is none."""

    @field_validator("lfp", mode="before")
    @classmethod
    def _none(cls, value: object) -> object:
        return None if value is False else value


class InMemory(Context, Units):
    """What describes arrays, which need no files."""

    units_per_metre: Scale


class Session(Section):
    """One of several sessions. Its other keys are a description's, and replace those that all share."""

    model_config = ConfigDict(extra="allow")

    source: str | None = None
    """A description, an NWB file, a folder of CSV files or a run."""
    folder: str | None = None
    """Where its files are, if it has no ``source``."""

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if self.source and self.folder:
            raise ValueError("give 'source' or 'folder', but not both")
        return self


class Study(Section):
    name: Label
    sessions: tuple[Session, ...] = Field(min_length=1, max_length=1000)
