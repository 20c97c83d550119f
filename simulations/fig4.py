"""Fig 4c: latent learning. The paper has 25 worlds, which leaves an error of 0.05."""

from neuromodel.studies import paper

SEED = 2023

results = paper.latent_learning(SEED, worlds=200)
paper.save("results/paper/fig4.h5", results, SEED)
