PYTHON ?= python3
FILE ?= submissions/pick_profile/plain_loop.py
VENV ?= .venv
JOBS ?= auto
BIN := $(VENV)/bin
PYTEST := $(BIN)/python -m pytest --numprocesses $(JOBS) --dist worksteal

# The tests start the grader hundreds of times, and without its caches each start compiles it anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: check serve test test-all lint editor wheel clean

check: $(VENV)/base
	@$(BIN)/grader check "$(FILE)"

serve: $(VENV)/server
	$(BIN)/grader serve

test: $(VENV)/test
	$(BIN)/python -m compileall -q grader
	$(PYTEST) -m 'not (slow or browser or cluster or wine)' $(PYTEST_FLAGS)

test-all: $(VENV)/dev
	$(BIN)/python -m compileall -q grader
	$(PYTEST) $(PYTEST_FLAGS)

lint: $(VENV)/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports --no-cache --no-logo

# The bundle is kept in git, because an install from a git URL runs no npm.
editor:
	npm ci --ignore-scripts --no-audit --no-fund
	npm run build

wheel: | $(BIN)/pip
	$(BIN)/pip wheel --quiet --no-deps --wheel-dir dist .

clean:
	rm -rf $(VENV) dist node_modules

# Debian ships Python without ensurepip, so its absence gets a plain message.
$(BIN)/pip:
	$(PYTHON) -m venv $(VENV) || { echo "Install Python's venv module (python3-venv)."; exit 1; }

$(VENV)/base: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

$(VENV)/server $(VENV)/test $(VENV)/dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[$(@F)]'
	@touch $@ $(VENV)/base
