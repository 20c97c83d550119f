"""The world and the animal's place in it, as the phases that have been planned so far will leave them."""

from collections.abc import Mapping

import numpy as np

from neuromodel._util.arrays import Bools, Floats
from neuromodel._util.errors import NeuromodelError
from neuromodel._util.seeds import stream
from neuromodel.experiment.knowledge import Past
from neuromodel.experiment.placement import joined, shut_in
from neuromodel.experiment.route import Route
from neuromodel.settings.experiment import Experiment
from neuromodel.settings.phases import Explore, Phase
from neuromodel.world.course import Course
from neuromodel.world.layout import FORWARD, Layout
from neuromodel.world.trajectory import Trajectory

RESOLUTION = 0.01
"""Seconds between the points at which a path is checked against objects and probe starts."""
GLANCE = 0.1
"""Seconds within range of an object that the circuit needs to take it in."""


class Unfit(Exception):
    """This layout does not allow a phase. Another draw may."""


class Planning:
    """``home`` has every object where the settings or the seed put it, and ``layout`` those that are
    there."""

    def __init__(
        self,
        experiment: Experiment,
        route: Route,
        files: Mapping[str, Trajectory],
        home: Layout,
        layout: Layout,
        draw: int,
        past: Past | None,
    ) -> None:
        self.experiment, self.route, self.files = experiment, route, files
        self.home, self.layout, self.draw = home, layout, draw
        self.index, self.time, self.on_route = 0, 0.0, True
        """The phase, how much of the route is used up, and whether the animal stands at that point of it."""
        self.touched = np.zeros(home.positions.shape[:2], bool)
        self.walks: list[tuple[int, Floats]] = []
        """The room and the points of each stretch along which it has been led."""
        self.goal_placed = 0
        """How many of those came before the goal was last placed."""
        self.sessions = 0
        """How many phases of trials there have been."""
        self.check_walls()
        self.room, self.position = self._start(past)
        if past:
            self.touched |= past.touched
            for since in (False, True):
                self.goal_placed = len(self.walks)
                for room in np.unique(past.walked_room[past.since_goal == since]).tolist():
                    self.walks.append(
                        (room, past.walked[(past.since_goal == since) & (past.walked_room == room)])
                    )
            if not np.array_equal(layout.goal, past.left[-1, 0], equal_nan=True):
                self.goal_placed = len(self.walks)

    @property
    def goal(self) -> Floats:
        """Where it is, or else where it will be put."""
        return self.layout.goal if np.isfinite(self.layout.goal).all() else self.home.goal

    @property
    def carrying(self) -> float:
        """Seconds that it takes to carry the animal."""
        return self.experiment.handling.lift_time + self.experiment.handling.settle_time

    def rng(self, name: str, *indices: int) -> np.random.Generator:
        return stream(self.experiment.seed, name, self.index, *indices)

    def walk(self, points: Floats, phase: Phase, linger: float = 0.0, interval: float = RESOLUTION) -> None:
        """Note that the animal is led along these points, ``interval`` seconds apart, and lingers at the
        last."""
        if phase.learn and not phase.hide_objects:
            near = self.near(
                points, min(self.experiment.circuit.anchors.contact, self.experiment.senses.object_range)
            )
            self.touched[self.room] |= interval * near.sum(axis=0) + linger * near[-1] >= GLANCE
        if len(points := points[np.isfinite(points[:, 0])]):
            self.position = points[-1]
            self.walks.append((self.room, points))

    def walked(self, room: int, which: slice) -> Floats:
        return np.vstack([np.zeros((0, 2)), *(points for own, points in self.walks[which] if own == room)])

    def near(self, points: Floats, distance: float) -> Bools:
        """Shape (points, objects)."""
        positions = self.layout.positions[self.room]
        return np.column_stack(
            [np.linalg.norm(points - position, axis=1) < distance for position in positions]
        )

    def check_walls(self) -> None:
        if not len(self.layout.arena.solids):
            return
        try:
            Course(self.layout.arena, self.goal)
        except NeuromodelError as error:
            raise Unfit(f"the walls do not fit. {error}") from None
        doors = self.layout.positions[:, FORWARD:].reshape(-1, 2)
        if self.layout.rooms > 1 and not joined(self.layout.arena, self.goal, doors).all():
            raise Unfit("a barrier stands on a door, or shuts it off. Move it, or set 'world.doors'.")

    def check_free(self) -> None:
        if self.layout.obstacles.covers(self.position):
            raise Unfit(
                f"phase {self.index} begins with the agent inside a wall, at "
                f"{self.position.round(2).tolist()}. Lead it elsewhere before the wall is added."
            )

    def _start(self, past: Past | None) -> tuple[int, Floats]:
        world, arena, first = self.experiment.world, self.layout.arena, self.route.path.positions[0]
        recorded, drawn_goal = self.route.source != "generated", not (world.goal or past)
        if world.start:
            start, self.on_route = np.array(world.start), False
            if not arena.contains(start) or self.layout.obstacles.covers(start):
                raise Unfit(f"'world.start' at {list(world.start)} is inside a wall, or outside the arena.")
            if drawn_goal and not joined(arena, self.goal, start[None]).all():
                raise Unfit(f"walls shut off 'world.start' at {list(world.start)}.")
            return 0, start
        if past and not (recorded and isinstance(self.experiment.phases[0], Explore)):
            room, start = int(past.walked_room[-1]), past.walked[-1]
            if arena.contains(start) and not self.layout.obstacles.covers(start):
                self.on_route = False
                return room, start
        if recorded:
            return 0, first
        if drawn_goal and len(arena.walls) and shut_in(arena, self.goal):
            raise Unfit("walls shut it in. Set 'world.goal'.")
        points = np.vstack([first, arena.uniform(stream(self.experiment.seed, "start"), 100)])
        if not (fit := joined(arena, self.goal, points)).any():
            fit = ~self.layout.obstacles.covers(points)  # The goal is boxed in, for now.
        return 0, points[fit.argmax()]
