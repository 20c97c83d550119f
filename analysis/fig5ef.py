"""Draws and tabulates the results of simulations/fig5ef.py."""

from neuromodel.studies import paper
from neuromodel.studies.paper.figures import fig5ef
from neuromodel.studies.paper.page import publish

results = paper.load("results/paper/fig5ef.h5")
publish("results/paper/fig5ef", fig5ef.plot(results), fig5ef.table(results))
