"""Draws and tabulates the results of simulations/fig2.py."""

from neuromodel.studies import paper
from neuromodel.studies.paper.figures import fig2
from neuromodel.studies.paper.page import publish

results = paper.load("results/paper/fig2.h5")
publish("results/paper/fig2", fig2.plot(results), fig2.table(results))
