PYTHON ?= python3
BIN := .venv/bin
# Tests and agents run with loopback as their only network, where the system allows it.
OFFLINE := scripts/offline

CLIS := tests/agents/clis
NODE := .venv/node

.PHONY: demo test test-slow test-cluster test-agents bench lint wheel-check clean

demo: .venv/demo.stamp
	@$(OFFLINE) $(BIN)/forge-supervisor demo

test: .venv/dev.stamp
	$(OFFLINE) $(BIN)/pytest -q -n auto -m "not npm and not slow" $(ARGS)

test-slow: .venv/dev.stamp
	$(OFFLINE) $(BIN)/pytest -q -n auto -m "slow and not npm" --ignore tests/cluster $(ARGS)

# These mostly wait, so more of them run at once than there are cores.
test-cluster: .venv/dev.stamp .venv/temporal/bin/temporal
	$(OFFLINE) $(BIN)/pytest -q -n 3 -m slow tests/cluster $(ARGS)

test-agents: .venv/dev.stamp $(CLIS)/node_modules/.stamp
	$(OFFLINE) $(BIN)/pytest -q -n auto -k "npm or codex" $(ARGS)

$(NODE)/bin/node: | $(BIN)/python
	scripts/provide-node $(NODE)

.venv/gitea/bin/gitea: | $(BIN)/python
	scripts/provide-program .venv/gitea gitea=1.25.5

.venv/temporal/bin/temporal: | $(BIN)/python
	scripts/provide-program .venv/temporal temporalio-cli=1.7.0

$(CLIS)/node_modules/.stamp: $(CLIS)/package.json | $(NODE)/bin/node
	cd $(CLIS) && PATH="$(CURDIR)/$(NODE)/bin:$$PATH" npm install --ignore-scripts --no-package-lock --no-audit --no-fund
	@touch $@

bench: .venv/dev.stamp .venv/temporal/bin/temporal $(CLIS)/node_modules/.stamp
	$(OFFLINE) $(BIN)/python -m benchmarks $(ARGS)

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
