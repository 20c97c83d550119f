"""What NWB files say of their units, positions, valid time and epochs."""

import numpy as np
import pytest

from neuromodel import NeuromodelError, read_recording

from .lab import PIXELS, SPIKES, TIMES, TRAINS, XY, assert_same, nwb_file, read, spatial

pynwb = pytest.importorskip("pynwb")
pytestmark = pytest.mark.filterwarnings("ignore:SpatialSeries")
FILE = {"file": "s.nwb"}


def intervals(name, spans, **columns):
    table = pynwb.epoch.TimeIntervals(name=name, description=name)
    for column in columns:
        table.add_column(column, column)
    for row, (start, stop) in enumerate(np.array(spans, float)):
        table.add_row(start_time=start, stop_time=stop, **{key: own[row] for key, own in columns.items()})
    return table


def with_position(*arguments, **options):
    with nwb_file(position=False) as file:
        file.add_acquisition(spatial(*arguments, **options))
    return "s.nwb"


def test_conversion_and_offset_are_applied():
    assert_same(read_recording(with_position(data=PIXELS - 10, conversion=0.01, offset=0.1, rate=25.0)))


def test_a_file_without_a_usable_position_is_refused():
    with nwb_file(position=False):
        pass
    with pytest.raises(NeuromodelError, match="has no position"):
        read_recording("s.nwb")
    with pytest.raises(NeuromodelError, match="unit is unknown"):
        read_recording(with_position(data=PIXELS, unit="pixels", rate=25.0))


@pytest.mark.parametrize(("marker", "offset"), [(-1, 0.0), (0, 0.3), (-1, -0.6), (255, 0.0)])
def test_lost_frames_are_lost_whatever_the_conversion(marker, offset):
    pixels = np.where((np.arange(500) % 100 > 84)[:, None], marker, PIXELS)
    recording = read_recording(with_position(data=pixels, conversion=1 / 120, offset=offset, rate=25.0))
    assert len(recording.tracking.times) == 425


@pytest.mark.parametrize("height", [0, 1, 2])
def test_the_floor_is_found_among_three_coordinates(height):
    assert_same(read_recording(with_position(data=np.insert(XY, height, 0.02 * np.sin(TIMES), axis=1))))


def test_three_wide_coordinates_are_a_question_that_a_key_answers():
    with_position(data=np.insert(XY, 1, 0.3 * np.sin(2 * TIMES), axis=1))
    with pytest.raises(NeuromodelError, match=r"position\.columns"):
        read_recording("s.nwb")
    assert_same(read(position=FILE | {"columns": [1, 3]}))


def test_series_of_one_name_are_told_apart_by_their_place():
    with nwb_file(position=False) as file:
        file.add_acquisition(pynwb.behavior.Position(spatial(data=3 * XY)))
        file.create_processing_module("behavior", "").add(pynwb.behavior.Position(spatial()))
    for position in (FILE, FILE | {"series": "Position/head"}):
        with pytest.raises(
            NeuromodelError, match="acquisition/Position/head, processing/behavior/Position/head"
        ):
            read(position=position)
    assert_same(read(position=FILE | {"series": "behavior/Position/head"}))


def test_series_that_follow_one_another_are_joined():
    with nwb_file(position=False) as file:
        for name, part in {"a": slice(200), "b": slice(200, None), "c": slice(100, 300)}.items():
            file.add_acquisition(spatial(name, XY[part], timestamps=TIMES[part]))
    assert_same(read(position=FILE | {"series": ["b", "a"]}))
    with pytest.raises(NeuromodelError, match="overlap in time"):
        read(position=FILE | {"series": ["a", "c"]})


@pytest.mark.parametrize("spans", [[[0.0, 20.0]], [[0.0, 20_000.0]]], ids=["seconds", "ticks"])
def test_units_may_lie_in_a_module_and_count_milliseconds(spans):
    with nwb_file(units=False) as file:
        units = pynwb.misc.Units(name="sorted")
        for train in TRAINS:
            units.add_unit(spike_times=1000 * train, obs_intervals=spans)
        file.create_processing_module("ecephys", "").add(units)
    assert_same(recording := read(spikes=FILE | {"rate": 1000}))
    assert recording.observed.tolist() == [[0, 20]]


@pytest.mark.parametrize(
    ("column", "verdicts", "keys", "labels"),
    [
        ("quality", ["good", "noise", "mua"], {}, ["0"]),
        ("quality", ["good", "noise", "mua"], {"groups": ["Good", "mua"]}, ["0", "2"]),
        ("KSLabel", ["mua", "good", "good"], {}, ["1", "2"]),
        ("verdict", ["single", "noise", "multi"], {}, ["0", "2"]),
        ("verdict", ["single", "multi", "multi"], {"groups": "multi"}, ["1", "2"]),
        ("stars", [5, 1, 4], {"quality": "stars", "groups": [4, 5]}, ["0", "2"]),
    ],
)
def test_verdicts_select_units(column, verdicts, keys, labels):
    with nwb_file() as file:
        file.add_unit_column(column, "", data=verdicts)
        file.add_unit_column("tetrode", "", data=[0, 1, 2])
    cells = read(spikes=FILE | keys).spikes.population.cells
    assert cells["label"].tolist() == cells["group"].tolist() == labels


def test_each_unit_has_its_own_observed_time():
    with nwb_file(units=False) as file:
        for train, spans in zip(TRAINS, [[[0, 8], [12, 20]], [[0, 8], [12, 20]], [[0, 5]]], strict=True):
            file.add_unit(spike_times=train, obs_intervals=np.array(spans, float))
    recording = read_recording("s.nwb")
    assert recording.observed.tolist() == [[0, 8], [12, 20]]
    np.testing.assert_allclose(recording.task, [[0, 8], [12, 19.96]])
    assert recording.spikes.observed_time([4, 14]).tolist() == [6, 6, 1]
    assert recording.spikes.select(np.array([2])).times.max() <= 5


@pytest.mark.parametrize(
    ("way", "observed", "tracked"),
    [("invalid", 2, 2), ("invalid position", 1, 2), ("time_support", 2, 2), ("position_time_support", 1, 2)],
)
def test_other_marks_of_valid_time_apply_to_what_they_name(way, observed, tracked):
    with nwb_file() as file:
        if way == "invalid":
            file.add_invalid_time_interval(8.0, 8.3)
        elif way == "invalid position":
            file.add_invalid_time_interval(8.0, 8.3, timeseries=[file.acquisition["head"]])
        else:
            file.add_time_intervals(intervals(way, [[0, 8], [8.3, 20]]))
    recording = read_recording("s.nwb")
    assert (len(recording.observed), len(recording.tracked), len(recording.task)) == (observed, tracked, 2)
    assert (len(recording.spikes.times) < len(SPIKES)) == (observed == 2)


def test_epochs_states_and_the_animal_come_with_the_spikes():
    with nwb_file() as file:
        file.subject = pynwb.file.Subject(subject_id="R7")
        for start, stop, tag in [(0.0, 4.0, "sleep"), (4.0, 16.0, "maze"), (16.0, 20.0, "sleep")]:
            file.add_epoch(start, stop, [tag])
        states = intervals("sleep_states", [[0, 3], [3, 4], [4, 20]], label=["SWS", "REM", "Awake"])
        file.create_processing_module("behavior", "").add(states)
    recording = read(spikes=FILE | {"offset": 1}, position=FILE | {"offset": 1})
    assert (recording.animal, recording.baseline) == ("R7", "sleep 1")
    assert list(recording.epochs) == ["sleep 1", "maze", "sleep 2"]
    assert recording.task.tolist() == recording.epochs["maze"].tolist() == [[5, 17]]
    assert {name: own.tolist() for name, own in recording.states.items()} == {
        "nrem": [[1, 4]],
        "rem": [[4, 5]],
        "wake": [[5, 21]],
    }
    bare = read(spikes=FILE, epochs={"named": {}, "states": {}})
    assert not bare.epochs
    assert not bare.states
    assert list(read(epochs={"states": "s.nwb"}).states) == ["nrem", "rem", "wake"]
