"""A study of your own: how many replays does a shortcut need? Run it with: python simulations/own_study.py"""

import sys

import neuromodel as nm
from neuromodel.studies.rows import Row
from neuromodel.studies.study import Condition, Section, Study


def budget(trials):
    for count in (0, 5, 40):
        run = trials.run("shortcut", {"replay.count": count, "probe.count": 5}, record=[])
        success, target = nm.score_probes(run).success, "≥ 80" if count == 40 else ""
        yield Row(
            f"Probes that succeed after {count} replays (%)", success, "percent", target, label=f"{count}"
        )


agents = [Condition(agent, {"agent": agent}) for agent in ("abstract", "spiking")]
section = Section("budget", "Replays needed", budget, range(100, 110), agents, axes=("success (%)",))
study = Study("mine", "My study", "Does success grow with the number of replays?", [section])

if __name__ == "__main__":
    result = nm.run_study(study, "results/mine")
    print(result.report)
    sys.exit("\n".join(result.failures + result.missed) or None)
