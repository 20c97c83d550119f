"""Gathers every figure of the paper, with its table, into one page."""

from neuromodel.studies.paper.page import write_page

print(f"Open {write_page('results/paper')}")
