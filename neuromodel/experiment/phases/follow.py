"""To objects and points by the shortest way, or along a file."""

from neuromodel._util.errors import NeuromodelError
from neuromodel.experiment.phases.led import Leading
from neuromodel.experiment.phases.planning import Planning
from neuromodel.experiment.route import OVERHANG
from neuromodel.settings.phases import Follow


class Following(Leading[Follow]):
    def plan(self, planning: Planning) -> None:
        if not (file := self.settings.file):
            return self.lead(planning, self.settings, self.settings.through)
        self.path, arena = planning.files[file], self.layout.arena
        if (
            (self.path.positions < arena.low - OVERHANG) | (self.path.positions > arena.high + OVERHANG)
        ).any():
            raise NeuromodelError(
                f"The path '{file}' leaves the arena, which runs from {arena.low.tolist()} to "
                f"{arena.high.tolist()} m. Set 'world.size'."
            )
        self.end, planning.on_route = float(self.path.times[-1]), False
        self.take_path(planning)
