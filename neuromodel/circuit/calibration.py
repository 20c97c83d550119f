"""How hard to push each sheet for a wanted speed, measured from the sheet's own response."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel._util.cache import cached_file
from neuromodel._util.code import PACKAGE, digest
from neuromodel._util.errors import NeuromodelError
from neuromodel._util.progress import Progress
from neuromodel._util.torus import Torus
from neuromodel.circuit.assembly import Assembly
from neuromodel.circuit.populations.sheets import Sheets
from neuromodel.engine import Engine
from neuromodel.settings.circuit import CircuitSettings
from neuromodel.settings.experiment import Experiment
from neuromodel.settings.neurons import Leaky

# Beyond the last push the response flattens, and then the bump breaks up.
PUSHES = np.array([0.008, 0.02, 0.05, 0.1, 0.15, 0.19, 0.225])
HEADINGS = np.radians([10, 55, 100, 145])
SAMPLE = 0.005
DURATIONS = {False: 6.0, True: 0.6}
SOURCES = ("calibration", "modes", "neurons", "part", "populations/sheets")


@dataclass(frozen=True)
class SpeedCurve:
    """The bump's speed in m/s at each of ``PUSHES``, while behaving and in replay."""

    behaving: Floats
    replaying: Floats


def speed_curves(circuit: Assembly, sheets: Sheets, progress: Progress) -> list[SpeedCurve]:
    """One curve for each sheet, from the cache if one like it has been measured before."""
    own = circuit.calibrated.model_dump(include={"time_step", "theta", "membrane", "sheets"})
    own["sheets"]["synapses"] = "factorised"
    source = digest(PACKAGE / "circuit" / f"{name}.py" for name in SOURCES)

    def measure(settings: CircuitSettings, done: int, path: Path) -> None:
        progress("Calibrating", done, len(sheets.tori))
        np.save(path, _measure(settings, sheets.tori[done]))
        progress("Calibrating", done + 1, len(sheets.tori))

    curves = []
    for done, (name, torus) in enumerate(zip(sheets.names, sheets.tori, strict=True)):
        settings = CircuitSettings(**own, neurons={"grid": circuit.neurons.get(name, Leaky())})
        key = hashlib.sha256(f"{source}{settings.model_dump_json()}{torus}".encode()).hexdigest()[:24]
        curves.append(
            SpeedCurve(*np.load(cached_file("speeds", f"{key}.npy", partial(measure, settings, done))))
        )
    return curves


def _measure(settings: CircuitSettings, torus: Torus) -> Floats:
    headings = np.tile(np.column_stack([np.cos(HEADINGS), np.sin(HEADINGS)]), (len(PUSHES), 1))
    pushes = np.repeat(PUSHES, len(HEADINGS))[:, None] * headings
    rig = Assembly(Experiment(circuit=settings))
    sheets = rig.add(Sheets, {f"grid_{number}": torus for number in range(len(pushes))}, {})
    rig.build()
    engine = Engine(rig.network, rig.clock)
    steps = round(SAMPLE / settings.time_step)
    sheets.set("enabled", 1)
    sheets.set("excited", 1)
    sheets.draw(0 * pushes, np.full(len(pushes), 2.0))
    engine.step(100 * steps)
    sheets.draw(0 * pushes, np.zeros(len(pushes)))
    sheets.push(pushes)

    speeds = []
    for replaying, duration in DURATIONS.items():
        sheets.set("replaying", replaying)
        sheets.set("theta_on", not replaying)
        engine.step(round(duration / 8 / settings.time_step))
        times = np.arange(0, duration, SAMPLE)
        angles = []
        for _ in times:
            engine.step(steps)
            angles.append(np.angle(sheets.readout()))
        travelled = (torus.displacement(np.unwrap(angles, axis=0)) * headings).sum(axis=-1)
        speeds.append(np.polyfit(times, travelled, 1)[0].reshape(len(PUSHES), -1).mean(axis=1))
    if not (np.diff(speeds, prepend=0) > 0).all():
        raise NeuromodelError(
            "With these 'circuit.sheets', 'circuit.membrane' and 'circuit.neurons' settings, a sheet of "
            "period "
            f"{torus.period:.2f} m "
            "holds no bump whose speed grows with its input. Move them nearer to their defaults."
        )
    return np.array(speeds)


class VelocityInput:
    """Turns each sheet's displacement into a push. What exceeds its top speed is owed, and paid in later
    steps."""

    def __init__(self, speeds: Sequence[Floats], tick: float) -> None:
        self._strides = np.pad(speeds, ((0, 0), (1, 0))) * tick
        self._pushes = np.pad(PUSHES, (1, 0))
        self.owed = np.zeros((len(speeds), 2))

    def push(self, displacements: Floats) -> Floats:
        self.owed += displacements
        if not self.owed.any():  # Much of a run is spent standing still.
            return np.zeros_like(self.owed)
        distance = np.hypot(*self.owed.T)
        direction = self.owed / np.maximum(distance, 1e-12)[:, None]
        self.owed = direction * np.maximum(distance - self._strides[:, -1], 0)[:, None]
        pushes = [
            np.interp(d, strides, self._pushes) for d, strides in zip(distance, self._strides, strict=True)
        ]
        return direction * np.array(pushes)[:, None]
