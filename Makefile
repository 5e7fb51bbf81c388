PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses auto

.PHONY: all test quick lint bench clean

all: .venv/installed
	$(BIN)/toolcrib -C . build
	$(BIN)/toolcrib -C . check > /dev/null
	$(BIN)/toolcrib -C . run get_current_time

test: .venv/installed-dev
	$(PYTEST)

quick: .venv/installed-dev
	$(PYTEST) -m "not slow"

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	for script in agents/*/tools.py; do $(BIN)/mypy $$script || exit; done
	$(BIN)/lint-imports --no-cache
	shellcheck .ci/run $$(git ls-files '*.sh')

bench: .venv/installed-bench
	$(BIN)/python -m bench $(ONLY)

clean:
	-$(BIN)/toolcrib host stop
	-$(BIN)/toolcrib -C . clean
	rm -rf .venv

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "toolcrib needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	$(BIN)/python -m compileall -q src
	touch $@

.venv/installed-%: .venv/installed
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[$*]'
	touch $@
