PYTHON ?= python3
# The interpreters that `make wheels` builds with and tries its wheels on.
PYTHON_3_11 ?= python3.11
PYTHON_3_12 ?= python3.12
PYTHON_LATER ?= python3.13
BIN := .venv/bin
FLOORS := build/floors
CORE := CMakeLists.txt $(shell find cpp -type f)
PYTEST := -m pytest --numprocesses auto --maxprocesses 4 --dist loadgroup

.PHONY: demo test sweep lint strict sanitize floors wheels benchmark clean

demo: .venv/.installed
	$(BIN)/python examples/demo.py

# Runs every test, but only about an eighth of the cases of each long sweep of seeds.
test: .venv/.installed .venv/.group-test
	$(BIN)/python $(PYTEST) -m "not sweep"

# Runs the cases that `make test` leaves out.
sweep: .venv/.installed .venv/.group-test
	$(BIN)/python $(PYTEST) -m sweep

lint: .venv/.installed .venv/.group-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/clang-format --dry-run --Werror $(filter cpp/%,$(CORE)) tests/helpers/oracle.cpp

# Compiles the core with warnings as errors.
strict: .venv/.created
	$(BIN)/pip wheel --quiet --no-deps --wheel-dir build/strict . \
		-C cmake.define.CMAKE_COMPILE_WARNING_AS_ERROR=ON

sanitize: .venv/.installed .venv/.group-test
	tests/sanitize.sh address,undefined asan
	tests/sanitize.sh thread tsan

# Runs the tests with the lowest version that pyproject.toml allows of every dependency and extra.
floors: .venv/.group-floors
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(FLOORS)
	$(BIN)/uv pip compile --quiet --python $(FLOORS) --resolution lowest-direct --no-deps \
		--all-extras pyproject.toml --output-file $(FLOORS)/floors.txt
	$(BIN)/uv pip install --quiet --python $(FLOORS) --requirements $(FLOORS)/floors.txt \
		--group test .
	$(FLOORS)/bin/python $(PYTEST)

# Builds a wheel for Python 3.11 and a stable-ABI wheel for 3.12 and later into dist/, on Linux.
wheels: .venv/.group-wheels
	tools/wheels.sh $(PYTHON_3_11) $(PYTHON_3_12) $(PYTHON_LATER)

# Runs the benchmarks behind the README's figures, one at a time, on the data in the folder DATA.
benchmark: .venv/.installed .venv/.group-benchmark
	$(BIN)/python benchmarks/versus_pycontree.py $(DATA)
	$(BIN)/python benchmarks/versus_pystreed.py $(DATA)
	$(BIN)/python benchmarks/sparse_trees.py $(DATA)
	$(BIN)/python benchmarks/mixed_tables.py $(DATA)
	$(BIN)/python benchmarks/requirements.py $(DATA)
	$(BIN)/python benchmarks/alternatives.py $(DATA)
	$(BIN)/python benchmarks/losses.py $(DATA)
	$(BIN)/python benchmarks/default_trees.py $(DATA) --time-limit 10
	$(BIN)/python benchmarks/depth_four.py $(DATA)
	$(BIN)/python benchmarks/tables.py $(DATA)
	$(BIN)/python benchmarks/large_tables.py $(DATA)
	$(BIN)/python benchmarks/versus_pytrees.py $(DATA)
	$(BIN)/python benchmarks/versus_pytrees.py $(DATA) --held-out

clean:
	rm -rf .venv build dist

.venv/.created:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet 'pip>=25.1'
	touch $@

.venv/.installed: .venv/.created pyproject.toml $(CORE)
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.group-%: .venv/.created pyproject.toml
	$(BIN)/pip install --quiet --group $*
	touch $@
