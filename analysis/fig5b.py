"""Draws and tabulates the results of simulations/fig5b.py."""

from neuromodel import paper
from neuromodel.paper.figures import fig5b
from neuromodel.paper.page import publish

results = paper.load("results/paper/fig5b.h5")
publish("results/paper/fig5b", fig5b.plot(results), fig5b.table(results))
