"""The parts of a session: named epochs, task and rest, sleep states, and the lab's own events."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel._util.errors import NeuromodelError, suggest
from neuromodel._util.spans import always, difference, intersection, never, total, union, within
from neuromodel._util.tables import Header, Table
from neuromodel.io.readers.description import every_key_used
from neuromodel.io.readers.matlab import read_mat
from neuromodel.io.readers.raw import reading
from neuromodel.settings.description import Epochs

# The usual headings of each column, in order of preference.
START = ("start", "start_time", "starts", "t_start", "tstart", "onset", "begin")
STOP = ("stop", "stop_time", "end", "end_time", "stops", "ends", "t_stop", "t_end", "tend", "offset")
CENTRE = (
    "centre",
    "center",
    "centre_time",
    "center_time",
    "peak_time",
    "time",
    "times",
    "timestamp",
    "peak",
    "t",
)
LABEL = ("name", "label", "state", "stage", "sleep_state", "epoch")
STATES = {"wake": "wake|awake|waking|w", "nrem": "nrem|nonrem|sws|slowwavesleep|n|nr", "rem": "rem|ps|r"}
RESTFUL = (
    r"(.*[^a-z])?(pre|post)?(rest|sleep)(ing|box|epoch)?([^a-z].*)?|(pre|post)[ _-]?(epoch|task)?[ _-]?\d*"
)
"""Matches the name of an epoch that is taken for rest, unless the description says otherwise."""
MOST_EPOCHS = 50
LEAST_TASK = 10.0
"""Seconds."""


@dataclass(frozen=True, eq=False)
class Labelled:
    """Intervals as a file lists them, each with a label."""

    spans: Floats = field(default_factory=never)
    labels: Sequence[str] = ()

    def grouped(self) -> dict[str, Floats]:
        sound, labels = self.spans[:, 0] < self.spans[:, 1], np.array(self.labels, str)
        return in_order({name: self.spans[sound & (labels == name)] for name in dict.fromkeys(self.labels)})

    def apart(self) -> dict[str, Floats]:
        """A label that recurs is numbered, as in "sleep 1" and "sleep 2", unless the rows are many."""
        if len(self.labels) > MOST_EPOCHS // 2:
            return self.grouped()
        counts, seen, labels = Counter(self.labels), Counter[str](), list(self.labels)
        for row in np.argsort(self.spans[:, 0], kind="stable"):
            seen[label := labels[row]] += 1
            labels[row] = f"{label} {seen[label]}" if counts[label] > 1 else label
        return Labelled(self.spans, labels).grouped()


@dataclass(frozen=True, eq=False)
class Protocol:
    """What happened when."""

    named: Mapping[str, Floats]
    task: Floats
    rest: Floats
    baseline: str | None
    states: Mapping[str, Floats]
    events: Floats | None


def protocol_of(section: Epochs, observed: Floats, tracked: Floats, notes: list[str]) -> Protocol:
    """With the task, rest, baseline and names worked out from one another where they are not given.

    Any files that the section named have been replaced by their intervals.
    """
    with every_key_used(section, "epochs", "on events that have a start and a stop") as epochs:
        named, states, listed = epochs.named, epochs.states, epochs.events
        if isinstance(named, str) or isinstance(states, str) or isinstance(listed, str):
            raise NeuromodelError("'epochs' names a file. Here, give the pairs of start and stop.")
        events = None if listed is None else np.array(listed if np.size(listed) else never(), float)
        if events is not None and events.ndim == 1:
            events = _centred(events, epochs.event_duration)
            notes.append(f"Each event is the {1000 * epochs.event_duration:g} ms around the time given.")
        ordered, usable = in_order(named), intersection(observed, tracked)
        task, rest = _task_and_rest(epochs, ordered, usable, notes)
        baseline = epochs.baseline
    # Unless the task is given, it is what the rests leave, apart from the moments between two epochs.
    main = task if section.task else _lasting(difference(observed.ravel()[[0, -1]], rest))
    if not ordered and (len(rest) or section.task):
        ordered = _around(main, rest)
    if baseline is not None and baseline not in ordered:
        raise NeuromodelError(f"'epochs.baseline' names no epoch '{baseline}'. {suggest(baseline, ordered)}")
    scored = _states(states)
    if others := [name for name in scored if name not in STATES]:
        notes.append(f"These states count as neither wake, NREM nor REM: {', '.join(others)}.")
    _check_clock({"rest": rest, "states": np.vstack([never(), *scored.values()])}, observed)
    if empty := [name for name, spans in ordered.items() if not len(intersection(spans, observed))]:
        notes.append(f"No spikes were recorded in these epochs: {', '.join(empty)}.")
    still = np.vstack([rest, *(scored.get(name, never()) for name in ("nrem", "rem"))])
    return Protocol(
        ordered,
        intersection(task, usable),
        intersection(still, observed),
        baseline or _baseline(ordered, main, rest),
        scored,
        None if events is None else _observed_events(events, observed, notes),
    )


def in_order(named: Mapping[str, Any]) -> dict[str, Floats]:
    spans = [(name, union(own)) for name, own in named.items()]
    return dict(sorted((item for item in spans if len(item[1])), key=lambda item: item[1][0, 0]))


def simulated_epochs(labelled: Labelled) -> dict[str, Floats]:
    """A run's epochs as an observer would name them: a replay is part of the sleep or rest around it."""
    labels, quiet = list(labelled.labels), "rest"
    moving = labelled.spans[np.isin(labels, ["explore", "probe"])]
    for row, label in enumerate(labels):
        quiet = quiet if label == "replay" else "sleep" if label == "sleep" else "rest"
        if label in ("rest", "sleep", "replay"):
            labels[row] = "pre" if labelled.spans[row, 0] < moving[:, 0].min(initial=np.inf) else quiet
    return Labelled(labelled.spans, labels).grouped()


def state_name(label: str) -> str:
    """One of ``STATES`` if the label is a usual spelling of it, and otherwise the label in lower case."""
    word = re.sub(r"(state|sleep)s?$", "", re.sub(r"[\W_]", "", label.lower()).replace("slowwave", "sws"))
    known = [name for name, spellings in STATES.items() if re.fullmatch(spellings, word)]
    return known[0] if known else label.lower().removesuffix("state").strip(" _")


def read_labelled(path: Path) -> Labelled:
    """A table with a start, a stop and a name in each row."""
    header = Header.find(path, START, (*STOP, "duration"), LABEL)
    table = Table(header, [label := str(header.first(LABEL))])
    return Labelled(_intervals(table, "row"), table.text(label).tolist())


def read_buzcode_states(path: Path) -> Labelled:
    """The intervals in ``SleepState.ints``, which has a field such as ``NREMstate`` for each state."""
    with reading(path, "buzcode's sleep states"):
        if "ints" not in (scored := read_mat(path, ["SleepState"]).get("SleepState") or {}):
            raise NeuromodelError(f"{path} has no 'SleepState.ints'. Give a table of start, stop and state.")
        spans = {name: np.asarray(own, float).reshape(-1, 2) for name, own in scored["ints"].items()}
    return Labelled(np.vstack(list(spans.values())), [name for name in spans for _ in spans[name]])


def read_events(path: Path) -> Floats:
    """Intervals or, if the table has no start and stop, one time for each event."""
    table = Table(header := Header.find(path, (*START, *CENTRE)))
    if header.first(START):
        events = _intervals(table, "event")
    else:
        events = table.numbers(str(header.first(CENTRE)), "s")
        if np.isnan(events).any():
            raise NeuromodelError(f"{path}: event {np.isnan(events).argmax() + 1} has no time.")
    if not len(events):
        raise NeuromodelError(f"{path} lists no event. Leave out 'epochs.events' to search for bursts.")
    return events


def _observed_events(events: Floats, observed: Floats, notes: list[str]) -> Floats:
    events = np.unique(events, axis=0)
    seen = within(events.mean(axis=1), observed)
    if len(events) and not seen.any():
        raise NeuromodelError(
            f"No event starts among the spikes, which run from {observed[0, 0]:g} to {observed[-1, 1]:g} s. "
            "Give 'epochs.events' in seconds on that clock."
        )
    if not seen.all():
        notes.append(f"Dropped {(~seen).sum():,} events at times when no spikes were recorded.")
    return events[seen]


def _intervals(table: Table, what: str) -> Floats:
    header = table.header
    starts = table.numbers(str(header.first(START)), "s")
    if not (end := header.first((*STOP, "duration"))):
        raise NeuromodelError(f"{table.path} has starts, but no column 'stop' or 'duration'. Add one.")
    spans = np.column_stack([starts, table.numbers(end, "s") + (starts if end == "duration" else 0)])
    if (bad := ~(np.isfinite(spans).all(axis=1) & (spans[:, 0] < spans[:, 1]))).any():
        raise NeuromodelError(
            f"{table.path}: {what} {bad.argmax() + 1} is {spans[bad][0].tolist()}. "
            "Give a start and a later stop."
        )
    return spans


def _centred(centres: Floats, duration: float) -> Floats:
    """Events that would overlap meet halfway, so that no spike counts twice."""
    centres = np.unique(centres)
    halfway = np.concatenate([[-np.inf], (centres[1:] + centres[:-1]) / 2, [np.inf]])
    starts, stops = centres - duration / 2, centres + duration / 2
    return np.column_stack([np.maximum(starts, halfway[:-1]), np.minimum(stops, halfway[1:])])


def _chosen(given: Sequence[Any], named: Mapping[str, Floats], key: str) -> Floats:
    for name in given:
        if isinstance(name, str) and name not in named:
            hint = suggest(name, named) if named else "Give the epochs in 'epochs.named'."
            raise NeuromodelError(f"'epochs.{key}' names no epoch '{name}'. {hint}")
    return union(np.vstack([never(), *(named[item] if isinstance(item, str) else item for item in given)]))


def _around(task: Floats, rest: Floats) -> dict[str, Floats]:
    """Names for the task and for the rests before, between and after its parts."""
    if not len(task):
        return {}
    rest, first, last = difference(rest, task), task[0, 0], task[-1, 1]
    parts = {"pre": [-np.inf, first], "between": [first, last], "post": [last, np.inf]}
    return in_order({"task": task} | {name: intersection(rest, span) for name, span in parts.items()})


def _task_and_rest(
    epochs: Epochs, named: Mapping[str, Floats], usable: Floats, notes: list[str]
) -> tuple[Floats, Floats]:
    if len(named) > MOST_EPOCHS:
        raise NeuromodelError(f"There are {len(named)} named epochs; the limit is {MOST_EPOCHS}.")
    task, rest = _chosen(epochs.task, named, "task"), _chosen(epochs.rest, named, "rest")
    if not len(rest):
        restful = [name for name in named if re.fullmatch(RESTFUL, name, re.I) or name == epochs.baseline]
        restful = [name for name in restful if not len(intersection(named[name], task))]
        if restful and total(difference(usable, guess := _chosen(restful, named, "rest"))) >= LEAST_TASK:
            notes.append(
                f"These epochs count as rest: {', '.join(restful)}. 'epochs.rest' can say otherwise."
            )
            rest = guess
    if not len(task):
        task = difference(always(), rest if named else never())
    return task, rest


def _lasting(spans: Floats) -> Floats:
    return spans[spans[:, 1] - spans[:, 0] >= LEAST_TASK]


def _baseline(named: Mapping[str, Floats], task: Floats, rest: Floats) -> str | None:
    """The last epoch of rest that is over before the task begins."""
    others = [spans for spans in named.values() if total(intersection(spans, rest)) < total(spans) / 2]
    begin = (intersection(task, np.vstack(others)) if others else task).min(initial=np.inf)
    before = [name for name, spans in named.items() if spans[-1, 1] <= begin + 1 < np.inf]
    return next((name for name in before[::-1] if len(intersection(named[name], rest))), None)


def _check_clock(given: Mapping[str, Floats], observed: Floats) -> None:
    for key, spans in given.items():
        if len(spans) and not len(intersection(spans, observed)):
            raise NeuromodelError(
                f"No spikes were recorded in 'epochs.{key}'. They run from {observed[0, 0]:g} to "
                f"{observed[-1, 1]:g} s; give the epochs in seconds on that clock."
            )


def _states(given: Mapping[str, Any]) -> dict[str, Floats]:
    states: dict[str, Floats] = {}
    for label, spans in given.items():
        name = state_name(label)
        states[name] = union(np.vstack([states.get(name, never()), union(spans)]))
    main = [states[name] for name in STATES if name in states]
    if states and not main:
        raise NeuromodelError(f"The sleep states are {list(states)}. Name them wake, nrem and rem.")
    if main and sum(map(total, main)) > 1.02 * total(union(np.vstack(main))):
        raise NeuromodelError("The states wake, nrem and rem overlap. Give each time one state.")
    return states
