import pytest

from neuromodel.studies.runner import evaluate, load_study
from neuromodel.studies.study import Trials


@pytest.fixture(scope="module")
def trials(tmp_path_factory):
    return Trials(tmp_path_factory.mktemp("study"), 20)


@pytest.fixture
def measured(trials):
    """The values of a section's rows, on seeds that it does not report. Each must meet its target."""

    def run(study, name, seeds=(20,)):
        section = next(section for section in load_study(study).sections if section.name == name)
        results = evaluate(section, trials.folder, seeds)
        assert any(one.met for one in results.values())
        assert {name: str(one) for name, one in results.items() if one.met is False} == {}
        return [one.estimate.value for one in results.values()]

    return run
