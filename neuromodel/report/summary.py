"""What a run holds, in brief."""

from collections import Counter
from typing import Any

import numpy as np

from neuromodel.io.runs.run import Run
from neuromodel.measures.probes import is_escape, score_probes
from neuromodel.measures.trials import from_memory, score_trials


def summarise(run: Run) -> dict[str, Any]:
    """``escapes_m`` is how far from home each escape ended, or None for one that ended in another room."""
    scores, escapes = score_probes(run), is_escape(run)
    return {
        "name": run.settings["name"],
        "format_version": int(run.attributes["format_version"]),
        "complete": bool(run.attributes["complete"]),
        "health": run.health,
        "notes": run.notes,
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
            **({"right_door": int(scores.right_door[~escapes].sum())} if run.world.rooms > 1 else {}),
        },
        "trials": _trials(run),
        "escapes_m": [error if np.isfinite(error) else None for error in scores.error[escapes].tolist()],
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


def _trials(run: Run) -> dict[str, int] | None:
    table = score_trials(run)
    known = table["success"][from_memory(table)]
    return (
        {"count": len(table), "from_memory": len(known), "succeeded": int(known.sum())}
        if len(table)
        else None
    )


def outcome(run: Run) -> str:
    """One line for the end of a run."""
    scores, escapes = score_probes(run), is_escape(run)
    parts = [f"{run.path}: {run.duration:.1f} s simulated on {run.attributes['backend']}"]
    if count := (~escapes).sum():
        doors = f", and {scores.right_door[~escapes].sum()} took the right door" * (run.world.rooms > 1)
        parts.append(f"{scores.success[~escapes].sum()} of {count} probes succeeded{doors}")
    if trials := _trials(run):
        parts.append(
            "{succeeded} of {from_memory} trials from memory succeeded, of {count} in all".format(**trials)
        )
    if escapes.any():
        parts.append(f"the escape{'s' * int(escapes.sum() > 1)} {_ended(scores.error[escapes].tolist())}")
    return "\n".join(["; ".join(parts), *(f"Problem: {problem}" for problem in run.health or ())])


def _ended(errors: list[float | None]) -> str:
    ends = (
        "a room or more" if error in (None, np.inf) else f"{100 * (error or 0):.1f} cm" for error in errors
    )
    return f"ended {', '.join(ends)} from home"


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
        elif name in ("health", "notes") and value is not None:
            lines += [f"{name:<16}{text}" for text in value or ["sound"] * (name == "health")]
        elif name == "escapes_m":
            lines += [f"{'escapes':<16}{_ended(value)}"] * bool(value)
        elif name == "probes" and 0 < value["count"] == len(summary["escapes_m"]):
            continue
        elif value not in (None, []):
            text = (
                ", ".join(f"{key} {item}" for key, item in value.items())
                if isinstance(value, dict)
                else value
            )
            lines.append(f"{name:<16}{text}")
    return "\n".join(lines)
