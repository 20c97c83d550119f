# Every target sets up what it needs in .venv. To choose the interpreter: make test SYSTEM_PYTHON=python3.13
SYSTEM_PYTHON ?= python3
VENV ?= .venv
PYTHON := $(VENV)/bin/python

.PHONY: demo test setup validate bench docs

demo: $(VENV)/installed-rat
	$(PYTHON) -m neuromodel demo

test: setup
	$(PYTHON) -m ruff check
	$(PYTHON) -m ruff format --check
	$(PYTHON) -m mypy
	$(PYTHON) -m pytest -n auto --maxprocesses 4 --dist loadfile

setup: $(VENV)/installed-dev

# The table in docs/results.md.
validate: setup
	$(PYTHON) simulations/circuit.py
	$(PYTHON) analysis/circuit.py

# The figures in docs/speed.md. For some of them: make bench CASES="help preset-shortcut"
bench: setup
	$(PYTHON) benchmarks/run.py $(CASES)

docs: setup
	$(PYTHON) -c "from neuromodel.settings.reference import markdown; print(markdown(), end='')" > docs/settings.md

$(VENV)/installed-%: pyproject.toml
	test -x $(PYTHON) || $(SYSTEM_PYTHON) -m venv $(VENV)
	$(PYTHON) -m pip install --quiet --editable '.[$*]'
	touch $@

include paper.mk
