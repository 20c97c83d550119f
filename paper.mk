# The paper's figures, reproduced with the abstract agent. See docs/paper.md.

PAPER := results/paper
PAPER_FIGURES := fig2 fig3 fig4 fig5b fig5ef fig6 fig7
PAPER_DRAWING := $(wildcard neuromodel/studies/paper/figures/*.py) $(addprefix neuromodel/studies/paper/,tables.py page.py)
PAPER_MODEL := $(filter-out $(PAPER_DRAWING),$(wildcard neuromodel/policy/weights/*.npz \
	$(addprefix neuromodel/,abstract/*.py studies/paper/*.py planners/*.py policy/*.py world/*.py)))

.PHONY: paper paper-spiking weights
.PRECIOUS: $(PAPER)/%.h5

paper: $(PAPER_FIGURES:%=$(PAPER)/%.csv) | setup
	$(PYTHON) analysis/paper_page.py

# The same claims in spikes, with the abstract agent beside them. See docs/claims.md.
paper-spiking: setup
	$(PYTHON) simulations/claims.py
	$(PYTHON) analysis/claims.py

$(PAPER)/%.h5: simulations/%.py $(PAPER_MODEL) | setup
	$(PYTHON) $<

$(PAPER)/%.csv: analysis/%.py $(PAPER)/%.h5 $(PAPER_DRAWING) | setup
	$(PYTHON) $<

# Trains every policy again, and replaces the weights that ship in the package.
weights: setup
	$(PYTHON) -m neuromodel.policy --output neuromodel/policy/weights --force
