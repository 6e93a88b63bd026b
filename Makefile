PYTHON ?= python3
CORES ?= all
BIN := .venv/bin
UV_VERSION := 0.13.15
OLDEST_TESTS := bpe_encode bpe_train config docs fasta hdf5 released tables text
# Some containers set this. Every job and test would then compile its modules anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-slow test-system test-oldest setup lint lock schema pictures bench

run: setup
	$(BIN)/seqmill run config/config.yaml --cores $(CORES)

test: setup
	$(BIN)/pytest --numprocesses 2

test-slow: setup
	$(BIN)/pytest --numprocesses 2 -m slow

# All that `make test` leaves out. Most need root, the network, or programs that .ci/run installs.
test-system: setup
	$(BIN)/pytest --numprocesses 2 --dist loadgroup -m "network or system or slow" --durations 10

# The oldest release of each library that pyproject.toml allows, on the tests that reach them.
# One process, since a second would compile the same kernels again.
test-oldest: | $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv/oldest
	$(BIN)/uv pip install --quiet --python .venv/oldest --resolution lowest-direct --editable .
	$(BIN)/uv pip install --quiet --python .venv/oldest pytest hypothesis pybigtools
	.venv/oldest/bin/pytest -m "not network and not system" --durations 5 \
		-k "not (run_on_again or half_finished or wide or narrow or test_configs and not README)" \
		$(OLDEST_TESTS:%=tests/*/test_%.py)

pictures: run
	$(BIN)/python scripts/draw_pictures.py

schema: setup
	$(BIN)/python scripts/write_schema.py

setup: .venv/installed

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint

# make bench [FASTA=genome.fa.gz] [TEXT=book.txt.gz] [ONLY=case,case] [OPTIONS=--help]
bench: setup
	@$(BIN)/python benchmarks/bench.py $(if $(FASTA),--fasta "$(FASTA)") \
		$(if $(TEXT),--text "$(TEXT)") $(if $(GLYCANS),--glycans "$(GLYCANS)") \
		$(if $(ONLY),--only "$(ONLY)") $(OPTIONS)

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
