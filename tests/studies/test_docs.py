"""The manual's tables are the files that the studies write, and no page holds a copy."""

import re
import runpy
from pathlib import Path

import pytest

from neuromodel._util.progress import silent
from neuromodel.studies.runner import STUDIES, evaluate, load_study, run_study

ROOT = Path(__file__).parents[2]
TABLES = {file.stem: file.read_text(encoding="utf-8") for file in (ROOT / "docs" / "tables").glob("*.md")}
PAGES = {
    file.name: file.read_text(encoding="utf-8")
    for file in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]
    if file.parent.name != "tables"
}


def first_cells(text):
    return set(re.findall(r"^\| (.+?) \|", text, re.MULTILINE))


def test_each_table_belongs_to_a_section_and_is_shown_once():
    sections = {f"{name}-{section.name}" for name in STUDIES for section in load_study(name).sections}
    shown = re.findall(r'^--8<-- "docs/tables/([\w-]+)\.md', "\n".join(PAGES.values()), re.MULTILINE)
    assert sorted(shown) == sorted(TABLES)
    assert TABLES.keys() <= sections | {"score"}
    assert {
        name for name in sections if name.startswith(("paper", "circuit", "claims", "mazes"))
    } <= TABLES.keys()


def test_a_table_says_what_wrote_it():
    assert [name for name, text in TABLES.items() if not text.startswith("<!-- Written by")] == []


def test_no_page_holds_a_copy_of_a_tables_row():
    measures = {cell for text in TABLES.values() for cell in first_cells(text) if len(cell) > 35}
    assert len(measures) > 100
    assert {page: copied for page, text in PAGES.items() if (copied := first_cells(text) & measures)} == {}


@pytest.mark.usefixtures("performed")
def test_a_quick_table_is_what_the_study_writes_now(tmp_path):
    run_study("paper", tmp_path, only=["fig2"], tables=tmp_path, progress=silent)
    assert (tmp_path / "paper-fig2.md").read_text(encoding="utf-8") == TABLES["paper-fig2"]


def test_the_example_of_a_users_study_works(tmp_path):
    section = runpy.run_path(ROOT / "simulations" / "own_study.py")["section"]
    none, _, many = evaluate(section, tmp_path, [20]).values()
    assert many.met and none.estimate.value < 50
