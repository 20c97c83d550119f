from pathlib import Path

import pytest

import neuromodel as nm
from neuromodel._util.progress import silent


@pytest.fixture(scope="session")
def small():
    return nm.load_experiment(Path(__file__).with_name("small.toml"), {"record.sheet_cells": 3456})


@pytest.fixture(scope="session")
def small_run(small, tmp_path_factory):
    return nm.simulate(small, tmp_path_factory.mktemp("small") / "run.h5", progress=silent)
