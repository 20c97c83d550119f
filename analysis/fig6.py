"""Draws and tabulates the results of simulations/fig6.py."""

from neuromodel import paper
from neuromodel.paper.figures import fig6
from neuromodel.paper.page import publish

results = paper.load("results/paper/fig6.h5")
publish("results/paper/fig6", fig6.plot(results), fig6.table(results))
