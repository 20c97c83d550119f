# The project's own results. Each target resumes where it stopped, and fails if a criterion is missed.
# To write the manual's tables too: make paper OPTIONS="--tables docs/tables"
STUDY = $(PYTHON) -m neuromodel study $(1) --output results/$(1) $(OPTIONS)

.PHONY: paper paper-spiking validate weights

# The paper's figures, reproduced with the abstract agent. See docs/paper.md.
paper: setup
	$(call STUDY,paper)

# The same claims in spikes, with the abstract agent beside them. See docs/claims.md.
paper-spiking: setup
	$(call STUDY,claims)

# The circuit's properties. See docs/results.md.
validate: setup
	$(call STUDY,circuit)

# Trains every policy again, and replaces the weights that ship in the package.
weights: setup
	$(PYTHON) -m neuromodel.policy --output neuromodel/policy/weights --force
