import re
from pathlib import Path

import pytest

import neuromodel as nm
from neuromodel.settings.loading import PRESETS, parse_assignment, to_toml
from neuromodel.settings.reference import commented, markdown

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"controls.replays": False}, "'controls.replays' is not a setting. Did you mean 'controls.replay'"),
        ({"control.replay": False}, "Did you mean 'controls.replay'"),
        ({"plasticity": False}, "Did you mean 'controls.plasticity'"),
        ({"replay.cuont": 3}, "Did you mean 'replay.count'"),
        ({"replay.count": -1}, "'replay.count' is -1. It should be greater than or equal to 0"),
        ({"replay.shortest": 0.5, "replay.longest": 0.3}, "must not exceed 'longest'"),
        ({"duration": float("nan")}, "'duration' is nan"),
        ({"duration": 1e9}, "less than or equal to 86400"),
        ({"agent": "rate"}, "'spiking' or 'abstract'"),
        ({"circuit.time_step": 0.0003}, "does not divide 10 ms"),
        ({"phases.0.kind": "explor"}, "Did you mean 'explore'"),
        ({"phases.7.time": 1}, "'phases.7.time' is not a setting"),
        ({"rest.time": 1}, "no rest phase"),
        ({"phases": [{"kind": "survey", "along_replay": True}]}, "needs an earlier replay"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(nm.NeuromodelError, match=re.escape(message)):
        nm.load_experiment("shortcut", settings)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"replay.planner": "momentun"}, "Did you mean 'momentum'"),
        ({"replay.planner": "nowhere:plan"}, "cannot be imported"),
        ({"probe.silence": ["grid0"]}, "Did you mean 'grid_0'"),
        ({"world.goal": [2, 2]}, "outside the arena"),
        ({"probe.from_goal": 3}, "no room for 20 probes"),
        ({"world.path": "rat", "duration": 900}, "lasts 599.64 s"),
        ({"world.path": "rat", "world.size": [0.5, 0.5]}, "outside the arena"),
    ],
)
def test_an_impossible_experiment_is_refused_before_the_agent_is_built(settings, message, monkeypatch):
    monkeypatch.setattr("neuromodel.circuit.assembly.Assembly.build", None)
    with pytest.raises(nm.NeuromodelError, match=re.escape(message)):
        nm.Simulation(nm.load_experiment("shortcut", settings))


def test_an_unknown_preset_gets_a_suggestion():
    with pytest.raises(nm.NeuromodelError, match="Did you mean 'shortcut'"):
        nm.load_experiment("shortcuts")


@pytest.mark.parametrize("preset", PRESETS)
def test_written_experiments_read_back_the_same(preset, tmp_path):
    experiment = nm.load_experiment(preset, {"seed": 4, "world.goal": [0.5, 0.25], "name": 'a "b" é'})
    uncommented = re.sub(r"(?m)^# (\w+ = .+)$", r"\1", commented(experiment))
    for text in (commented(experiment), uncommented, to_toml(experiment)):
        (tmp_path / "e.toml").write_text(text, encoding="utf-8")
        assert nm.load_experiment(tmp_path / "e.toml").model_dump() == experiment.model_dump()


def test_a_file_as_people_type_it(tmp_path):
    text = 'Agent = "Abstract"\r\n\r\n[World]\r\npath = "p.csv"\r\n[Controls]\r\nposition-cue = false\r\n'
    text += '[[Phases]]\r\nKind = "Replay"\r\n[replay]\r\ncount = 3\r\n'
    (tmp_path / "mine.toml").write_bytes(text.encode("utf-8-sig"))
    experiment = nm.load_experiment(tmp_path / "mine.toml")
    assert (experiment.name, experiment.agent, experiment.controls.position_cue) == (
        "mine",
        "abstract",
        False,
    )
    assert (experiment.world.path, experiment.phases[0].count) == (str(tmp_path / "p.csv"), 3)


@pytest.mark.parametrize(
    "text", ["controls.replay=false", "Controls.Replay = False", "controls.replay=FALSE"]
)
def test_assignments(text):
    assert nm.load_experiment("shortcut", dict([parse_assignment(text)])).controls.replay is False


def test_the_reference_page_is_current():
    assert (Path(__file__).parents[2] / "docs" / "settings.md").read_text(encoding="utf-8") == markdown()
