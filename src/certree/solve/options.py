"""The one table of options. Validation, model files and a checkpoint's identity follow from it."""

import math
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, NamedTuple

import joblib

from certree.constraints.rules import Constraints
from certree.dilemma.method import MAX_EXACT_DEPTH
from certree.losses import CLASS_LOSSES, CRITERIA
from certree.model.tree import MAX_TREES
from certree.solve import checks
from certree.solve.checks import Check, one_of, whole

_PARTS_OF_CONSTRAINTS = "rules", "targets", "n_variables"
_REQUIRED = object()


class SavedForm(NamedTuple):
    """To and from a value that JSON can hold. What `from_saved` gives is checked afterwards."""

    to_saved: Callable[[Any], Any] = lambda value: value
    from_saved: Callable[[Any], Any] = lambda value: value


def _dict_from_saved(saved: Any) -> Any:
    are_pairs = checks.is_list_of(lambda pair: isinstance(pair, list) and len(pair) == 2, saved)
    return dict(saved) if are_pairs else saved


def _rules_to_saved(given: Any) -> Any:
    if isinstance(given, Constraints):
        return {name: getattr(given, name) for name in _PARTS_OF_CONSTRAINTS}
    return given


def _rules_from_saved(saved: Any) -> Any:
    has_parts = isinstance(saved, dict) and saved.keys() == set(_PARTS_OF_CONSTRAINTS)
    return Constraints(**saved) if has_parts else saved


# The keys of a JSON object are always text, which a class or a column need not be.
_AS_PAIRS = SavedForm(
    lambda value: list(map(list, value.items())) if isinstance(value, dict) else value,
    _dict_from_saved,
)
_AS_PARTS = SavedForm(_rules_to_saved, _rules_from_saved)
_FINITE = SavedForm(lambda value: None if value == math.inf else value)
# A splitter, a scorer or a generator is code, which a model file never holds.
_NO_CODE = SavedForm(lambda value: value if isinstance(value, int | str) else None)


class Option(NamedTuple):
    """A checkpoint resumes only under the same value of every option whose scope is "problem".
    Those of scope "data" reach a search only through the training set, which a checkpoint compares
    as a whole. Those of scope "search" say how it is run, and cannot make a saved bound false.

    A new option needs `if_absent`: the value that behaves as the releases before it did, which need
    not be its default. Files leave the option out while it has that value, so no format changes.
    """

    scope: Literal["problem", "data", "search"]
    check: Check
    form: SavedForm = SavedForm()
    if_absent: Any = _REQUIRED


@dataclass(frozen=True, kw_only=True)
class Settings:
    """An estimator's checked parameters. For an option that the estimator lacks, the value given
    here stands in. The defaults that users get are in the estimators' constructors."""

    own: Mapping[str, Option] = field(repr=False)  # the options that the estimator has

    # Which trees are allowed, and which of them is best.
    loss: Annotated[str, Option("problem", one_of(*CLASS_LOSSES), if_absent="misclassification")]
    max_depth: Annotated[int | None, Option("problem", checks.DEPTH.or_none("for any depth"))]
    max_leaf_nodes: Annotated[int | None, Option("problem", checks.LIMIT)] = None
    # `automatic.py` turns "auto" into a number before a search sees these two.
    min_samples_leaf: Annotated[Any, Option("problem", checks.LEAF_ROWS.or_auto())] = 1
    complexity_cost: Annotated[Any, Option("problem", checks.AMOUNT.or_auto())] = 0.0
    class_weight: Annotated[Any, Option("data", checks.CLASS_WEIGHTS, _AS_PAIRS)] = None
    cost_matrix: Annotated[list[list[float]] | None, Option("data", checks.COSTS)] = None
    constraints: Annotated[Any, Option("data", checks.RULES, _AS_PARTS)] = None
    exposure: Annotated[Any, Option("data", checks.A_COLUMN, if_absent=None)] = None
    categorical_features: Annotated[Any, Option("data", checks.COLUMNS)] = "from_dtype"
    category_splits: Annotated[
        str, Option("data", one_of("grouped", "single"), if_absent="single")
    ] = "grouped"

    # Requirements on the whole tree.
    monotonic_cst: Annotated[Any, Option("data", checks.SIGNS, _AS_PAIRS, if_absent=None)] = None
    missing_as: Annotated[Any, Option("data", checks.ENDS, _AS_PAIRS, if_absent=None)] = None
    requirements: Annotated[Any, Option("problem", checks.REQUIREMENTS, if_absent=None)] = None
    requirement_confidence: Annotated[
        float | None, Option("problem", checks.CONFIDENCE, if_absent=None)
    ] = None
    maximize: Annotated[str | None, Option("problem", checks.MAXIMIZED, if_absent=None)] = None
    budget: Annotated[Any, Option("problem", checks.BUDGET, _AS_PAIRS, if_absent=None)] = None

    # Steering.
    root_split: Annotated[Any, Option("problem", checks.ROOT, if_absent=None)] = None
    excluded_features: Annotated[Any, Option("problem", checks.SOME_COLUMNS, if_absent=None)] = None

    # What a classifier says of its leaves. No search reads these.
    smoothing: Annotated[float, Option("search", checks.AMOUNT, if_absent=0.0)] = 0.0
    pos_label: Annotated[Any, Option("search", checks.LABEL, if_absent=None)] = None

    # A proof. A search under a gap drops what one under a smaller gap would need, and each method
    # has a state of its own, so both belong to the problem.
    max_gap: Annotated[float, Option("problem", checks.GAP)] = 0.0
    method: Annotated[
        str, Option("problem", one_of("interval", "reduced_space", "mip"), if_absent="interval")
    ] = "interval"
    method_options: Annotated[dict[str, Any] | None, Option("search", checks.DICT)] = None
    cache_size: Annotated[float, Option("search", checks.MEGABYTES, if_absent=1000)] = 1000

    # Dilemma-first search.
    max_iterations: Annotated[int | None, Option("search", whole(0).or_none())] = None
    priority: Annotated[str, Option("search", one_of("default", "published", "random"))] = "default"
    depth_weight: Annotated[float, Option("search", checks.BIAS)] = 0.0
    exact_depth: Annotated[int, Option("search", whole(0, MAX_EXACT_DEPTH))] = 0

    # Greedy trees and forests.
    criterion: Annotated[Any, Option("problem", one_of(*CRITERIA))] = "squared_error"
    split_search: Annotated[Any, Option("problem", one_of("exact", "repair", "mip"))] = "exact"
    leaf: Annotated[str, Option("problem", one_of("optimal", "medoid"))] = "optimal"
    min_samples_split: Annotated[float, Option("problem", checks.SPLIT_ROWS)] = 2
    max_features: Annotated[float | str | None, Option("problem", checks.DRAWN_COLUMNS)] = None
    n_estimators: Annotated[int, Option("problem", whole(1, MAX_TREES))] = 1
    bootstrap: Annotated[bool, Option("problem", checks.FLAG)] = False
    max_samples: Annotated[float | None, Option("problem", checks.DRAWN_ROWS)] = None

    # Tuning.
    cv: Annotated[Any, Option("problem", checks.FOLDS, _NO_CODE)] = None
    scoring: Annotated[Any, Option("problem", checks.SCORER, _NO_CODE)] = None
    complexity_costs: Annotated[list[float] | None, Option("problem", checks.AMOUNTS)] = None

    # Any learner's run. `checkpoint` is an argument of `fit`, and so is never an estimator's own.
    time_limit: Annotated[float | None, Option("search", checks.SECONDS, _FINITE)] = None
    random_state: Annotated[Any, Option("search", checks.SEED, _NO_CODE)] = None
    n_jobs: Annotated[int | None, Option("search", checks.THREADS, if_absent=None)] = None
    scheduler: Annotated[str | None, Option("search", checks.ADDRESS, if_absent=None)] = None
    verbose: Annotated[bool, Option("search", checks.FLAG)] = False
    checkpoint: Annotated[Any, Option("search", checks.PATH)] = None

    @property
    def parameters(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.own}

    @property
    def seconds(self) -> float:
        return self.time_limit or math.inf

    @property
    def cache_bytes(self) -> int:
        return int(min(self.cache_size * 1e6, sys.maxsize))

    @property
    def n_threads(self) -> int:
        """As in scikit-learn, `n_jobs=-1` is every processor, -2 all but one, and so on."""
        if self.n_jobs is None or self.n_jobs == 1:
            return 1
        n_jobs, processors = self.n_jobs, int(joblib.cpu_count())
        return max(1, processors + 1 + n_jobs) if n_jobs < 0 else min(n_jobs, processors)


OPTIONS: dict[str, Option] = {
    name: hint.__metadata__[0] for name, hint in Settings.__annotations__.items() if name != "own"
}
REGRESSION_LOSS = Option("problem", one_of("squared_error", "poisson"), if_absent="squared_error")
METHOD_OPTIONS = {
    "closed_form_bound": checks.SWITCH,
    "relaxed_bound": checks.SWITCH,
    "group_bound": checks.SWITCH,
    "sample_reduction": checks.SWITCH,
    "group_size": whole(1),
    "seed": whole(0),
}


def values_if_absent(options: Mapping[str, Option]) -> dict[str, Any]:
    return {name: one.if_absent for name, one in options.items() if one.if_absent is not _REQUIRED}


def count_of(given: float | str, total: int) -> int:
    """As in scikit-learn, a float is a share of the total, which is rounded up. "auto" is 3/4 of
    the total's square root, so that a larger table gets both more leaves and more exact ones."""
    if isinstance(given, str):
        return max(1, math.isqrt(9 * total) // 4)
    return math.ceil(given * total if isinstance(given, float) else given)
