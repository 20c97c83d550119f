import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import neuromodel as nm
from neuromodel import plots
from neuromodel.plots.figures import figure_of

CALLS = {
    "raster": (lambda run, **given: plots.raster(run, "grid_0", stop=1, **given), 1),
    "rate_maps": (lambda run, **given: plots.rate_maps(run, "grid_0", **given), 6),
    "replay": (plots.replay, 5),
    "probes": (plots.probes, 1),
    "recall": (plots.recall, 1),
    "paths": (plots.paths, 1),
}


@pytest.fixture(scope="module")
def recording():
    """A rat that runs to and fro. Unit '$a^$' fires every 0.1 s while x < 0.2 m, and 'b' while x > 0.8 m."""
    times = np.arange(0, 120, 0.02)
    x = np.abs(times % 8 - 4) / 4
    trains = {"$a^$": times[::5][x[::5] < 0.2], "b": times[::5][x[::5] > 0.8], "c": times[::7]}
    return nm.from_arrays(trains, times, np.column_stack([x, 0.5 + 0.2 * np.sin(times)]), units_per_metre=1)


@pytest.mark.parametrize("name", CALLS)
def test_one_call_opens_a_figure_or_keeps_to_the_axes_given(shortcut_run, name):
    call, count = CALLS[name]
    drawn = call(shortcut_run.path)
    assert (isinstance(drawn, Axes), np.size(drawn)) == (count == 1, count)
    assert figure_of(drawn) is pyplot.gcf()

    other, slot = Figure().subplots(1, 2)
    box = slot.get_position().padded(1e-6)
    for axes in np.ravel(call(shortcut_run, ax=slot)):
        assert axes.has_data()
        assert box.count_contains(axes.get_position().get_points()) == 2
    assert not other.has_data()

    given = Figure().subplots(count, squeeze=False).ravel()
    assert list(np.ravel(call(shortcut_run, ax=given))) == list(given)
    assert len(pyplot.get_fignums()) == 1


def test_a_raster_has_a_tick_for_each_spike_in_its_cell_s_row(shortcut_run):
    spikes = shortcut_run.spikes("grid_1", 10, 11)
    (line,) = plots.raster(shortcut_run, "grid_1", start=10, stop=11, most_cells=1000).lines
    np.testing.assert_array_equal(line.get_xdata()[::3], spikes.times)
    np.testing.assert_allclose(line.get_ydata().reshape(-1, 3)[:, :2].mean(axis=1), spikes.rows, atol=1e-9)


def test_a_raster_takes_kinds_and_shades_what_is_too_dense(shortcut_run):
    axes = plots.raster(shortcut_run, ["grid", "goal_novelty"])
    assert [label.get_text() for label in axes.get_yticklabels()] == [
        *(f"grid {module}" for module in range(4)),
        "goal novelty",
    ]
    assert (len(axes.images), len(axes.lines)) == (4, 1)


def test_a_gap_is_drawn_apart_from_silence(recording):
    held = replace(recording.spikes, observed=np.array([[0.0, 40], [80, 120]]))
    (gap,) = plots.raster(replace(recording, spikes=held), start=1, stop=119).collections
    assert gap.get_paths()[0].get_extents().intervalx.tolist() == [40, 80]


def test_a_recording_s_maps_are_those_of_the_cells_named(recording):
    for axes, (low, high) in zip(
        plots.rate_maps(recording, cells=["b", "$a^$"]), [(0.8, 1), (0, 0.2)], strict=True
    ):
        rates = axes.images[0].get_array()
        assert low <= np.unravel_index(rates.argmax(), rates.shape)[1] / rates.shape[1] <= high


def test_probes_are_drawn_as_they_were_scored(shortcut_run):
    scores, axes = nm.score_probes(shortcut_run), plots.probes(shortcut_run)
    assert f"{scores.success.sum()} of 20" in axes.get_title()
    starts = [line.get_xydata()[0] for line in axes.lines if line.get_marker() == "o"]
    np.testing.assert_allclose(starts, [path[0] for path in scores.paths])


@pytest.mark.quick
def test_saved_text_stays_text_and_a_label_is_not_maths(recording, tmp_path):
    axes = plots.rate_maps(recording, cells=["$a^$"])
    svg = ElementTree.parse(plots.save(axes, tmp_path / "map.svg"))
    assert "$a^$" in [node.text for node in svg.iter("{http://www.w3.org/2000/svg}text")]
    pdf = plots.save(axes.figure, tmp_path / "map.PDF").read_bytes()
    assert b"/FontFile2" in pdf
    assert b"/Type3" not in pdf
    with pytest.raises(nm.NeuromodelError, match="already exists"):
        plots.save(axes, tmp_path / "map.svg")


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda run: plots.raster(run, "gird_0"), "Did you mean 'grid_0'"),
        (lambda run: plots.raster(run, []), "Name a population"),
        (lambda run: plots.raster(run, start=1e4), "Choose from 0 to"),
        (lambda run: plots.raster(run, most_cells=0), "at least 1"),
        (lambda run: plots.rate_maps(run, cells=[10**6]), "No cell '1000000'"),
        (lambda run: plots.rate_maps(run, cells=3), "must be a list"),
        (lambda run: plots.rate_maps(run, "grid"), "Choose one of: grid_0"),
        (lambda run: plots.rate_maps(run, time=1e4), "Choose from 0 to"),
        (lambda run: plots.rate_maps(run, "goal_novelty"), "fires enough"),
        (lambda run: plots.replay(run, 400), "replays, and so no number 400"),
        (lambda run: plots.replay(run, ax=Figure().subplots(2)), "Give one, or 5"),
        (lambda run: plots.save(Figure(), "figure.svgg"), "Did you mean 'svg'"),
    ],
)
def test_a_wrong_request_says_what_is_possible(shortcut_run, call, words):
    with pytest.raises(nm.NeuromodelError, match=re.escape(words)):
        call(shortcut_run)
    assert not pyplot.get_fignums()


def test_a_recording_has_no_simulated_replay(recording):
    with pytest.raises(nm.NeuromodelError, match=r"use 'plots\.event'"):
        plots.replay(recording)


def test_the_abstract_agent_has_paths_but_no_spikes(simulate):
    run = simulate("rooms", {"agent": "abstract"})
    assert np.size(plots.probes(run)) > 1
    assert plots.replay(run).has_data()
    with pytest.raises(nm.NeuromodelError, match="holds no spikes"):
        plots.raster(run)
