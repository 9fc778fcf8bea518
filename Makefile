PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
INSTALL := EDGELARK_SKIP_KERNEL=1 $(PIP) --no-build-isolation --editable
# Neither pip nor the first half of a compilation can use a second core, so they run side by side.
KERNEL_AND := $(MAKE) --silent --jobs 2 kernel
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo dev test lint docs kernel

demo:
	@$(KERNEL_AND) .venv/.installed
	$(BIN)/edgelark run campus --out runs/demo --force
	@echo "The report is at $(CURDIR)/runs/demo/report.html"
	@echo "To watch the run on its map: $(BIN)/edgelark view runs/demo"

dev:
	@$(KERNEL_AND) .venv/.installed-dev

test: dev
	$(BIN)/pytest -n 2

lint: dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

docs:
	@$(KERNEL_AND) .venv/.installed-docs
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env --conf-dir docs \
		--doctree-dir build/doctrees . build/site
	@echo "The manual is at $(CURDIR)/build/site/index.html"

# setup.py compiles only what has changed. Byte code saves a quarter of a second at each start.
kernel: .venv/.build-tools
	$(BIN)/python setup.py --quiet build_ext --inplace
	$(BIN)/python -m compileall -q edgelark simcore agents analysis

# The target is pip, which comes last, so that a half-made environment is made again.
$(BIN)/pip:
	@echo "Setting up .venv and compiling the kernel. On two cores this takes under two minutes."
	$(PYTHON) -m venv .venv

.venv/.build-tools: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP) --no-compile setuptools mypy
	@touch $@

.venv/.installed: .venv/.build-tools setup.py
	@echo "Installing Edgelark into .venv"
	$(INSTALL) .
	@touch $@

.venv/.installed-dev: .venv/.build-tools setup.py
	@echo "Installing Edgelark and all its extras, torch among them, into .venv"
	$(INSTALL) ".[dev,docs,orbits,weather,rl,cluster,tune]"
	@touch .venv/.installed .venv/.installed-docs $@

.venv/.installed-docs: .venv/.build-tools setup.py
	@echo "Installing Edgelark and Sphinx into .venv"
	$(INSTALL) ".[docs]"
	@touch .venv/.installed $@
