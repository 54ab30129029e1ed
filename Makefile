PYTHON ?= python3
FILE ?= submissions/pick_profile/plain_loop.py
VENV ?= .venv
JOBS ?= auto
BIN := $(VENV)/bin

# The tests start the grader hundreds of times, and without its caches each start compiles it anew.
unexport PYTHONDONTWRITEBYTECODE

EDITOR_JS := grader/service/static/editor.js

.PHONY: check serve test lint editor wheel clean

check: $(VENV)/base
	@$(BIN)/grader check "$(FILE)"

# Without npm, the page has a plain text box and the browser tests skip.
OPTIONAL_EDITOR := $(if $(shell command -v npm),$(EDITOR_JS))

serve: $(VENV)/server $(OPTIONAL_EDITOR)
	$(BIN)/grader serve

# The tests start hundreds of Pythons, which may be set not to cache bytecode themselves.
test: $(VENV)/dev $(OPTIONAL_EDITOR)
	$(BIN)/python -m compileall -q grader
	$(BIN)/python -m pytest --numprocesses $(JOBS) --dist worksteal $(PYTEST_FLAGS)

lint: $(VENV)/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports --no-cache --no-logo

editor: $(EDITOR_JS)

wheel: $(EDITOR_JS) | $(BIN)/pip
	$(BIN)/pip wheel --quiet --no-deps --wheel-dir dist .

clean:
	rm -rf $(VENV) dist node_modules $(EDITOR_JS)

$(EDITOR_JS): editor/editor.js package.json package-lock.json
	npm ci --ignore-scripts --no-audit --no-fund
	npm run build

# Debian ships Python without ensurepip, so its absence gets a plain message.
$(BIN)/pip:
	$(PYTHON) -m venv $(VENV) || { echo "Install Python's venv module (python3-venv)."; exit 1; }

$(VENV)/base: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

$(VENV)/server $(VENV)/dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[$(@F)]'
	@touch $@ $(VENV)/base
