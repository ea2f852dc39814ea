PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: demo test lint test-flink

$(VENV)/.base: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.test: $(VENV)/.base
	$(BIN)/pip install --quiet --editable ".[test,lint]"
	touch $@

demo: $(VENV)/.base
	$(BIN)/tsheg build examples/sample.jsonl --output demo-corpus --overwrite
	$(BIN)/tsheg export demo-corpus --output - | sed -n 1,5p

test: $(VENV)/.test
	$(BIN)/pytest

lint: $(VENV)/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Needs Java 17 and Maven.
test-flink: $(VENV)/.test
	$(BIN)/pytest -m flink
