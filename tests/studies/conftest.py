from contextlib import nullcontext

import pytest

from neuromodel.sweep.workers import Workers, perform


@pytest.fixture
def performed(monkeypatch):
    """Jobs are done in this process, and listed."""
    jobs = []

    def running(self, missing, folder):
        jobs.extend(missing)
        return nullcontext((job, perform(job, folder)) for job in missing)

    monkeypatch.setattr(Workers, "running", running)
    return jobs
