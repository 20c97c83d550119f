"""A run knows whether it worked."""

import pytest

import neuromodel as nm
from neuromodel.report.summary import outcome, summarise

GOAL = {"kind": "follow", "through": ["goal"]}
NEAR = {"world.goal": [0.5, 0.5], "world.start": [0.4, 0.5]}


@pytest.mark.quick
def test_a_sound_run_says_so(shortcut_run):
    assert shortcut_run.health == summarise(shortcut_run)["health"] == []


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"circuit.grid.spacing": 2}, "the memory runs away"),
        ({"circuit.grid.modules": 2}, "The grid code repeats at places"),
        ({"world.size": [4, 4], "circuit.grid.spacing": 0.4}, r"circuit.grid.spacing=1.2"),
    ],
)
def test_a_grid_code_that_cannot_serve_the_memory_is_refused(settings, message):
    with pytest.raises(nm.NeuromodelError, match=message):
        nm.Simulation(nm.load_experiment("shortcut", settings))


@pytest.mark.parametrize("side", [0.3, 0.45, 0.7, 1.5, 2.2, 2.3, 5, 10])
def test_the_default_grid_code_suits_any_arena(side, recwarn):
    phases = [{"kind": "probe", "starts": [[0.1, 0.1]]}]
    for size in ([side, side], [side, 0.3]):
        nm.Simulation(nm.load_experiment("forage", {"world.size": size, "phases": phases}))
    assert not [
        warning for warning in recwarn if warning.category is UserWarning and "grid" in str(warning.message)
    ]


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ({"circuit.conjunctive.tonic": 1}, "goal_conjunctive ran away"),
        (
            {"circuit.place.drive": 0, "circuit.place.noise": 0, "circuit.place.sharp_wave": 0},
            "place never fired",
        ),
        ({"circuit.vector.drive": 0.01, "circuit.vector.replay_drive": 0.01}, "goal_vector never fired"),
        ({"rest.circuit.integrators.inhibition": 0}, "grid_0_integrator had no bump"),
    ],
)
def test_what_goes_wrong_is_in_the_file_and_the_summary(simulate, settings, problem):
    with pytest.warns(UserWarning, match=problem):
        run = simulate("forage", NEAR | {"phases": [GOAL, {"kind": "rest", "time": 2}]} | settings)
    assert problem in " ".join(nm.Run(run.path).health)
    assert problem in outcome(run)
