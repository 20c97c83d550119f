"""Fig 3b, c: policies in one world and in unseen worlds. The single worlds need the train extra."""

from neuromodel.studies import paper

SEED = 2023

results = {
    domain: paper.unseen_worlds(domain, SEED, worlds) | paper.single_worlds(domain, SEED, worlds=25)
    for domain, worlds in (("discrete", 1000), ("continuous", 200))
}
paper.save("results/paper/fig3.h5", results, SEED)
