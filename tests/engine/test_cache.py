"""Cached files, and the compiler that fills most of them."""

import os
import shutil
import subprocess
import sys

import brian2 as b2
import pytest

from neuromodel._util import cache
from neuromodel._util.cache import cached_file
from neuromodel.engine import compiler, run

SCRIPT = """
from neuromodel.engine import Engine, target
import brian2 as b2
model = "dv/dt = 1/ms + 1e-9*xi/sqrt(ms) : 1"
cell = b2.NeuronGroup(1, model, threshold="v > 0.95", reset="v = 0", method="euler")
engine = Engine(b2.Network(cell), cell.clock)
engine.watch(cell)
engine.step(30)
print(target(), *engine.take_spikes(cell)[0])
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("NEUROMODEL_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(cache, "user_cache_path", lambda name: tmp_path / "own")
    return tmp_path / "cache"


def script(**environment):
    line = [sys.executable, "-c", SCRIPT]
    return subprocess.run(line, env=os.environ | environment, capture_output=True, text=True)


def writes(text):
    return lambda path: path.write_text(text)


@pytest.mark.parametrize("damaged", ["", "fir", "fjrst", None])
@pytest.mark.parametrize("file", ["a", "a.sha256"])
def test_a_damaged_file_is_rebuilt_and_a_sound_one_is_not(folder, damaged, file):
    cached_file("part", "a", writes("first"))
    assert cached_file("part", "a", writes("second")).read_text() == "first"
    path = folder / "part" / file
    path.unlink() if damaged is None else path.write_text(damaged)
    assert cached_file("part", "a", writes("third")).read_text() == "third"


def test_a_failed_build_leaves_nothing(folder):
    def fail(path):
        path.write_text("half")
        raise OSError("full")

    with pytest.raises(OSError, match="full"):
        cached_file("part", "a", fail)
    assert {path.name for path in (folder / "part").iterdir()} <= {"lock"}


def test_a_cache_that_cannot_be_written_is_used_as_it_is(folder, tmp_path):
    kept = cached_file("part", "a", writes("first"))
    # Permissions do not bind a superuser, but nobody can open a folder as the lock.
    (folder / "part" / "lock").unlink(missing_ok=True)
    (folder / "part" / "lock").mkdir()
    assert cached_file("part", "a", writes("second")) == kept
    assert cached_file("part", "b", writes("new")) == tmp_path / "own" / "part" / "b"
    shutil.rmtree(tmp_path / "own")
    (tmp_path / "own").touch()
    assert cached_file("part", "c", writes("new")).read_text() == "new"


def test_only_new_equations_are_compiled(folder, monkeypatch):
    compiler.runtime()
    batches, compile_ = [], compiler._compile
    monkeypatch.setattr(
        compiler,
        "_compile",
        lambda source, path: (batches.append(source.count("namespace of_")), compile_(source, path)),
    )
    for size, rate, reset in ((1, 1.0, "v = 0"), (50, 2.5, "v = 0"), (1, 1.0, "v -= 1")):
        cells = b2.NeuronGroup(
            size, "dv/dt = rate/ms : 1", threshold="v > 1", reset=reset, method="euler", name=f"of_{size}"
        )
        run(b2.Network(cells), 1e-4, namespace={"rate": rate})
    assert batches == [3, 1]


def test_a_truncated_library_is_rebuilt(folder):
    assert script().stdout == "kernels 9 19 29\n"
    libraries = sorted((folder / "kernels").glob("*.so"))
    os.truncate(libraries[0], 4096)
    os.truncate(libraries[-1], 0)
    assert script().stdout == "kernels 9 19 29\n"
    assert sorted((folder / "kernels").glob("*.so")) == libraries


def test_the_key_is_what_the_compiler_targets(tmp_path, monkeypatch):
    """One command, whose "native" means something else on another machine."""
    wrapper, keys = tmp_path / "c++", []
    for feature in ("", "-D__ANOTHER_PROCESSOR__", ""):
        wrapper.write_text(f'#!/bin/sh\nexec c++ {feature} "$@"\n')
        wrapper.chmod(0o755)
        monkeypatch.setenv("CXX", str(wrapper))
        keys.append(compiler._toolchain.__wrapped__())
    assert keys[0] == keys[2] != keys[1]


@pytest.mark.skipif(not shutil.which("clang++"), reason="Clang is not installed.")
def test_clang(folder):
    assert script(CXX="clang++").stdout == "kernels 9 19 29\n"


def test_without_a_compiler_it_says_so_and_runs_on_numpy(folder):
    result = script(CC="false", CXX="false")
    assert result.stdout == "numpy 9 19 29\n"
    assert "No working C++ compiler" in result.stderr
