"""Public recordings, from the folder that NEUROMODEL_RECORDINGS names. See data/README.md."""

import os
from pathlib import Path

import pytest

from neuromodel.io.readers.description import read_table, validated
from neuromodel.io.readers.session import read_described
from neuromodel.measures.replay.cells import held_out, place_cells
from neuromodel.measures.replay.motion import Motion
from neuromodel.settings.description import Description

ROOT = Path(__file__).parents[2]
FOLDER = Path(os.environ.get("NEUROMODEL_RECORDINGS", ROOT.parent / "shared" / "recordings"))


def quality(description):
    if not (folder := FOLDER / Path(description).stem).is_dir():
        pytest.skip(f"NEUROMODEL_RECORDINGS does not name a folder with {folder.name}/ in it")
    recording = read_described(validated(Description, read_table(ROOT / description)), folder)
    motion = Motion.of(recording)
    return held_out(recording, motion, place_cells(recording, motion))


@pytest.mark.parametrize(
    ("description", "limit"), [("neuromodel/compare/tmaze.toml", 0.04), ("data/open-field.toml", 0.09)]
)
def test_running_is_decoded(description, limit):
    found = quality(description)
    assert found.error <= limit
    assert not found.faults


def test_the_w_maze_is_unfit():
    assert quality("data/wmaze.toml").verdict.startswith("Unfit")
