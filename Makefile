PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
FLAGS ?= --stop_score=18

.PHONY: train test check install

train: .venv/.installed  ## Learn Pong until it is won; or pass other flags, as FLAGS="--env.game=breakout"
	$(BIN)/python -m recipes.quick $(FLAGS)

test: .venv/.developing
	$(BIN)/python -m pytest -q -n 2

check: .venv/.developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/rl-recipes docs --check

install: .venv/.installed

$(BIN)/python:
	@$(PYTHON) -c "import sys; sys.exit(sys.version_info < (3, 14))" || \
		{ echo "Python 3.14 is needed. Install it, or name it: make PYTHON=/path/to/python3.14" >&2; exit 1; }
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet torch==2.13.0 --editable .
	touch $@

.venv/.developing: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@ .venv/.installed
