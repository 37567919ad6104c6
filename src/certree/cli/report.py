"""A fitted model and its result, in words."""

from typing import TypeAlias

from certree import (
    DilemmaTreeClassifier,
    DilemmaTreeRegressor,
    OptimalTreeClassifier,
    OptimalTreeClassifierCV,
    OptimalTreeRegressor,
    OptimalTreeRegressorCV,
)
from certree.cli.cost_flags import describe_costs
from certree.cli.regression import (
    Constrained,
    Regressor,
    RuleBound,
    about_rules,
    describe_constrained,
)
from certree.export.result_wording import meaning_of_objective, optimality
from certree.export.wording import inert

Classifier: TypeAlias = OptimalTreeClassifier | OptimalTreeClassifierCV | DilemmaTreeClassifier
Proven: TypeAlias = OptimalTreeClassifier | OptimalTreeRegressor
Tuned: TypeAlias = OptimalTreeClassifierCV | OptimalTreeRegressorCV
Searched: TypeAlias = Proven | DilemmaTreeClassifier | DilemmaTreeRegressor
Model: TypeAlias = Classifier | Regressor

_BOX_FIGURES = {"boxes", "deepest_level", "mean_settled_share", "largest_settled_share"}
_BOXES = (
    "boxes        {boxes:,}, down to level {deepest_level}; rows settled: "
    "{mean_settled_share:.1%} on average, {largest_settled_share:.1%} at most"
)


def settings_of(model: Searched | Tuned) -> Searched:
    """The estimator whose parameters the result is about."""
    return model.best_estimator_ if isinstance(model, Tuned) else model


def describe(model: Model) -> str:
    if isinstance(model, Constrained):
        return describe_constrained(model)
    result, settings = model.result_, settings_of(model)
    lines = [
        model.to_text(),
        "",
        f"status       {result.status} ({_verdict(settings)})",
        f"objective    {result.objective:.6g} ({_meaning(settings)})",
    ]
    if isinstance(settings, Proven):
        lines += [f"lower bound  {result.lower_bound:.6g}", f"gap          {100 * result.gap:.3g}%"]
    else:
        lines += [f"greedy tree  {start.objective:.6g}" for start in result.history[:1]]
        lines.append(f"iterations   {result.statistics.get('iterations', 0):,}")
    if model.splits_covered_ != "all":
        lines.append(f"splits tried {model.splits_covered_}")
    if result.statistics.keys() >= _BOX_FIGURES:
        lines.append(_BOXES.format_map(result.statistics))
    lines.append(f"seconds      {result.seconds:.3g}")
    if isinstance(model, Classifier) and len(model.cost_matrix or ()) == len(model.classes_):
        lines.append(
            f"costs        {inert(describe_costs(model.cost_matrix, model.classes_.tolist()))}"
        )
    if isinstance(model, RuleBound):
        lines += about_rules(model)
    if isinstance(model, Tuned):
        lines += ["", "Cross-validation:", model.size_against_error()]
    return "\n".join(lines)


def _verdict(model: Searched) -> str:
    status = model.result_.status
    if status == "optimal":
        return optimality(model.get_params(), model.splits_covered_ == "all")
    if not isinstance(model, Proven):
        if model.result_.statistics.get("exhausted"):
            return "not proven optimal; no candidate split is left to try"
        flag = {"time_limit": "--time-limit", "iteration_limit": "--max-iterations"}.get(status)
        return "not proven optimal" + (f"; a higher {flag} may do better" if flag else "")
    if status == "time_limit":
        return "not proven optimal; raise --time-limit or lower --depth"
    if status == "gap_reached" and model.result_.gap <= model.max_gap:
        return "within the gap asked for, but not proven optimal"
    return "not proven optimal"


def _meaning(model: Searched) -> str:
    is_weighted = getattr(model, "is_weighted_", False)
    return meaning_of_objective(model.loss_, model.get_params(), is_weighted)
