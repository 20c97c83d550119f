"""The claims about what the agent does, each with the controls that should spoil it."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel.experiment.protocol import lay_out
from neuromodel.io.runs.run import Run
from neuromodel.measures.probes import score_probes
from neuromodel.studies.protocols import CLEARED, CONTROL_PROBES, REPLAY, SCRIPTED, TO_GOAL, recall_errors
from neuromodel.studies.rows import Row
from neuromodel.studies.study import HELD_OUT, Trials

REPLAYS = (0, 1, 2, 4, 8, 16)
"""After so many replays of each end of a new wall, the agent is probed."""
FAILED_DETOUR, GOOD_DETOUR = 3.0, 1.5
"""The path length, over the shortest, that a failed probe counts as; and the mean that replay must reach."""
GOAL_ONLY: dict[str, Any] = {f"phases.{n}.count": 0 for n in (2, 4, 6, 8)}
"""Settings for `detour` with no replay of the walls."""


def without(trials: Trials, preset: str, control: str) -> Run:
    return trials.run(preset, {f"controls.{control}": False}, ())


def _control(name: str, main: Any, run: Run, score: str = "success", required: bool = True) -> Iterator[Row]:
    control = getattr(score_probes(run), score)
    yield Row(f"– {name}", control, "percent", label=name)
    if required:
        yield Row(f"– points lost with {name}", main.mean() - control.mean(), "points", "≥ 30")


def detour(trials: Trials) -> Iterator[Row]:
    main = (scores := score_probes(run := trials.run("detour"))).success
    yield Row("Probes from behind a wall that succeed (%)", main, "percent", "≥ 85", label="intact")
    # The agent does not wait for replays that cannot come.
    brief = {"probe.count": CONTROL_PROBES}
    blind = trials.run("detour", {**brief, **GOAL_ONLY, "controls.wall_cells": False}, ())
    yield from _control("wall cells silent", main, blind)
    unreplayed = trials.run("detour", {**brief, "replay.count": 0, "controls.replay": False}, ())
    yield from _control("no replay", main, unreplayed)
    yield Row("Path over the shortest, in probes that succeed", scores.detour[main], digits=2)
    if trials.spiking:
        errors = [recall_errors(run, "probe", name) for name in run.world.objects]
        yield Row("Recall error of the five vectors at the start (cm)", errors, "median")


def detour_variants(trials: Trials) -> Iterator[Row]:
    # Nobody shows the agent the objects. It replays each remotely, once it has come upon them all.
    foraging = [
        {"kind": "explore", "until": ["goal", "wall1", "wall2"]},
        {"kind": "replay", "start": "object", "count": 150},
        {"kind": "probe", "count": 10, "blocked": True, "from_goal": 0.2, "from_path": 0, "time": 15},
    ]
    _, *later = trials.experiment("detour").phases
    variants: dict[str, dict[str, Any]] = {
        "only the goal replayed": GOAL_ONLY,
        "no walk round the border": {"phases": [one.model_dump(exclude_unset=True) for one in later]},
        "objects found by foraging": {"phases": foraging},
    }
    for label, settings in variants.items():
        success = score_probes(trials.run("detour", settings, ())).success
        yield Row(f"Probes that succeed, with {label} (%)", success, "percent", label=label)


def latent(trials: Trials) -> Iterator[Row]:
    main = score_probes(trials.run("latent")).success
    control = score_probes(trials.run("latent", {"controls.latent": False}, ())).success
    yield Row("Worlds whose first probe succeeds (%)", [main[0], 1], "proportion", "≥ 85", label="intact")
    yield Row("– no encoding before the reward", [control[0], 1], "proportion", label="no latent learning")
    yield Row("– points lost", int(main[0]) - int(control[0]), "points", "≥ 30")
    yield Row("All five probes (%)", main, "percent")


def scripted(trials: Trials) -> Iterator[Row]:
    """The presets with walls, when a planner that covers the arena stands in for the circuit's own replay."""
    settings = {"replay.planner": SCRIPTED["planner"], "replay.interval": SCRIPTED["interval"]}
    for preset in ("detour", "latent"):
        success = score_probes(trials.run(preset, settings, ())).success
        yield Row(f"Probes that succeed in `{preset}` (%)", success, "percent", "≥ 85")


def homing(trials: Trials) -> Iterator[Row]:
    main = 100 * score_probes(trials.run("homing")).error[0]
    yield Row("Distance from home where the escape ends (cm)", main, label="replay")
    for control, label, target in (
        ("plasticity", "path integration alone", "≥ 20"),
        ("replay", "memory without replay", ""),
    ):
        error = 100 * score_probes(without(trials, "homing", control)).error[0]
        yield Row(f"– {label} (cm)", error, target=target, label=label)
        yield Row(f"– with replay, over {label}", [main, error], "ratio", "≤ 0.333", 2)


def homing_uncued(trials: Trials) -> Iterator[Row]:
    error = 100 * score_probes(without(trials, "homing", "position_cue")).error[0]
    yield Row("Distance from home with replay, but no position cue (cm)", error)


def moved_landmark(trials: Trials) -> Iterator[Row]:
    main = score_probes(trials.run("moved-landmark")).success
    yield Row("Probes that go to the new position (%)", main, "percent", "≥ 85", label="intact")
    yield from _control("no replay", main, trials.run("moved-landmark", {"controls.replay": False}))
    yield from _control(
        "no forgetting", main, without(trials, "moved-landmark", "forgetting"), required=False
    )


def rooms(trials: Trials) -> Iterator[Row]:
    main = (scores := score_probes(trials.run("rooms"))).right_door
    yield Row("Probes that take the right door first (%)", main, "percent", "≥ 85", label="intact")
    yield from _control("no between-room replay", main, without(trials, "rooms", "room_replay"), "right_door")
    yield from _control(
        "one memory for all rooms", main, without(trials, "rooms", "context"), "right_door", False
    )
    yield Row("Probes that go on to reach the goal (%)", scores.success, "percent")


def new_wall(trials: Trials) -> Iterator[Row]:
    planners = ["constructive", "random", *["momentum"] * (trials.seed in HELD_OUT)]
    curves = {planner: path_lengths(trials, planner) for planner in planners}
    counts = np.array([*REPLAYS, 2 * REPLAYS[-1]])
    best, *others = (counts[np.append(curve <= GOOD_DETOUR, True).argmax()] for curve in curves.values())
    yield Row(f"Replays of each end to reach {GOOD_DETOUR} times the shortest path: constructive", best)
    for planner, needed in zip(planners[1:], others, strict=True):
        yield Row(f"– {planner}", needed)
        yield Row(f"– replays saved over {planner}", needed - best, target="> 0" * (planner == "random"))
    for planner, curve in curves.items():
        yield Row(f"Path over the shortest, after 1 to 16 replays: {planner}", curve[1:], digits=2)
        for count, length in zip(REPLAYS, curve, strict=True):
            yield Row(f"– {planner}, after {count}", length, digits=2, label=planner, x=count)


def path_lengths(trials: Trials, planner: str) -> Floats:
    """A wall appears once the goal is known. The probes' mean length over the shortest, at each count."""
    to_wall = {"kind": "follow", "through": ["wall1"]}
    probe: dict[str, Any] = {"kind": "probe", "count": 5, "time": 10}
    phases: list[Any] = [
        TO_GOAL,
        REPLAY | {"planner": "coverage"},
        {"kind": "change", "object": "wall1"},
        to_wall,
    ]
    world: dict[str, Any] = {"world.walls": [0.6], "world.absent": ["wall1"]}
    behind = probe | {"blocked": True, "from_goal": 0.2, "from_path": 0.05}
    drawn = lay_out(trials.experiment([*phases, behind], world))
    probe["starts"] = drawn.phases[-1].starts.tolist()
    world |= {"world.goal": drawn.goal.tolist(), "world.walls": drawn.phases[-1].layout.arena.walls.tolist()}
    phases.append(probe)
    for more in np.diff(REPLAYS).tolist():
        replay = {"kind": "replay", "objects": ["wall1"], "count": 2 * more, "planner": planner}
        # The probes have cleared the wall's vectors. It finds them again, and stores nothing on the way.
        phases += [to_wall | {"learn": False, **CLEARED}, replay, probe]
    scores = score_probes(trials.run(phases, world, ()))
    lengths = np.where(scores.reached, np.minimum(scores.detour, FAILED_DETOUR), FAILED_DETOUR)
    return lengths.reshape(len(REPLAYS), -1).mean(axis=1)
