"""How hard to push each sheet for a wanted speed, measured from the sheet's own response."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.interpolate import PchipInterpolator

from neuromodel._util.arrays import Floats
from neuromodel._util.cache import cached_file
from neuromodel._util.code import PACKAGE, digest
from neuromodel._util.errors import NeuromodelError
from neuromodel._util.progress import Progress
from neuromodel._util.torus import Torus
from neuromodel.circuit.assembly import Assembly
from neuromodel.circuit.part import Part
from neuromodel.circuit.populations.attractors import Attractors
from neuromodel.circuit.populations.integrators import Integrators
from neuromodel.circuit.populations.rhythms import Rhythms
from neuromodel.circuit.populations.sweepers import Sweepers
from neuromodel.circuit.states import BrainState
from neuromodel.circuit.wiring import link
from neuromodel.engine import Engine
from neuromodel.experiment.agent import Mode
from neuromodel.settings.circuit import CircuitSettings
from neuromodel.settings.experiment import Experiment

LEVELS = np.array([0.08, 0.18, 0.3, 0.45, 0.62, 0.8, 1.0])
"""The pushes that are tried, as shares of the strongest."""
WALKING_PUSH = 0.27
"""Beyond this the response flattens, and then the bump breaks up."""
REPLAY_PUSHES, SWEEP_PUSHES = (0.9, 0.4), (0.7, 0.22)
"""The strongest that the finest and the coarsest sweepers need."""
HEADINGS = np.radians([7, 112, 217, 322])
WALKING_TIME, REPLAY_TIME, CYCLES = 3.0, 0.7, 6
SAMPLE = 0.005
SOURCES = (
    "calibration",
    "modes",
    "neurons",
    "part",
    *(f"populations/{name}" for name in ("attractors", "integrators", "rhythms", "sweepers")),
)
SETTINGS = {"time_step", "theta", "membrane", "sheets", "integrators", "sweepers", "interneurons"}


@dataclass(frozen=True)
class Response:
    """A sheet's answer to each of some pushes."""

    pushes: Floats
    answers: Floats

    def push_for(self, answer: float) -> float:
        return float(np.interp(answer, np.pad(self.answers, (1, 0)), np.pad(self.pushes, (1, 0))))


@dataclass(frozen=True)
class Responses:
    """The integrator's speed, the sweeper's in replay, both in m/s, and the length of a theta sweep, m."""

    walking: Response
    replaying: Response
    sweeping: Response


def responses(circuit: Any, progress: Progress) -> list[Responses]:
    """Those of each code, from the cache if one like it has been measured before."""
    own = circuit.calibrated.model_dump(include=SETTINGS)
    own["sheets"]["synapses"] = "factorised"
    for unused in ("speed", "sweep_length", "running_gain"):
        del own["sweepers"][unused]
    source, tori = digest(PACKAGE / "circuit" / f"{name}.py" for name in SOURCES), circuit.sweepers.tori

    def measure(settings: CircuitSettings, done: int, path: Path) -> None:
        progress("Calibrating", done, len(tori))
        np.save(path, _Rig(settings, tori[done]).measure())
        progress("Calibrating", done + 1, len(tori))

    found = []
    for done, torus in enumerate(tori):
        names = {"integrator": circuit.integrators.names[done], "grid": circuit.sweepers.names[done]}
        neurons = {kind: circuit.neurons[name] for kind, name in names.items() if name in circuit.neurons}
        settings = CircuitSettings(**own, neurons=neurons)
        key = hashlib.sha256(f"{source}{settings.model_dump_json()}{torus}".encode()).hexdigest()[:24]
        curves = np.load(cached_file("speeds", f"{key}.npy", partial(measure, settings, done)))
        found.append(Responses(*(Response(*curve) for curve in curves)))
    return found


class _FixedHeadings(Part):
    def build(self) -> None:
        pool, inputs = (
            self.pool("headings", len(HEADINGS), "heading_x : 1\nheading_y : 1"),
            self.circuit.sweepers.inputs,
        )
        pool.heading_x, pool.heading_y = np.cos(HEADINGS), np.sin(HEADINGS)
        inputs.ring = np.arange(len(inputs)) % len(HEADINGS)
        link(inputs, pool, "ring", "heading_x", "heading_y")


class _Rig(Assembly):
    """Copies of one code's two sheets, one for each push and heading."""

    def __init__(self, settings: CircuitSettings, torus: Torus) -> None:
        super().__init__(Experiment(circuit=settings))
        self._torus, self._levels = torus, np.repeat(LEVELS, len(HEADINGS))
        self._headings = np.tile(np.column_stack([np.cos(HEADINGS), np.sin(HEADINGS)]), (len(LEVELS), 1))
        copies = {f"grid_{number}": torus for number in range(len(self._levels))}
        self.rhythms = self.add(Rhythms)
        self.integrators, self.sweepers = self.add(Integrators, copies, {}), self.add(Sweepers, copies, {})
        self.add(_FixedHeadings)
        self.build()
        self._engine = Engine(self.network, self.clock)

    def measure(self) -> Floats:
        integrators, sweepers, pushes = (
            self.integrators,
            self.sweepers,
            self._levels[:, None] * self._headings,
        )
        share = sweepers.coarseness[0].clip(0)
        replay, sweep = (
            fine ** (1 - share) * coarse**share for fine, coarse in (REPLAY_PUSHES, SWEEP_PUSHES)
        )
        self._enter(Mode.EXPLORE)
        integrators.set("seen", 1)
        integrators.draw(0 * pushes, np.full(len(pushes), 10.0))
        sweepers.set("sweep_push", sweep * self._levels)
        self._follow(sweepers, 2 / self.settings.theta)
        lengths = self._sweep_lengths()

        self._enter(Mode.REPLAY_ONSET)
        self._follow(sweepers, 0.04)
        self._enter(Mode.REPLAY)
        integrators.wake(False)
        self._engine.replan()
        sweepers.lead(replay * pushes)
        replaying = self._speeds(sweepers, REPLAY_TIME)

        integrators.wake(True)
        sweepers.wake(False)
        self._enter(Mode.EXPLORE)
        integrators.draw(0 * pushes, np.zeros(len(pushes)))
        integrators.push(WALKING_PUSH * pushes)
        walking = self._speeds(integrators, WALKING_TIME * max(self._torus.period, 1) ** 0.5)
        curves = _smooth(self._means(walking)), self._means(replaying), self._means(lengths)
        tops = WALKING_PUSH, replay, sweep
        return np.array([_filled_in(top, curve) for top, curve in zip(tops, curves, strict=True)])

    def _enter(self, mode: Mode) -> None:
        self.enter(BrainState(mode, learning=False))
        self._engine.replan()

    def _follow(self, sheets: Attractors, seconds: float) -> Floats:
        """How far each bump has gone along its heading, at every sample."""
        angles = []
        for _ in range(round(seconds / SAMPLE)):
            self._engine.step(round(SAMPLE / self.settings.time_step))
            angles.append(np.angle(sheets.readout()))
        return (self._torus.displacement(np.unwrap(angles, axis=0)) * self._headings).sum(axis=-1)

    def _speeds(self, sheets: Attractors, seconds: float) -> Floats:
        travelled = self._follow(sheets, seconds)
        travelled = travelled[len(travelled) // 12 :]
        return np.polyfit(SAMPLE * np.arange(len(travelled)), travelled, 1)[0]

    def _sweep_lengths(self) -> Floats:
        cycles = np.array([self._follow(self.sweepers, 1 / self.settings.theta) for _ in range(CYCLES)])
        begins, ends = (
            round(share * cycles.shape[1]) - 1
            for share in (self.settings.sweepers.sweep_begins, self.settings.sweepers.sweep_ends)
        )
        return (cycles[:, ends] - cycles[:, begins]).mean(axis=0)

    def _means(self, answers: Floats) -> Floats:
        """Over the headings."""
        means = answers.reshape(len(LEVELS), -1).mean(axis=1)
        if not means[-3:].min() > 1.3 * abs(means[0]):
            raise NeuromodelError(
                "With these settings of the cells and the sheets under 'circuit', a sheet of period "
                f"{self._torus.period:.2f} m holds no bump whose speed grows with its input. Move them "
                "nearer to their defaults."
            )
        return means.clip(0)


def _filled_in(top: float, answers: Floats) -> Floats:
    """Pushes and answers at finer steps, which never fall. Straight lines would cut the curve's corners."""
    levels = np.linspace(0, 1, 41)[1:]
    curve = PchipInterpolator(np.pad(LEVELS, (1, 0)), np.pad(np.maximum.accumulate(answers), (1, 0)))
    return np.array([top * levels, curve(levels)])


def _smooth(speeds: Floats) -> Floats:
    """A cubic through zero, since drift makes each measurement noisy."""
    powers = LEVELS[:, None] ** np.arange(1, 4)
    return powers @ np.linalg.lstsq(powers, speeds)[0]


class VelocityInput:
    """Turns each sheet's displacement into a push. What exceeds its top speed is owed, and paid in later
    steps."""

    def __init__(self, responses: Sequence[Response], tick: float) -> None:
        self._strides = np.pad([response.answers for response in responses], ((0, 0), (1, 0))) * tick
        self._pushes = np.pad([response.pushes for response in responses], ((0, 0), (1, 0)))
        self.owed = np.zeros((len(responses), 2))

    def push(self, displacements: Floats) -> Floats:
        self.owed += displacements
        if not self.owed.any():  # Much of a run is spent standing still.
            return np.zeros_like(self.owed)
        distance = np.hypot(*self.owed.T)
        direction = self.owed / np.maximum(distance, 1e-12)[:, None]
        self.owed = direction * np.maximum(distance - self._strides[:, -1], 0)[:, None]
        pushes = [np.interp(*each) for each in zip(distance, self._strides, self._pushes, strict=True)]
        return direction * np.array(pushes)[:, None]
