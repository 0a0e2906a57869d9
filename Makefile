PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip --quiet --disable-pip-version-check
LUA_TOOLS := $(VENV)/lua-tools
COMPOSE := $(VENV)/compose
PYTHON_3_13 := $(VENV)/python-3.13

.PHONY: run demo test test-browser test-wheel chaos matrix bench lint format requirements

run: $(VENV)/.run
	@exec $(BIN)/inventory serve $(ARGS)

demo: $(VENV)/.run
	@$(BIN)/inventory demo $(ARGS)

test: $(VENV)/.dev $(COMPOSE)/.installed
	$(BIN)/pytest $(ARGS)

test-browser: $(VENV)/.dev
	BROWSER_TESTS=1 $(BIN)/pytest tests/browser $(ARGS)

# On this Python, and on the one that the container has.
test-wheel: $(PYTHON_3_13)/.installed
	tests/operations/wheel.sh $(PYTHON)
	tests/operations/wheel.sh $(PYTHON_3_13)/bin/python

# BENCH is a module of benchmarks/.
BENCH ?= checkout
bench: $(VENV)/.dev
	$(BIN)/python -m benchmarks.$(BENCH) $(ARGS)

# Every fault, several times over. SEED repeats a run's choices.
ROUNDS ?= 5
SEED ?= $(shell date +%s)
chaos: $(VENV)/.dev
	CHAOS_SEED=$(SEED) CHAOS_ROUNDS=$(ROUNDS) $(BIN)/pytest tests/faults $(ARGS)

# What depends on the servers, again on Valkey with Postgres 14, and on Debian's Redis 7.0.
ON_SERVERS := tests/lua tests/writes tests/api tests/stock \
  tests/faults/test_redis_faults.py tests/faults/test_failover.py
matrix: $(VENV)/.dev
	$(BIN)/python -m tests.faults.matrix $(or $(ARGS),$(ON_SERVERS))

lint: $(VENV)/.dev $(LUA_TOOLS)/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(LUA_TOOLS)/bin/selene lua
	$(LUA_TOOLS)/bin/stylua --check lua

format: $(VENV)/.dev $(LUA_TOOLS)/.installed
	$(BIN)/ruff check --fix-only --quiet .
	$(BIN)/ruff format --quiet .
	$(LUA_TOOLS)/bin/stylua lua

# Pins the versions that pyproject.toml allows. Needs uv.
UV ?= uv
EXPORT := $(UV) export --quiet --no-hashes --no-header --no-annotate --no-emit-project
requirements:
	$(EXPORT) --no-dev --output-file requirements.txt
	$(EXPORT) --only-dev --output-file requirements-dev.txt

$(VENV)/.run: pyproject.toml requirements.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or newer is needed: make PYTHON=/path/to/python")'
	@echo "Installing dependencies into $(VENV)"
	@$(PYTHON) -m venv $(VENV)
	@$(PIP) install --requirement requirements.txt
	@$(PIP) install --no-deps --editable .
	@touch $@

$(VENV)/.dev: $(VENV)/.run requirements-dev.txt
	@$(PIP) install --requirement requirements-dev.txt
	@touch $@

$(LUA_TOOLS)/.installed: | $(VENV)/.run
	$(BIN)/python -m inventory.embedded.install $(LUA_TOOLS) 'selene 0.29.*' 'stylua 2.5.*'

$(COMPOSE)/.installed: | $(VENV)/.run
	$(BIN)/python -m inventory.embedded.install $(COMPOSE) 'docker-compose >=2.24'

$(PYTHON_3_13)/.installed: | $(VENV)/.run
	$(BIN)/python -m inventory.embedded.install $(PYTHON_3_13) 'python 3.13.*'
