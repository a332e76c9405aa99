# Every Python target first sets up .venv, with $(PYTHON), which must be 3.11 or newer.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
WEB := tests/export/web

.PHONY: demo test web lint format models clean

demo: $(VENV)/.run
	mkdir -p build
	$(BIN)/voronet compile models/digits-train.csv --label digit --test models/digits-test.csv \
		-o build/digits.onnx -o build/digits.vnet
	$(BIN)/voronet predict build/digits.onnx models/digits-test.csv -o build/digits-labels.csv
	head -n 6 build/digits-labels.csv

test: $(VENV)/.test
	$(BIN)/pytest -n 2

# Installs onnxruntime-web with npm. Until then, the tests that need it are skipped.
web: $(WEB)/node_modules/.installed

lint: $(VENV)/.lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(VENV)/.lint
	$(BIN)/ruff format

models: $(VENV)/.run
	cd models && PATH="$(abspath $(BIN)):$$PATH" sh rebuild.sh

clean:
	rm -rf build dist .venv $(WEB)/node_modules

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "voronet needs Python 3.11 or newer: try make PYTHON=python3.12" >&2; exit 1; }
	$(PYTHON) -m venv $(VENV)

$(VENV)/.run: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	touch $@

$(VENV)/.test $(VENV)/.lint: $(VENV)/.%: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[$*]'
	touch $@ $(VENV)/.run

$(WEB)/node_modules/.installed: $(WEB)/package.json
	cd $(WEB) && npm install --no-package-lock --ignore-scripts --no-audit --no-fund
	touch $@
