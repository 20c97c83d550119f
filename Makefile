# Every target sets up what it needs in .venv. To choose the interpreter: make test SYSTEM_PYTHON=/path/to/python
SYSTEM_PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
PYTHON := $(VENV)/bin/python

.PHONY: demo test setup quick bench docs reference

demo: $(VENV)/installed-rat
	$(PYTHON) -m neuromodel demo

test: docs
	$(PYTHON) -m ruff check
	$(PYTHON) -m ruff format --check
	$(PYTHON) -m mypy
	$(PYTHON) -m pytest -n auto --maxprocesses 4 --dist loadfile

# The tests that matter most.
quick: setup
	$(PYTHON) -m pytest -n 2 --dist loadfile -m quick

setup: $(VENV)/installed-dev

# The figures in docs/speed.md. For some of them: make bench CASES="help preset-shortcut"
bench: setup
	$(PYTHON) benchmarks/run.py $(CASES)

# The searchable manual, in site/.
docs: setup
	$(PYTHON) -m mkdocs build --strict --quiet

# Writes docs/settings.md from the settings.
reference: setup
	$(PYTHON) -c "from neuromodel.settings.reference import markdown; print(markdown(), end='')" > docs/settings.md

$(VENV)/installed-%: pyproject.toml
	test -x $(PYTHON) || $(SYSTEM_PYTHON) -m venv $(VENV)
	$(PYTHON) -m pip install --quiet --editable '.[$*]'
	touch $@

include paper.mk
