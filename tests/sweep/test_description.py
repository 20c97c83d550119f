import subprocess
import sys
from pathlib import Path

import pytest

import neuromodel as nm
from neuromodel.settings.loading import PRESETS
from neuromodel.sweep.description import Slurm, Sweep, load_sweep
from neuromodel.sweep.plan import plan
from neuromodel.sweep.slurm import _job_options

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
        (HEAD + '[slurm]\ndirectives = ["--time=5"]', "would override 'walltime'"),
        (HEAD + "[settings]\nagent = 'abstract'\n[grid]\ncircuit.grid.modules = [4, 5]", "no effect"),
        (HEAD + "[settings]\ncontrols.context = false\n[grid]\nreplay.count = [1, 2]", "no effect"),
        (
            HEAD + "[settings]\nreplay.count = 3\n[grid]\nphases.1.count = [1, 2]",
            "'replay.count' is overridden",
        ),
        (HEAD + "[grid]\nrecord.checkpoint_interval = [1, 2]", "one run twice"),
        (HEAD + "[slurm]\nmemory = 4", r"'slurm\.memory'"),
        (HEAD + "[grid]\nreplay.count = 1, 2", "not valid TOML"),
    ],
)
def test_a_bad_sweep_is_refused_before_any_run(jobs, text, message):
    with pytest.raises(nm.NeuromodelError, match=message):
        jobs(text)


@pytest.mark.quick
def test_a_key_is_left_out_only_where_it_does_not_matter(jobs):
    grid = "[grid]\nagent = ['abstract', 'spiking']\ncircuit.grid.modules = ['5', 4]"
    found = jobs(HEAD + "[settings]\nabstract.radius = 0.07\n" + grid)[::2]
    assert [job.condition["circuit.grid.modules"] for job in found] == [5, 4, 5, 4]
    assert found[0].name == found[1].name and len({job.name for job in found}) == 3
    assert [job.experiment.abstract.radius == 0.07 for job in found] == [True, True, False, False]


def test_every_key_of_a_sweep_changes_what_it_does():
    base = {"experiment": "forage", "seeds": 1, "settings": {"agent": "abstract"}}

    def done(changes):
        return [(job.name, job.nwb) for job in plan(load_sweep(base | changes))]

    changes = {"experiment": "shortcut", "seeds": [4], "nwb": True, "grid": {"duration": [9]}}
    changes["settings"] = {"agent": "abstract", "duration": 9}
    # The name on the page, and the jobs that SLURM gets, are seen in test_running.py.
    assert {*changes, "name", "slurm"} == set(Sweep.model_fields)
    assert [key for key in changes if done({key: changes[key]}) == done({})] == []


def test_every_key_for_slurm_reaches_the_job(tmp_path):
    changes = {"memory": "3G", "walltime": "1:00:00", "partition": "a", "account": "b", "interface": "ib0"}
    changes |= {"directives": ["--qos=long"], "setup": ["true"]}
    assert {*changes, "jobs", "host"} == set(Slurm.model_fields)  # Those two are in test_running.py.
    usual = _job_options(Slurm(), tmp_path)
    assert [key for key in changes if _job_options(Slurm(**{key: changes[key]}), tmp_path) == usual] == []


@pytest.mark.parametrize(
    ("memory", "asked"),
    [("64G", 65_536), ("64 gb", 65_536), ("64GiB", 65_536), ("1.5G", 1536), ("500M", 500), ("1T", 1024**2)],
)
def test_memory_means_what_it_does_to_slurm(tmp_path, memory, asked):
    assert _job_options(Slurm(memory=memory), tmp_path)["job_mem"] == f"{asked}M"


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


def test_ctrl_c_still_interrupts_once_slurm_is_in_use():
    code = "from signal import *; own = getsignal(SIGINT); import neuromodel.sweep.slurm"
    subprocess.run([sys.executable, "-c", f"{code}; assert getsignal(SIGINT) is own"], check=True)
