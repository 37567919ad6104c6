"""A fitted model and its result, in words."""

from typing import Any, TypeAlias

from certree import (
    ConstrainedForestRegressor,
    ConstrainedTreeRegressor,
    DilemmaTreeClassifier,
    DilemmaTreeRegressor,
    Evaluation,
    OptimalPolicyTree,
    OptimalSurvivalTree,
    OptimalTreeClassifier,
    OptimalTreeClassifierCV,
    OptimalTreeRegressor,
    OptimalTreeRegressorCV,
)
from certree.cli.cost_flags import describe_costs
from certree.export.requirement_wording import outcome_words, requirement_sentences
from certree.export.result_wording import (
    before_row_rules,
    is_limited_by_memory,
    meaning_of_objective,
    meaning_of_single_leaf,
    optimality,
    uncounted,
    which_trees,
)
from certree.export.validation.requirement_table import requirement_lines
from certree.export.validation.text import requirements_text
from certree.export.wording import amount, inert, listed, percent
from certree.losses import VALUE_LOSSES
from certree.solve.checks import AUTO

Constrained: TypeAlias = ConstrainedTreeRegressor | ConstrainedForestRegressor
RuleBound: TypeAlias = Constrained | OptimalTreeRegressor | OptimalTreeRegressorCV
Regressor: TypeAlias = RuleBound | DilemmaTreeRegressor
Classifier: TypeAlias = OptimalTreeClassifier | OptimalTreeClassifierCV | DilemmaTreeClassifier
Proven: TypeAlias = (
    OptimalTreeClassifier | OptimalTreeRegressor | OptimalPolicyTree | OptimalSurvivalTree
)
Tuned: TypeAlias = OptimalTreeClassifierCV | OptimalTreeRegressorCV
Searched: TypeAlias = Proven | DilemmaTreeClassifier | DilemmaTreeRegressor
Model: TypeAlias = Classifier | Regressor | OptimalPolicyTree | OptimalSurvivalTree

_FEATURES_SHOWN = 10
_BOX_FIGURES = {"boxes", "deepest_level", "mean_settled_share", "largest_settled_share"}
_BOXES = (
    "boxes        {boxes:,}, down to level {deepest_level}; rows settled: "
    "{mean_settled_share:.1%} on average, {largest_settled_share:.1%} at most"
)


def settings_of(model: Searched | Tuned) -> Searched:
    """Returns the estimator whose parameters gave the result: after tuning, the chosen one."""
    return model.best_estimator_ if isinstance(model, Tuned) else model


def rules_of(model: Model) -> tuple[str, ...]:
    return model.constraints_.rules if isinstance(model, RuleBound) else ()


def settings_used(model: Searched | Tuned) -> dict[str, Any]:
    """What the fit used for each option that has a default of the command's, or of the data's."""
    own = {name: getattr(model, f"{name}_") for name in ("complexity_cost", "min_samples_leaf")}
    if isinstance(model, Classifier):
        about_classes = {"smoothing": model.smoothing, "positive_class": model.pos_label_}
        own = {"loss": model.loss_} | own | about_classes
    elif model.loss_ == "poisson":
        own = {"loss": model.loss_} | own
    return own | {"category_splits": model.category_splits_}


def _as_flags(model: Searched | Tuned) -> str:
    flags = []
    for name, value in settings_used(model).items():
        if value is not None and name != "positive_class":
            text = amount(value, 4) if isinstance(value, float) else value
            is_automatic = getattr(model, name, None) == AUTO
            flags.append(f"--{name.replace('_', '-')} {f'auto ({text})' if is_automatic else text}")
    return " ".join(flags)


def _numeric_parameters(model: Searched) -> dict[str, Any]:
    return {**model.get_params(), **settings_used(model)}


def describe(model: Model, evaluation: Evaluation | None = None) -> str:
    """The evaluation is by default the one that the model keeps."""
    fit = _describe_constrained(model) if isinstance(model, Constrained) else _describe_found(model)
    # An evaluation states the requirements itself, beside their values on its rows.
    if (shown := evaluation or model.evaluation_) is not None:
        return f"{fit}\n\n{shown.to_text()}"
    return "\n".join([fit, "", *lines]) if (lines := _about_requirements(model)) else fit


def _about_requirements(model: Model) -> list[str]:
    settings, result = model.get_params(), getattr(model, "result_", None)
    target, *_ = model.target_names_ or ["y"]
    outcome = outcome_words(target, model.pos_label_ if isinstance(model, Classifier) else None)
    sentences = requirement_sentences(model.columns_, outcome, settings, result)
    return requirements_text(requirement_lines(settings, result, None), sentences)


def _describe_found(model: Searched | Tuned) -> str:
    result, settings = model.result_, settings_of(model)
    is_weighted = getattr(settings, "is_weighted_", False)
    parameters = _numeric_parameters(settings)
    meaning = meaning_of_objective(settings.loss_, parameters, is_weighted)
    lines = [
        model.to_text(),
        "",
        f"status       {result.status} ({_verdict(settings)})",
        f"objective    {result.objective:.6g} ({meaning})",
        f"single leaf  {model.single_leaf_loss_:.6g} ({meaning_of_single_leaf(parameters)})",
    ]
    if isinstance(settings, Proven):
        which = which_trees(parameters)
        lines.append(
            f"lower bound  {result.lower_bound:.6g}" + (f" (for any tree{which})" if which else "")
        )
        lines.append(f"gap          {100 * result.gap:.3g}%")
        if result.leaf_objective is not None:
            lines.append(f"uncounted    {uncounted(model.uncounted_rules_)}")
            lines.append(f"leaves alone {result.leaf_objective:.6g} ({before_row_rules(result)})")
    else:
        lines += [f"greedy tree  {start.objective:.6g}" for start in result.history[:1]]
        lines.append(f"iterations   {result.statistics.get('iterations', 0):,}")
    if model.splits_covered_ != "all":
        lines.append(f"splits tried {model.splits_covered_}")
    if result.statistics.keys() >= _BOX_FIGURES:
        lines.append(_BOXES.format_map(result.statistics))
    lines.append(f"seconds      {result.seconds:.3g}")
    lines.append(f"settings     {_as_flags(model)}")
    if isinstance(model, Classifier) and model.pos_label_ is not None:
        positive = inert(str(model.pos_label_))
        lines.append(f"positive     {positive} (the class of the rates; --positive-class picks it)")
    if isinstance(model, Classifier) and len(model.cost_matrix or ()) == len(model.classes_):
        costs = describe_costs(model.cost_matrix, model.classes_.tolist())
        lines.append(f"costs        {inert(costs)}")
    if isinstance(model, OptimalPolicyTree):
        shares = (f"{inert(str(k))} {percent(v)}" for k, v in model.action_shares_.items() if v)
        lines.append(f"actions      {listed(shares)}")
        lines.append(f"mean reward  {model.training_reward_:.6g} (flattered by the training rows)")
    if isinstance(model, RuleBound):
        lines += _about_rules(model)
    if isinstance(model, Tuned):
        lines += ["", "Cross-validation:", model.size_against_error()]
    return "\n".join(lines)


def _verdict(model: Searched) -> str:
    status = model.result_.status
    if status == "optimal":
        return optimality(_numeric_parameters(model), model.splits_covered_ == "all")
    if not isinstance(model, Proven):
        if model.result_.statistics.get("exhausted"):
            return "not proven optimal; no candidate split is left to try"
        flag = {"time_limit": "--time-limit", "iteration_limit": "--max-iterations"}.get(status)
        return "not proven optimal" + (f"; a higher {flag} may do better" if flag else "")
    if status == "row_rules":
        return "not proven optimal; rules move the predictions row by row"
    if status == "time_limit" and model.max_depth is None:
        return "not proven optimal; raise --time-limit or --complexity-cost, or limit --depth"
    if status == "time_limit":
        return "not proven optimal; raise --time-limit or lower --depth"
    if status == "iteration_limit" and is_limited_by_memory(model.get_params()):
        return (
            "not proven optimal; out of memory or precision, so raise --cache-size or lower --depth"
        )
    if status == "gap_reached" and model.result_.gap <= model.max_gap:
        return "within the gap asked for, but not proven optimal"
    return "not proven optimal"


def _describe_constrained(model: Constrained) -> str:
    if isinstance(model, ConstrainedTreeRegressor):
        meaning = VALUE_LOSSES[model.loss_].wording()
        loss = f"training loss  {model.training_loss_:.6g} ({meaning})"
        lines = [model.to_text(), "", loss, "status         greedy (not proven optimal)"]
    else:
        lines = _about_forest(model)
    return "\n".join(lines + _about_rules(model))


def _about_rules(model: RuleBound) -> list[str]:
    if (counts := model.rows_breaking_) is None:
        return ["", "Every prediction obeys:", *map(inert, model.constraints_.rules)]
    heading = ["", "Every prediction obeys these rules. Training rows that break them:"]
    lines = [f"{count:8,}  {inert(rule)}" for rule, count in counts.items()]
    return heading + lines if lines else []


def _about_forest(model: ConstrainedForestRegressor) -> list[str]:
    shares = model.feature_importances_
    names = getattr(model, "feature_names_in_", [f"x{place}" for place in range(len(shares))])
    largest = (-shares).argsort(kind="stable")[:_FEATURES_SHOWN]
    return [
        f"trees   {len(model.estimators_):,}",
        f"leaves  {model.get_n_leaves():,}",
        f"depth   {model.get_depth()}",
        "",
        "The features that lower the loss most:",
        *(f"{shares[place]:8.1%}  {inert(names[place])}" for place in largest if shares[place]),
    ]
