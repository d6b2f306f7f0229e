PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: install run chat test lint

install: $(READY)

run: $(READY)
	$(BIN)/voxdialog serve flows/trains/flow.yaml

chat: $(READY)
	$(BIN)/voxdialog chat flows/trains/flow.yaml

test: $(READY)
	$(BIN)/pytest -n 2

lint: .venv/.extras
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(READY): pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements-dev.txt --editable .
	touch $@

.venv/.extras: $(READY) requirements-extras.txt
	$(BIN)/pip install --quiet --requirement requirements-extras.txt
	touch $@
