"""Fig 2d-f: remapping of place and landmark cells."""

from neuromodel.studies import paper

SEED = 2023

results = paper.conjunctive_remapping(SEED, repeats=200)
paper.save("results/paper/fig2.h5", results, SEED)
