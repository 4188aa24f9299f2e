# Needs only Python 3.11 or later. Each target installs what it uses into .venv.

PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench

demo: .venv/has-optab
	$(BIN)/optab check tests/vectors

test: .venv/has-test
	$(BIN)/pytest -n auto

bench: .venv/has-test
	$(BIN)/python benchmarks/speed.py

lint: .venv/has-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/has-optab: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/has-test .venv/has-lint: .venv/has-%: .venv/has-optab
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@
