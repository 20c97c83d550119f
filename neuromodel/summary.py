"""What a run holds, in brief."""

from collections import Counter
from typing import Any

from neuromodel.dataset.run import Run
from neuromodel.measures.probes import score_probes


def summarise(run: Run) -> dict[str, Any]:
    scores = score_probes(run)
    return {
        "name": run.settings["name"],
        "format_version": int(run.attributes["format_version"]),
        "complete": bool(run.attributes["complete"]),
        "agent": run.settings["agent"],
        "backend": run.attributes["backend"],
        "seed": int(run.attributes["seed"]),
        "path": run.settings["world"]["path"],
        "duration_s": run.duration,
        "goal_m": run.goal.tolist(),
        "controls": run.settings["controls"],
        "epochs": dict(Counter(run.labels)),
        "memory_from": run.settings.get("memory_from"),
        "traces": run.traced,
        "snapshots": len(run.snapshot_times),
        "versions": run.attributes["versions"],
        "probes": {
            "count": len(scores.paths),
            "reached": int(scores.reached.sum()),
            "succeeded": int(scores.success.sum()),
        },
        "populations": {
            name: {
                "kind": p.kind,
                "size": p.size,
                "recorded": len(p.cells["id"]),
                "spikes": run.spike_counts[name],
            }
            for name, p in run.populations.items()
        },
    }


def outcome(run: Run) -> str:
    """One line for the end of a run."""
    scores = score_probes(run)
    probes = f"; {scores.success.sum()} of {len(scores.paths)} probes succeeded" if scores.paths else ""
    return f"{run.path}: {run.duration:.1f} s simulated on {run.attributes['backend']}{probes}"


def as_text(summary: dict[str, Any]) -> str:
    lines = []
    for name, value in summary.items():
        if name == "populations":
            lines += [f"\n{'population':<24}{'kind':<13}{'size':>8}{'recorded':>10}{'spikes':>13}"] * bool(
                value
            )
            lines += [
                "{:<24}{kind:<13}{size:>8,}{recorded:>10,}{spikes:>13,}".format(n, **p)
                for n, p in value.items()
            ]
        elif value not in (None, []):
            text = (
                ", ".join(f"{key} {item}" for key, item in value.items())
                if isinstance(value, dict)
                else value
            )
            lines.append(f"{name:<16}{text}")
    return "\n".join(lines)
