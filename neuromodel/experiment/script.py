"""Works out, before any agent exists, where each phase leads the animal and what is there at the time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import singledispatchmethod

import numpy as np

from neuromodel._util.arrays import Bools, Floats, Ints
from neuromodel._util.errors import NeuromodelError
from neuromodel._util.seeds import stream
from neuromodel.experiment.route import OVERHANG, Route
from neuromodel.experiment.starts import probe_starts
from neuromodel.settings.experiment import Experiment
from neuromodel.settings.phases import Change, Cross, Explore, Follow, Led, Phase, Probe, Replay
from neuromodel.settings.world import Point
from neuromodel.world.course import Course, random_wall
from neuromodel.world.foraging import forage
from neuromodel.world.layout import BACK, FORWARD, Layout
from neuromodel.world.trajectory import Trajectory
from neuromodel.world.ways import shortest_way

RESOLUTION = 0.01
"""Seconds between the points at which a path is checked against objects and probe starts."""
GLANCE = 0.1
"""Seconds within range of an object that the circuit needs to take it in."""
LEAST_MOVE = 0.4
"""How far a drawn move takes an object, at least, over the arena's shorter side."""


class Unfit(Exception):
    """This layout does not allow a phase. Another draw may."""


@dataclass(frozen=True, eq=False)
class Act:
    """The geometry of one phase."""

    layout: Layout
    room: int
    """The room in which it begins."""
    path: Trajectory | None = None
    """The agent is led along this, from ``begin`` to ``end``, and then lingers."""
    begin: float = 0.0
    end: float = 0.0
    linger: float = 0.0
    starts: Floats = field(default_factory=lambda: np.zeros((0, 2)))
    start_rooms: Ints = field(default_factory=lambda: np.zeros(0, int))

    def points(self) -> Floats:
        times = np.arange(self.begin, self.end + RESOLUTION / 2, RESOLUTION)
        return self.path.at(times) if self.path else np.zeros((0, 2))


def walked(acts: Sequence[Act], room: int, otherwise: Floats) -> Floats:
    points = [act.points() for act in acts if act.room == room and act.path]
    return np.vstack(points or [otherwise])


class Script:
    """Goes through the phases in order. ``home`` has every object where the settings or the seed put it."""

    def __init__(
        self, experiment: Experiment, route: Route, files: Mapping[str, Trajectory], home: Layout, draw: int
    ) -> None:
        self._experiment, self._world = experiment, experiment.world
        self._route, self._files, self._home, self._draw = route, files, home, draw
        self.layout, self.room, self.position = home, 0, route.path.positions[0]
        for name in self._world.absent:
            self.layout = self._with(name, np.nan)
        self._check_walls()
        if route.source == "generated":
            points = np.vstack([self.position, route.arena.uniform(stream(experiment.seed, "start"), 100)])
            self.position = points[self.layout.obstacles.covers(points).argmin()]
        self._time, self._on_route = 0.0, True
        self._touched = np.zeros(home.positions.shape[:2], bool)
        self._since_goal: list[Act] = []

    def act(self, index: int) -> Act:
        self._index, phase = index, self._experiment.phases[index]
        act = self._act(phase, Act(self.layout, self.room))
        if act.path:
            self._take_path(act, phase)
        if isinstance(phase, Cross):
            door = FORWARD if phase.door == "forward" else BACK
            self.room, self.position = self.layout.beyond(self.room, door)
            self._touched[self.room, FORWARD + BACK - door] = True
        return act

    def _take_path(self, act: Act, phase: Phase) -> None:
        points = act.points()
        if len(self.layout.arena.walls) and (crossing := self.layout.blocked(points[:-1], points[1:])).any():
            raise Unfit(
                f"the path runs through a wall {act.begin + RESOLUTION * crossing.argmax():.1f} s after its "
                "start. Move the wall, or use a generated path."
            )
        if phase.learn and not phase.hide_objects:
            contact = min(self._experiment.circuit.anchors.contact, self._experiment.senses.object_range)
            near = self._near(points, contact)
            self._touched[self.room] |= RESOLUTION * near.sum(axis=0) + act.linger * near[-1] >= GLANCE
        self.position = points[-1]
        self._since_goal.append(act)

    def _near(self, points: Floats, distance: float) -> Bools:
        """Shape (points, objects)."""
        positions = self.layout.positions[self.room]
        return np.column_stack(
            [np.linalg.norm(points - position, axis=1) < distance for position in positions]
        )

    @singledispatchmethod
    def _act(self, phase: Phase, act: Act) -> Act:
        return act

    @_act.register
    def _explore(self, phase: Explore, act: Act) -> Act:
        route, begin = self._route, self._time
        end = min(begin + (phase.time or np.inf), route.duration)
        path = route.path
        if route.source == "generated" and (self._world.walls or not self._on_route):
            self._check_free()
            rng = stream(self._experiment.seed, "path", self._index)
            path = forage(self.layout.arena, end - begin, rng, self._world.speed, self.position)
            path = Trajectory(begin + path.times, path.positions)
        act = replace(act, path=path, begin=begin, end=end)
        if ids := self._world.ids(phase.sought):
            near = self._near(act.points(), self._experiment.senses.object_range)[:, ids] & (
                not phase.hide_objects
            )
            # The agent lingers at the last object, but must have taken in the others as it passed.
            missing = np.cumsum(near, axis=0) * RESOLUTION < GLANCE
            done = near.any(axis=1) & (missing.sum(axis=1) <= (missing & near).any(axis=1))
            if not done.any():
                missed = self._world.object_names[ids[near.sum(axis=0).argmin()]]
                raise Unfit(
                    f"the path never comes within sensing range of {'it' if missed == 'goal' else missed}. "
                    "Move it, or use a longer path."
                )
            act = replace(act, end=begin + RESOLUTION * int(done.argmax()), linger=phase.linger)
        if phase.until_away:
            away = (
                np.linalg.norm(act.points() - self.layout.positions[self.room, 0], axis=1) >= phase.until_away
            )
            if not away.any():
                raise Unfit(f"the path never gets {phase.until_away} m from it. Lower 'explore.until_away'.")
            act = replace(act, end=begin + RESOLUTION * int(away.argmax()))
        self._time = act.end
        return act

    @_act.register
    def _follow(self, phase: Follow, act: Act) -> Act:
        if not phase.file:
            return self._led(phase, phase.through, act)
        path, arena = self._files[phase.file], self.layout.arena
        if (path.positions < arena.low - OVERHANG).any() or (path.positions > arena.high + OVERHANG).any():
            raise NeuromodelError(
                f"The path '{phase.file}' leaves the arena, which runs from {arena.low.tolist()} to "
                f"{arena.high.tolist()} m. Set 'world.size'."
            )
        self._on_route = False
        return replace(act, path=path, end=float(path.times[-1]))

    @_act.register
    def _cross(self, phase: Cross, act: Act) -> Act:
        return self._led(phase, [f"{phase.door}_door"], act)

    def _led(self, phase: Led, stops: Sequence[str | Point], act: Act) -> Act:
        self._check_free()
        times, points = [0.0], [self.position]
        for stop in stops:
            named = isinstance(stop, str)
            ids = self._world.ids([stop]) if isinstance(stop, str) else []
            for target in self.layout.positions[self.room, ids] if named else np.array([stop]):
                if not self.layout.arena.contains(target):
                    where = f"not in room {self.room} at that point" if named else "outside the arena"
                    raise NeuromodelError(f"Phase {self._index} leads to {stop!r}, which is {where}.")
                if (way := shortest_way(self.layout.arena, points[-1], target)) is None:
                    raise Unfit(f"walls shut off {stop!r}. Leave gaps wider than 5 cm.")
                for point in way[1:]:
                    times.append(times[-1] + np.linalg.norm(point - points[-1]).item() / phase.speed)
                    points.append(point)
                times.append(times[-1] + phase.linger * named)
                points.append(points[-1])
        self._on_route = False
        return replace(act, path=Trajectory(np.array(times), np.array(points)), end=times[-1])

    @_act.register
    def _change(self, phase: Change, act: Act) -> Act:
        ids = self._world.ids([phase.object])
        room = self._room_of(ids)
        old, to = self.layout.positions[room, ids], self._home.positions[room, ids]
        if phase.to or phase.remove:
            to = np.array(phase.to or np.nan)
        elif np.isfinite(old).all():
            to = self._moved(old)
        if phase.to and not self.layout.bounds.contains(to).all():
            raise NeuromodelError(f"'change.to' puts '{phase.object}' at {to.tolist()}, outside the arena.")
        self.layout = self._with(phase.object, to)
        self._check_walls()
        if ids == [0]:
            self._since_goal = []
        return replace(act, layout=self.layout)

    def _moved(self, old: Floats) -> Floats:
        arena, rng = self.layout.bounds, stream(self._experiment.seed, "change", self._index, self._draw)
        if len(old) == 2:
            return random_wall(rng, arena, np.linalg.norm(old[0] - old[1]).item(), self._home.goal)
        points = arena.uniform(rng, 100, 0.1)
        return points[(np.linalg.norm(points - old, axis=1) >= LEAST_MOVE * arena.size.min()).argmax()]

    @_act.register
    def _replay(self, phase: Replay, act: Act) -> Act:
        touched = self._touched[self.room]
        named = touched[self._world.ids(phase.objects)]
        if phase.start == "object" and phase.count and not (named.all() and touched.any()):
            raise Unfit(
                f"the replay of phase {self._index} starts at an object that the agent has not touched in "
                "this room. Lead it there first, with a 'follow' phase."
            )
        return act

    @_act.register
    def _probe(self, phase: Probe, act: Act) -> Act:
        if not phase.count:
            return act
        if np.isnan(self.layout.goal).any():
            raise NeuromodelError(f"Phase {self._index} is a probe, but there is no goal. Add it first.")
        if phase.escape:
            self._check_free()
            return act
        rng = stream(self._experiment.seed, "probe starts", self._index)
        paths = [walked(self._since_goal, room, np.zeros((0, 2))) for room in range(self.layout.rooms)]
        if (found := probe_starts(phase, self.layout, paths, rng)) is None:
            raise Unfit(
                "some of 'probe.starts' lie outside the arena, or where walls shut them off."
                if phase.starts
                else f"there is no room for {phase.count} probes {phase.from_goal} m from it and "
                f"{phase.from_path} m from the walked path{', behind a wall' * phase.blocked}. "
                "Lower 'probe.from_goal' or 'probe.from_path', or move the goal."
            )
        return replace(act, start_rooms=found[0], starts=found[1])

    def _room_of(self, ids: Sequence[int]) -> int:
        return -1 if ids[0] == 0 else 0

    def _with(self, name: str, positions: Floats | float) -> Layout:
        ids = self._world.ids([name])
        return self.layout.with_objects(self._room_of(ids), ids, positions)

    def _check_walls(self) -> None:
        if len(self.layout.arena.walls):
            goal = self.layout.goal if np.isfinite(self.layout.goal).all() else self._home.goal
            try:
                Course(self.layout.arena, goal)
            except NeuromodelError as error:
                raise Unfit(f"the walls do not fit. {error}") from None

    def _check_free(self) -> None:
        if self.layout.obstacles.covers(self.position):
            raise Unfit(
                f"phase {self._index} begins with the agent inside a wall, at "
                f"{self.position.round(2).tolist()}. Lead it elsewhere before the wall is added."
            )
