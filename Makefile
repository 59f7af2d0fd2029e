PYTHON ?= python3
BIN := .venv/bin
# Tests and agents run with loopback as their only network, where the system allows it.
OFFLINE := scripts/offline

.PHONY: demo test lint wheel-check clean

demo: .venv/demo.stamp
	@$(OFFLINE) $(BIN)/forge-supervisor demo

test: .venv/dev.stamp
	$(OFFLINE) $(BIN)/pytest -q -n auto -m "not npm" $(ARGS)

lint: .venv/dev.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel-check: .venv/dev.stamp
	scripts/check-wheel

clean:
	rm -rf .venv dist .mypy_cache .pytest_cache .ruff_cache .hypothesis .import_linter_cache

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/%.stamp: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[$*]"
	@touch $@
