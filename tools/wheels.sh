#!/bin/sh
# Builds the two wheels, repairs them, and tries each in a fresh environment outside the checkout.
# They reach dist/ only if every trial passes. `make wheels` installs the tools and calls this.
# Usage: tools/wheels.sh PYTHON_3_11 PYTHON_3_12 LATER_PYTHON
set -eu
checkout=$PWD
# auditwheel looks for patchelf on the path.
PATH="$PATH:$checkout/.venv/bin"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset PYTHONPATH

# Makes the environment $1 from the interpreter $2, whose version must meet the condition $3.
make_environment() {
    "$2" -c "import sys; sys.exit(0 if sys.version_info[:2] $3 else '$2: the version must be $3')"
    "$2" -m venv "$scratch/$1"
}

# Builds a wheel in the environment $1. auditwheel then gives it the oldest manylinux tag that
# this system's C and C++ libraries allow.
build() {
    "$scratch/$1/bin/pip" wheel --quiet --no-deps --wheel-dir "$scratch/$1/built" "$checkout"
    auditwheel repair --wheel-dir "$scratch/wheels" "$scratch/$1"/built/*.whl
}

# Installs the wheel $2 in the environment $1, with no extras, and uses the library and the command.
try() (
    cd "$scratch/$1"
    bin/pip install --quiet "$2"
    bin/python - <<'PYTHON'
from sklearn.datasets import load_iris

from certree import OptimalTreeClassifier

iris = load_iris(as_frame=True)
result = OptimalTreeClassifier(max_depth=2, n_jobs=2).fit(iris.data, iris.target).result_
assert (result.status, result.objective) == ("optimal", 6 / 150), result
iris.frame.to_csv("iris.csv", index=False)
PYTHON
    bin/certree fit iris.csv --target target --depth 2 --out model.json >/dev/null
    bin/certree predict model.json iris.csv >predictions.csv
    test "$(wc -l <predictions.csv)" -eq 151
    echo "$(basename "$2") works on $(bin/python --version)"
)

make_environment 3.11 "$1" "== (3, 11)"
make_environment 3.12 "$2" "== (3, 12)"
make_environment later "$3" "> (3, 12)"

build 3.11
build 3.12
abi3audit --strict "$scratch"/wheels/*-cp312-abi3-*.whl

try 3.11 "$scratch"/wheels/*-cp311-cp311-*.whl
try 3.12 "$scratch"/wheels/*-cp312-abi3-*.whl
try later "$scratch"/wheels/*-cp312-abi3-*.whl

mkdir -p dist
mv "$scratch"/wheels/*.whl dist
