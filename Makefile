VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
BIN := .venv/bin
FLAGS ?= --stop_score=18
require_version = @$(1) -V | grep -qF "Python $(VERSION)." || { echo "Python $(VERSION) is needed. $(2)" >&2; exit 1; }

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
	$(call require_version,$(PYTHON),Install it or name it: make PYTHON=/path/to/python$(VERSION))
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(call require_version,$(BIN)/python,Delete .venv and try again.)
	$(BIN)/python -m pip install --quiet torch==2.13.0 --editable .
	touch $@

.venv/.developing: pyproject.toml | $(BIN)/python
	$(call require_version,$(BIN)/python,Delete .venv and try again.)
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@ .venv/.installed
