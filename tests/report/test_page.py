import re

import pytest

import neuromodel as nm


def page_of(run, tmp_path, **options):
    return nm.write_report(run, tmp_path / "report.html", **options).read_text(encoding="utf-8")


def test_the_page_is_whole_and_self_contained(shortcut_run, simulate, tmp_path):
    forage = simulate("forage", {"duration": 30, "world.goal": [0.8, 0.23]})
    page = page_of(shortcut_run, tmp_path, maps=forage)
    assert f"{nm.score_probes(shortcut_run).success.sum()} of 20" in page
    assert all(heading in page for heading in ("Behaviour", "One replay", "Rate maps", "goal_conjunctive"))
    assert {source[:5] for source in re.findall(r'(?:src|href)="([^"]*)"', page)} == {"data:"}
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
