PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
# As pip does for an ordinary install. It saves a quarter of a second at each start.
COMPILE := $(BIN)/python -m compileall -q edgelark simcore agents analysis

.PHONY: demo test lint

demo: .venv/.installed
	$(BIN)/edgelark run campus --out runs/demo --force
	@echo "The report is at $(CURDIR)/runs/demo/report.html"

test: .venv/.installed-dev
	$(BIN)/pytest -n 2

lint: .venv/.installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# The target is pip, which comes last, so that a half-made environment is made again.
$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing Edgelark into .venv"
	$(INSTALL) .
	$(COMPILE)
	@touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing Edgelark and all its extras, torch among them, into .venv"
	$(INSTALL) ".[dev,weather,rl,cluster]"
	$(COMPILE)
	@touch .venv/.installed $@
