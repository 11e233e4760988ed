PYTHON ?= python3.11
BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadfile -ra

.PHONY: demo test-unit test test-long test-faults lint bench

.venv/installed: requirements.lock pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-deps --requirement requirements.lock
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@

demo: .venv/installed
	$(BIN)/wholesum demo

test-unit: .venv/installed
	$(BIN)/pytest -ra tests/python/unit

test: .venv/installed
	$(PYTEST) -m "not long"

test-long: .venv/installed
	$(PYTEST) -m long

test-faults: .venv/installed
	WHOLESUM_TEST_FAULTS=long $(BIN)/pytest --numprocesses 2 -rP tests/python/e2e/faults \
		tests/python/e2e/warehouse/test_mutations.py

lint: .venv/installed
	$(BIN)/ruff .
	$(BIN)/black --check --quiet .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/sqlfluff lint models macros tests/singular

bench: .venv/installed
	for name in commands law law_read fire json_tables long_text verification files pii wfs pipeline report growth; do \
		echo "== $$name"; $(BIN)/python benchmarks/$$name.py $(BENCH) || exit 1; \
	done
