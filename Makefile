PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench docs slides

demo: .venv/installed-core
	$(BIN)/pk stream --graph examples/network.csv --learner hedge:eta=1 examples/delays.jsonl

test: .venv/installed-test
	$(BIN)/pytest -n auto

lint: .venv/installed-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-bench
	$(BIN)/pytest bench --benchmark-quiet $(ARGS)

docs: .venv/installed-core
	$(BIN)/python docs/write_cli.py

slides: .venv/installed-core
	$(BIN)/python examples/slides.py slides.png

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.$(if $(filter-out core,$*),[$*])'
	$(BIN)/python -m compileall -q pkcore plugins
	touch $@
