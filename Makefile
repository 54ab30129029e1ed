PYTHON ?= python3
FILE ?= submissions/pick_profile/plain_loop.py
BIN := .venv/bin

EDITOR_JS := grader/service/static/editor.js

.PHONY: check serve test lint editor wheel clean

check: .venv/base
	@$(BIN)/grader check "$(FILE)"

# Without npm, the page has a plain text box and the browser tests skip.
OPTIONAL_EDITOR := $(if $(shell command -v npm),$(EDITOR_JS))

serve: .venv/server $(OPTIONAL_EDITOR)
	$(BIN)/grader serve

test: .venv/dev $(OPTIONAL_EDITOR)
	$(BIN)/python -m pytest

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict

editor: $(EDITOR_JS)

wheel: $(EDITOR_JS) | $(BIN)/pip
	$(BIN)/pip wheel --quiet --no-deps --wheel-dir dist .

clean:
	rm -rf .venv dist node_modules $(EDITOR_JS)

$(EDITOR_JS): editor/editor.js package.json package-lock.json
	npm ci --ignore-scripts --no-audit --no-fund
	npm run build

# Debian ships Python without ensurepip, so its absence gets a plain message.
$(BIN)/pip:
	$(PYTHON) -m venv .venv || { echo "Install Python's venv module (python3-venv)."; exit 1; }

.venv/base: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/server .venv/dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[$(@F)]'
	@touch $@ .venv/base
