PYTHON ?= python3
CORES ?= all
BIN := .venv/bin
UV_VERSION := 0.13.15

.PHONY: run test test-system setup lint lock pictures bench

run: setup
	$(BIN)/snakemake --cores $(CORES) --quiet rules host

test: setup
	$(BIN)/pytest --numprocesses 2

# These need root, the network, and the programs that .ci/run installs.
test-system: setup
	$(BIN)/pytest --numprocesses 2 --dist loadgroup -m "network or system" --durations 10

pictures: run
	$(BIN)/python scripts/draw_pictures.py

setup: .venv/installed

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint

# make bench FASTA=genome.fa.gz [WINDOWS=windows.h5] [ONLY=case,case] [OPTIONS=--help]
bench: setup
	@$(BIN)/python benchmarks/bench.py $(if $(FASTA),--fasta "$(FASTA)") \
		$(if $(WINDOWS),--windows "$(WINDOWS)") $(if $(GLYCANS),--glycans "$(GLYCANS)") \
		$(if $(TEXT),--text "$(TEXT)") $(if $(ONLY),--only "$(ONLY)") $(OPTIONS)

lock: $(BIN)/uv
	$(BIN)/uv pip compile pyproject.toml --group dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv==$(UV_VERSION)

# Compiled bytecode takes seconds off every start of Snakemake.
.venv/installed: requirements.lock pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode \
		--requirement requirements.lock --editable .
	touch $@
