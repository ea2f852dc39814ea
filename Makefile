PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

OLDEST = .cache/oldest-beam

.PHONY: demo test lint test-oldest-beam test-flink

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

# The base install, without torch, beside the oldest Beam that pyproject.toml allows. `make test` has the newest.
test-oldest-beam:
	$(PYTHON) -m venv --clear $(OLDEST)
	$(OLDEST)/bin/pip install --quiet --editable . pytest hypothesis \
		"$$(sed -n 's/.*"apache-beam>=\([0-9.]*\),.*/apache-beam==\1.0/p' pyproject.toml)"
	$(OLDEST)/bin/pytest tests/transforms tests/pipelines/test_local.py tests/test_base_install.py

# Needs Java 17 and Maven.
test-flink: $(VENV)/.test
	$(BIN)/pytest -m flink
