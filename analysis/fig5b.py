"""Draws and tabulates the results of simulations/fig5b.py."""

from neuromodel.studies import paper
from neuromodel.studies.paper.figures import fig5b
from neuromodel.studies.paper.page import publish

results = paper.load("results/paper/fig5b.h5")
publish("results/paper/fig5b", fig5b.plot(results), fig5b.table(results))
