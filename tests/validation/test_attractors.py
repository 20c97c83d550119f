"""One-seed versions of the attractors' rows in the table of properties."""

import numpy as np
import pytest

from neuromodel.studies.circuit import attractors
from neuromodel.studies.circuit.protocols import Trials


@pytest.fixture(scope="module")
def trials(tmp_path_factory):
    return Trials(tmp_path_factory.mktemp("attractors"), 20, {})


def test_grid_cells_are_hexagonal_at_the_set_spacing(simulate):
    run = simulate("forage", {"duration": 200, "explore.hide_objects": True, "record.sheet_cells": 12})
    for module in (0, 1):
        gridness, spacing = attractors.opexebo_scores(run, module)
        assert np.median(gridness) >= 1
        assert np.median(spacing) == pytest.approx(1, abs=0.05)


def test_path_integration_needs_no_cue(trials):
    position, modules, vector = attractors.integration_errors(trials["integration"])
    assert np.median(position) <= 0.03
    assert np.median(modules, axis=1).max() <= 0.03
    assert np.median(vector) <= 0.1


def test_bumps_move_at_the_commanded_speed(trials):
    assert attractors.walking_gains(trials["speeds"]) == pytest.approx(1, abs=0.05)
    assert attractors.replay_gains(trials["speeds"]) == pytest.approx(1, abs=0.05)


def test_bumps_survive_a_dash_and_return_from_replay_with_no_cue(trials):
    assert attractors.dash_errors(trials["speeds"]).max() <= 0.05
    assert np.median(attractors.return_errors(trials["speeds"]), axis=1).max() <= 0.05


def test_a_bump_holds_unless_its_weights_are_shuffled(trials, tmp_path):
    coherence, drift = attractors.holding(trials["hold"])
    assert coherence.min() >= 0.7
    assert drift.max() <= 0.03
    small = Trials(tmp_path, 20, {"circuit.grid.modules": 2})
    assert attractors.holding(small["hold-shuffled"])[0].max() <= 0.2
