"""Fig 5b: memory replay against Q backups."""

from neuromodel.studies import paper

SEED = 2023

results = paper.replay_credit(SEED, worlds=200)
paper.save("results/paper/fig5b.h5", results, SEED)
