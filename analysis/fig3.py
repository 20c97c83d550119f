"""Draws and tabulates the results of simulations/fig3.py."""

from neuromodel.studies import paper
from neuromodel.studies.paper.figures import fig3
from neuromodel.studies.paper.page import publish

results = paper.load("results/paper/fig3.h5")
publish("results/paper/fig3", fig3.plot(results), fig3.table(results))
