"""To objects and points by the shortest way, or along a file."""

from neuromodel.experiment.phases.led import Leading
from neuromodel.experiment.phases.planning import Planning
from neuromodel.experiment.route import check_path
from neuromodel.settings.phases import Follow


class Following(Leading[Follow]):
    def plan(self, planning: Planning) -> None:
        if not (file := self.settings.file):
            return self.lead(planning, self.settings, self.settings.through)
        self.path = planning.files[file]
        check_path(self.layout.arena, self.path, file)
        self.end, planning.on_route = float(self.path.times[-1]), False
        self.take_path(planning)
