PYTHON ?= python3
BIN := .venv/bin
OLDEST := build/oldest

.PHONY: demo test test-oldest lint

demo: .venv/.base
	$(BIN)/graphbert demo

test: lint
	$(BIN)/pytest

# TESTS narrows it. Plugins are off, since a newer library's plugin is missing from the older one.
test-oldest: $(OLDEST)/.installed
	PYTHONPATH="$(CURDIR)/$(OLDEST)" PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 $(BIN)/pytest $(TESTS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

.venv/.base: setup.cfg constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/.dev: .venv/.base
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

$(OLDEST)/.installed: constraints-oldest.txt | .venv/.dev
	rm -rf $(OLDEST)
	$(BIN)/pip install --quiet --no-deps --target $(OLDEST) --requirement $<
	touch $@
