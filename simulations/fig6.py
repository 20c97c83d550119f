"""Fig 6: optimal replay. The seed draws only the mazes that test the beam search."""

from neuromodel.studies import paper

SEED = 2023

results = paper.optimal_replays(SEED, worlds=50)
paper.save("results/paper/fig6.h5", results, SEED)
