#!/bin/sh
# Builds the core with GCC's sanitizers, apart from the usual install, and runs the searches' tests.
# Usage: tests/sanitize.sh SANITIZERS RUNTIME, such as: tests/sanitize.sh thread tsan
set -eu
target="$PWD/build/$2"
rm -rf "$target"
.venv/bin/pip install --quiet --no-deps --target "$target" . \
    -C "cmake.define.CERTREE_SANITIZE=$1" -C cmake.build-type=RelWithDebInfo -C install.strip=false

# No file here may import polars, which crashes under the thread sanitizer.
# Greedy growth and routing have no threads, so only the memory sanitizers run them.
tests="tests/exact/test_search.py tests/exact/test_regression_search.py tests/solve/test_stopping.py"
tests="$tests tests/exact/test_shortcuts.py tests/dilemma/test_dilemma_trees.py tests/estimators/test_dilemma_estimators.py"
tests="$tests tests/exact/test_counts.py tests/exact/test_sparse_trees.py tests/exact/test_remembered_bounds.py"
tests="$tests tests/coupled/test_optima.py tests/solve/test_steering.py tests/inspection"
tests="$tests tests/losses/test_share_losses.py tests/exact/test_divided_jobs.py tests/solve/test_checkpoints.py tests/problems/test_large_tables.py"
tests="$tests tests/losses/test_poisson_trees.py tests/estimators/test_policy_trees.py"
if [ "$1" != thread ]; then
    tests="$tests tests/greedy/test_growth.py tests/estimators/test_constrained_estimators.py"
    tests="$tests tests/constraints/test_projections.py tests/constraints/test_row_rules.py"
    tests="$tests tests/export/test_exports.py::test_rows_are_routed_as_by_walking_the_tree"
fi

# -S keeps the editable install from taking over the import. Python frees little at exit, so
# leaks are not reported. setarch turns off address randomisation, which the runtimes can trip on.
packages=$(.venv/bin/python -c 'import site; print(site.getsitepackages()[0])')
setarch -R env \
    LD_PRELOAD="$(g++ -print-file-name="lib$2.so") $(g++ -print-file-name=libstdc++.so)" \
    PYTHONPATH="$target:$packages" OPENBLAS_NUM_THREADS=1 \
    ASAN_OPTIONS=detect_leaks=0 \
    TSAN_OPTIONS="halt_on_error=1:suppressions=$PWD/tests/tsan-suppressions.txt" \
    .venv/bin/python -S -m pytest --capture=sys --timeout=0 $tests
