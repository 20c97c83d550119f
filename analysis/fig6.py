"""Draws and tabulates the results of simulations/fig6.py."""

from neuromodel.studies import paper
from neuromodel.studies.paper.figures import fig6
from neuromodel.studies.paper.page import publish

results = paper.load("results/paper/fig6.h5")
publish("results/paper/fig6", fig6.plot(results), fig6.table(results))
