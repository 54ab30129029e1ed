PYTHON ?= python3
FILE ?= submissions/pick_profile/plain_loop.py
BIN := .venv/bin

.PHONY: check test lint clean

check: .venv/base
	@$(BIN)/grader check "$(FILE)"

test: .venv/dev
	$(BIN)/python -m pytest

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict

clean:
	rm -rf .venv dist

# Debian ships Python without ensurepip, so its absence gets a plain message.
$(BIN)/pip:
	$(PYTHON) -m venv .venv || { echo "Install Python's venv module (python3-venv)."; exit 1; }

.venv/base: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@ .venv/base
