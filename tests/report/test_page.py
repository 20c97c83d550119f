import re
import shutil

import h5py
import pytest

import neuromodel as nm
from neuromodel._util.spans import total, within


def page_of(run, tmp_path, **options):
    return nm.write_report(run, tmp_path / "report.html", **options).read_text(encoding="utf-8")


def test_the_page_is_whole_and_self_contained(shortcut_run, simulate, tmp_path):
    forage = simulate("forage", {"duration": 30, "world.goal": [0.8, 0.23]})
    page = page_of(shortcut_run, tmp_path, maps=forage)
    assert f"{nm.score_probes(shortcut_run).success.sum()} of 20" in page
    assert all(heading in page for heading in ("Behaviour", "One replay", "Rate maps", "Every population"))
    assert "goal_conjunctive" in page[page.index("Firing, beside") : page.index("In rodents")]
    assert {source[:5] for source in re.findall(r'(?:src|href)="([^#][^"]*)"', page)} == {"data:"}
    assert page.count("ms, replay") >= 10


@pytest.mark.parametrize(
    "settings",
    [
        {"controls.plasticity": False},
        {"controls.replay": False},
        {"record.sheet_cells": 0},
        {"record.populations": ["motor"]},
        {"replay.silence": ["goal_vector"]},
        {"agent": "abstract"},
    ],
)
def test_a_run_with_little_in_it_still_gets_a_page(simulate, tmp_path, settings):
    brief = {"world.goal": [0.8, 0.23], "replay.count": 1, "probe.count": 2, "probe.time": 0.3}
    page = page_of(simulate("shortcut", {**brief, "name": "<b>mine</b>", **settings}), tmp_path)
    assert "0 of 2" in page
    assert ("Control run" in page) == any(key.startswith("controls") for key in settings)
    assert "<b>mine" not in page
    assert not re.search(r">(nan|inf)", page)


def test_an_added_population_gets_its_raster_rates_and_maps(shortcut_run, tmp_path):
    path = shutil.copy(shortcut_run.path, tmp_path / "added.h5")
    with h5py.File(path, "r+") as file:
        file.move("populations/grid_3", "populations/<i>mine$^$")
        own = file["populations/<i>mine$^$"]
        own.attrs["kind"] = "border"
        del own["cells/spacing"]
    page = page_of(path, tmp_path, figures=tmp_path / "figures")
    spikes, explored = shortcut_run.spikes("grid_3"), shortcut_run.epochs("explore")
    rate = within(spikes.times, explored).sum() / spikes.cell_count / total(explored)
    assert re.search(rf"<td>&lt;i&gt;mine\$\^\$</td><td>border</td>.*<td>{rate:.2f}</td>", page)
    for name in ("populations", "rate-maps"):
        assert "&lt;i&gt;mine$^$</text>" in (tmp_path / "figures" / f"{name}.svg").read_text(encoding="utf-8")
    assert len(list((tmp_path / "figures").iterdir())) == page.count("<img") - 1  # All but the animation.


def test_the_page_opens_with_whether_the_run_worked(simulate, tmp_path):
    run = simulate("forage", {"duration": 2})
    for health, words in (
        (run.health, "was healthy"),
        (None, "before runs checked"),
        (["<A> ran away."], "&lt;A&gt; ran away."),
    ):
        run.health, run.notes = health, ["A note."]
        head = page_of(run, tmp_path, overwrite=True).split('<div class="cards">')[0]
        assert words in head
        assert "A note." in head
        assert ('role="alert"' in head) == bool(health)


@pytest.mark.quick
def test_no_input_is_written_over(simulate, tmp_path):
    run, other = (simulate("forage", {"agent": "abstract", "duration": 30}) for _ in range(2))
    (tmp_path / "link.html").symlink_to(run.path)
    (tmp_path / "behaviour.svg").hardlink_to(other.path)
    before = run.path.read_bytes(), other.path.read_bytes()
    for output, figures in (
        (run.path, None),
        (other.path, None),
        ("link.html", None),
        ("new.html", tmp_path),
    ):
        with pytest.raises(nm.NeuromodelError, match="would replace the input"):
            nm.write_report(run.path, tmp_path / output, maps=other, figures=figures, overwrite=True)
    assert (run.path.read_bytes(), other.path.read_bytes()) == before
    assert not (tmp_path / "new.html").exists()
    with pytest.raises(nm.NeuromodelError, match="needs a folder"):
        nm.write_report(run, tmp_path / "new.html", figure_format="pdf")
