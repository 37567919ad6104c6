PYTHON ?= python3
BIN := .venv/bin
FLOORS := build/floors
CORE := CMakeLists.txt $(shell find cpp -type f)
PYTEST := -m pytest --numprocesses auto --maxprocesses 4 --dist loadgroup

.PHONY: demo test sweep lint strict sanitize floors benchmark clean

demo: .venv/.installed
	$(BIN)/python examples/demo.py

# Runs every test, but only about a third of the cases of each long sweep of seeds.
test: .venv/.installed .venv/.group-test
	$(BIN)/python $(PYTEST) -m "not sweep"

# Runs every test with all of its cases.
sweep: .venv/.installed .venv/.group-test
	$(BIN)/python $(PYTEST)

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

benchmark: .venv/.installed .venv/.group-benchmark
	$(BIN)/python benchmarks/versus_pycontree.py $(DATA)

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
