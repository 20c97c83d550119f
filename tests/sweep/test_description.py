from pathlib import Path

import pytest

import neuromodel as nm
from neuromodel.settings.loading import PRESETS
from neuromodel.sweep.description import load_sweep
from neuromodel.sweep.plan import plan

HEAD = 'experiment = "shortcut"\nseeds = 2\n'


@pytest.fixture
def jobs(tmp_path):
    def read(text):
        (tmp_path / "sweep.toml").write_text(text, encoding="utf-8")
        return plan(load_sweep(tmp_path / "sweep.toml"))

    return read


@pytest.mark.parametrize(
    "text",
    [
        HEAD + '[grid]\n"senses.motion_noise" = [0.0, 0.1]',
        HEAD + "[grid.senses]\nmotion-noise = [0, 1e-1,]",
        '\ufeffExperiment = "Shortcut"\r\nSEEDS = "0 - 1"\r\n'
        '[Grid]\r\nSenses.Motion_Noise = ["0", "0.1"]\r\n',
        'experiment = "shortcut"\nseeds = [0, 1]\ngrid = {senses.motion_noise = [0, 0.1]}',
    ],
)
def test_spellings_of_one_sweep_give_the_same_runs(jobs, text):
    expected = jobs(HEAD + "[grid]\nsenses.motion_noise = [0, 0.1]")
    assert [(j.experiment.senses.motion_noise, j.experiment.seed) for j in expected] == [
        (0, 0),
        (0, 1),
        (0.1, 0),
        (0.1, 1),
    ]
    assert [(job.name, job.condition) for job in jobs(text)] == [
        (job.name, job.condition) for job in expected
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('experiment = "shortcut"', "'seeds' is missing"),
        ('experiment = "shortcut"\nseed = 3', "Did you mean 'seeds'"),
        ('experiment = "shortcut"\nseeds = "1, 2"', "Give a count"),
        ('experiment = "shortcut"\nseeds = [1, 1]', "twice"),
        ('experiment = "shortcut"\nseeds = 1000000000000', "from 1 to 100,000"),
        (HEAD + "duration = 3", r"Did you mean 'settings\.duration'"),
        (HEAD + "[grid]\nseed = [1, 2]", "Set 'experiment' and 'seeds' above"),
        (HEAD + "[grid]\nreplay.cuont = [1, 2]", r"Did you mean 'replay\.count'"),
        (HEAD + "[grid]\nreplay.count = [1, -2]", r"With replay\.count = -2"),
        (HEAD + "[grid]\nreplay.count = 3", "valid list"),
        (HEAD + "[grid]\nreplay.count = []", "no values"),
        (HEAD + "[grid]\nreplay.count = [1, 1.0]", "one run twice"),
        (HEAD + "[grid]\nreplay.count = [1]\n[settings]\nreplay.count = 2", "under both"),
        (HEAD + "[grid]\nrecord.populations = [['gird']]", "Did you mean 'grid'"),
        (HEAD + "[grid]\nworld.path = ['absent.csv']", "absent.csv is not a file"),
        (HEAD + "[settings]\nworld.path = 'sweep.toml'", "no header with the columns"),
        (HEAD + "[grid]\n" + "".join(f"a{n} = {list(range(50))}\n" for n in range(9)), "limit is 100,000"),
        (HEAD + '[slurm]\npartition = "cpu\\necho hello"', r"'slurm\.partition'"),
        (HEAD + '[slurm]\ndirectives = ["--qos=long\\n"]', r"'slurm\.directives"),
        (HEAD + "[slurm]\nmemory = 4", r"'slurm\.memory'"),
        (HEAD + "[grid]\nreplay.count = 1, 2", "not valid TOML"),
    ],
)
def test_a_bad_sweep_is_refused_before_any_run(jobs, text, message):
    with pytest.raises(nm.NeuromodelError, match=message):
        jobs(text)


def test_a_preset_or_an_experiment_file_with_seeds_is_a_sweep(jobs, tmp_path):
    expected = [job.name for job in jobs(HEAD + "[settings]\nreplay.count = 3")]
    (tmp_path / "shortcut.toml").write_text(PRESETS["shortcut"].read_text())
    (tmp_path / "other.toml").write_text('experiment = "shortcut"\nseeds = 9\nsettings.replay.count = 7')
    for source, seeds in (
        ("Shortcut", "2"),
        (tmp_path / "shortcut.toml", "0-1"),
        (tmp_path / "other.toml", 2),
    ):
        assert [job.name for job in plan(load_sweep(source, seeds, {"replay.count": 3}))] == expected
    with pytest.raises(nm.NeuromodelError, match="Give --seeds"):
        load_sweep(tmp_path / "shortcut.toml")
    with pytest.raises(nm.NeuromodelError, match="Did you mean 'shortcut'"):
        load_sweep("shortcat", 2)


def test_a_run_is_known_by_the_contents_of_its_inputs(jobs, tmp_path):
    (tmp_path / "a.csv").write_text("time,x,y\n0,0,0\n1,1,1")
    (tmp_path / "b.csv").write_text("time,x,y\n0,0,0\n1,1,1")
    first, moved = (jobs(HEAD + f"[settings]\nworld.path = '{name}.csv'")[0].name for name in "ab")
    (tmp_path / "a.csv").write_text("time,x,y\n0,0,0\n1,1,0")
    assert first == moved != jobs(HEAD + "[settings]\nworld.path = 'a.csv'")[0].name


@pytest.mark.parametrize(("name", "runs"), [("dependence", 144), ("slurm-sweep", 400)])
def test_the_examples_are_valid(name, runs):
    assert len(plan(load_sweep(Path(__file__).parents[2] / "data" / f"{name}.toml"))) == runs
