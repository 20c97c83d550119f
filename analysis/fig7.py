"""Draws and tabulates the results of simulations/fig7.py."""

from neuromodel.studies import paper
from neuromodel.studies.paper.figures import fig7
from neuromodel.studies.paper.page import publish

results = paper.load("results/paper/fig7.h5")
publish("results/paper/fig7", fig7.plot(results), fig7.table(results))
