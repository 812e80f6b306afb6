PYTHON ?= python3
NEEDED := $(shell cat .python-version)

.PHONY: test lint demo

test: .venv/installed
	.venv/bin/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

lint: .venv/installed
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/lint-imports

demo: .venv-demo/installed
	@echo todo

.venv/installed: INSTALL = --editable ".[all]" --group test --group lint --group benchmarks
.venv-demo/installed: INSTALL = --editable ".[studies]"

%/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < ($(subst .,$(COMMA),$(NEEDED))))' || \
		{ echo "optuna_meta needs Python $(NEEDED) or newer: make PYTHON=python$(NEEDED) $(MAKECMDGOALS)"; exit 1; }
	$(PYTHON) -m venv $*
	$*/bin/pip install --quiet $(INSTALL)
	@touch $@

COMMA := ,
