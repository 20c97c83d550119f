import subprocess
import sys

import pytest

import neuromodel as nm
from neuromodel._util.progress import silent


@pytest.fixture(scope="session")
def shortcut_run(tmp_path_factory):
    """The spiking agent on the `shortcut` preset, with every default but the seed."""
    return nm.simulate("shortcut", tmp_path_factory.mktemp("shortcut") / "run.h5", seed=20, progress=silent)


@pytest.fixture
def simulate(tmp_path):
    """Run a preset quietly into a new file."""

    def run(preset, settings=None, seed=20):
        path = tmp_path / f"run{len(list(tmp_path.glob('run*.h5')))}.h5"
        return nm.simulate(preset, path, seed=seed, settings=settings, progress=silent)

    return run


@pytest.fixture
def command(tmp_path):
    """Run `neuromodel` in a process of its own, in the test's folder."""

    def run(*arguments, **options):
        line = [sys.executable, "-m", "neuromodel", *map(str, arguments)]
        return subprocess.run(line, cwd=tmp_path, capture_output=True, encoding="utf-8", **options)

    return run
