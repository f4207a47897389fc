# Needs only Python 3.11 or later. uv goes into .uv/ and installs the locked packages into .venv/.
PYTHON ?= python3
UV := .uv/bin/uv
BIN := .venv/bin
SYNC := $(UV) sync --frozen --inexact --compile-bytecode
COMPILE := $(BIN)/python -m compileall -q gyre gyre_assets gyre_docs gyre_kernels gyre_resources

.PHONY: run ui test lint ci ci-fast bench install install-dev

run: install  ## The main job, on the starter project
	$(BIN)/gyre run

ui: install  ## Dagster's UI and daemon, on the same project
	$(BIN)/gyre ui

# Two workers share the cores, so more threads would only wait for each other.
test: install-dev  ## TESTS chooses some, as in TESTS='tests/assets -m "not slow"'
	OPENBLAS_NUM_THREADS=1 POLARS_MAX_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile $(TESTS)

lint: install-dev
	$(UV) lock --check
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

ci: install-dev  ## The pipeline in .ci/pipelines/ci.yaml; STAGES chooses some, with what they need
	$(BIN)/gyre run --project .ci $(STAGES)

ci-fast: STAGES := ci/short_verification
ci-fast: ci  ## Lint and the short verification

bench: install-dev  ## The records behind the site's figures; ONLY chooses some, as in ONLY=flow
	$(BIN)/python -m benchmarks $(ONLY)

install: $(UV)
	$(SYNC) --no-dev
	$(COMPILE)

install-dev: $(UV)
	$(SYNC)
	$(COMPILE)

$(UV):
	$(PYTHON) -m venv .uv
	.uv/bin/pip install --quiet --disable-pip-version-check uv==0.14.0
