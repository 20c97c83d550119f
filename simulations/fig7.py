"""Fig 7b, c: rooms on a loop."""

from neuromodel.studies import paper

SEED = 2023

results = paper.rooms_on_a_loop(SEED, worlds=100)
paper.save("results/paper/fig7.h5", results, SEED)
