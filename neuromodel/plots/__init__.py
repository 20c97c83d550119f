"""Figures of runs and recordings. Each function draws with one call, and returns Matplotlib axes."""

from neuromodel.plots.events import event
from neuromodel.plots.figures import save
from neuromodel.plots.imagined import replay
from neuromodel.plots.maps import rate_maps
from neuromodel.plots.probing import probes, recall
from neuromodel.plots.rest import ripples
from neuromodel.plots.running import trials
from neuromodel.plots.spikes import raster
from neuromodel.plots.walks import paths

__all__ = ["event", "paths", "probes", "raster", "rate_maps", "recall", "replay", "ripples", "save", "trials"]
