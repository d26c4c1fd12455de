PYTHON ?= python3
BIN := .venv/bin
STAGED ?= build/staged

.PHONY: demo test lint types staged bench

demo: .venv/installed
	$(BIN)/outsample run configs/mtcars.yaml

# In their own order, the files with a few long tests do not come last, when one core would idle.
test: .venv/installed-dev
	$(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder

lint: staged
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	cd $(STAGED) && $(CURDIR)/$(BIN)/lint-imports $(CURDIR)/.importlinter --no-cache

types: staged
	cd $(STAGED) && $(CURDIR)/$(BIN)/mypy --config-file $(CURDIR)/pyproject.toml \
		--cache-dir $(abspath $(STAGED))-cache -p outsample

# mypy and import-linter do not follow the package mapping in pyproject.toml, so they check a copy
# that is laid out as installed.
staged: .venv/installed-dev
	rm -rf $(STAGED) && mkdir -p $(STAGED)
	cp -R outsample $(STAGED) && cp -R cli flows tasks $(STAGED)/outsample

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks.speed

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -c constraints.txt -e .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[dev]"
	touch $@ .venv/installed
