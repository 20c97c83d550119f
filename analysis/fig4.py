"""Draws and tabulates the results of simulations/fig4.py."""

from neuromodel.studies import paper
from neuromodel.studies.paper.figures import fig4
from neuromodel.studies.paper.page import publish

results = paper.load("results/paper/fig4.h5")
publish("results/paper/fig4", fig4.plot(results), fig4.table(results))
