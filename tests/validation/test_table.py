import pytest

from neuromodel.measures.intervals import Estimate
from neuromodel.studies.circuit.table import Row, markdown


@pytest.mark.parametrize(
    ("target", "met"),
    [("≥ 3", True), ("> 3", False), ("≤ 2.9", False), ("-2 to 3", True), ("4 to 5", False), ("", None)],
)
def test_a_row_is_judged_by_its_target(target, met):
    row = Row("error", Estimate(3, 2, 4), target)
    assert row.met is met
    assert ("missed" in markdown({"default": [row]})) == (met is False)
