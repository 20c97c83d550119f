"""One-seed versions of the attractors' rows in the table of properties."""

import numpy as np
import pytest

from neuromodel.studies.circuit import attractors


def test_grid_cells_are_hexagonal_at_the_set_spacing(simulate):
    run = simulate("forage", {"duration": 300, "explore.hide_objects": True, "record.sheet_cells": 12})
    for module in (0, 1):
        gridness, spacing = attractors.opexebo_scores(run, module)
        assert np.median(gridness) >= 0.9
        assert np.median(spacing) == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize(("section", "seeds"), [("integration", 1), ("speeds", 3), ("holding", 1)])
def test_bumps_hold_and_move_as_they_should(measured, section, seeds):
    measured("circuit", section, range(20, 20 + seeds))
