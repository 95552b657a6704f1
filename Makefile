PYTHON ?= python3.11
BIN := .venv/bin
QUICKSTART := runs/quickstart-$(shell date +%Y%m%d-%H%M%S)

.PHONY: quickstart install test lint constraints

quickstart: install
	$(BIN)/spanwright fit --config quickstart --run_dir $(QUICKSTART)
	$(BIN)/spanwright test --ckpt_path $(QUICKSTART)/checkpoints/best.ckpt
	head -n 6 $(QUICKSTART)/splits/test.jsonl | $(BIN)/spanwright predict $(QUICKSTART)/model - --to marked

install: .venv/installed

test: .venv/installed-with-extras
	$(BIN)/pytest --numprocesses 2 --dist worksteal

lint: .venv/installed-with-extras
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Pins what is in .venv now. A local label such as +cpu would tie the pin to one package index.
constraints:
	$(BIN)/pip freeze --exclude-editable | sed 's/+.*//' > constraints.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --constraint constraints.txt --editable .
	touch $@

.venv/installed-with-extras: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --no-compile --constraint constraints.txt --editable '.[parquet,tokenizers,dev]'
	touch $@ .venv/installed
