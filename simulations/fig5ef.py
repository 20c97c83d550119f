"""Fig 5e, f: homing under path-integration noise."""

from neuromodel.studies import paper

SEED = 2023

results = {domain: paper.homing_errors(domain, SEED) for domain in ("discrete", "continuous")}
paper.save("results/paper/fig5ef.h5", results, SEED)
