PYTHON ?= python3
COMMA := ,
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
	@mkdir -p demo
	.venv-demo/bin/optuna-meta compare forest:breast_cancer --samplers sdsga,meta,tpe,cmaes \
		--trials 25 --seeds 2 --share-trees --storage sqlite:///demo/study.db --out demo

.venv/installed: INSTALL = --editable ".[all]" --group test --group lint --group benchmarks
.venv-demo/installed: INSTALL = --editable ".[studies]"

%/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < ($(subst .,$(COMMA),$(NEEDED))))' || \
		{ echo "optuna_meta needs Python $(NEEDED) or newer: make PYTHON=python$(NEEDED) $(MAKECMDGOALS)"; exit 1; }
	$(PYTHON) -m venv $*
	$*/bin/pip install --quiet $(INSTALL)
	@touch $@
