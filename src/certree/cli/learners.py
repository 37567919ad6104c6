"""From the flags of `fit` to an estimator."""

from collections.abc import Mapping
from typing import Any, Literal

import certree
from certree.cli.defaults import defaults_for
from certree.cli.report import Model
from certree.losses import LOSSES
from certree.losses.base import Task

# Stands for a parameter that was given as None, since None itself means that it was not given.
NO_LIMIT = object()

_READABLE_DEPTH = 3
_FOR_TUNING = "cv", "scoring", "complexity_costs"

# The task of each learner, criterion and loss that serves only one.
_TASK_OF: dict[str, Task] = {
    "entropy": "classification",
    "gini": "classification",
    "greedy": "regression",
    "forest": "regression",
    **{name: loss.task for name, loss in LOSSES.items()},
}
_ABOUT_CLASSES = (
    *("class_weight", "cost_matrix", "smoothing", "pos_label", "method", "method_options"),
    *("requirements", "requirement_confidence", "maximize"),
)
_FLAG_OF = {"constraints": "--rule", "pos_label": "--positive-class", "requirements": "--require"}
_ONLY_OPTIMAL: dict[Task | None, str] = {
    "policy": "OptimalPolicyTree",
    "survival": "OptimalSurvivalTree",
}
_ONLY_GREEDY = "split_search", "leaf", "min_samples_split", "max_features"


def choose_learner(given: str | None, parameters: Mapping[str, Any]) -> str:
    """Throughout this module, a parameter that is None was not given."""
    is_greedy = any(parameters[name] is not None for name in _ONLY_GREEDY)
    regresses = _TASK_OF.get(parameters["criterion"]) == "regression"
    return given or ("greedy" if is_greedy or regresses else "optimal")


def choose_task(
    given: Task | Literal["auto"], learner: str, parameters: Mapping[str, Any], n_targets: int
) -> Task | None:
    """Returns None if the flags leave the task open, so that the target's values must decide."""
    task = _TASK_OF.get(learner)
    if given != "auto":
        if task not in {None, given}:
            raise ValueError(f"--learner {learner} does no {given}; optimal and dilemma do")
        task = given
    if parameters["constraints"] or parameters["exposure"] or n_targets > 1:
        task = task or "regression"
    if any(parameters[name] is not None for name in _ABOUT_CLASSES):
        task = task or "classification"
    task = task or _TASK_OF.get(parameters["loss"] or parameters["criterion"])
    if task == "classification" and n_targets > 1:
        raise ValueError("a classification tree has one target; give --target once")
    return task


def new_model(
    learner: str, task: Task | None, tune: bool, parameters: Mapping[str, Any], seed: int
) -> Model:
    """Refuses a parameter that the learner lacks. While the task is open, it gives a classifier."""
    regresses = task == "regression"
    model: Model
    if task in _ONLY_OPTIMAL:
        if tune or learner != "optimal":
            raise ValueError(f"{'--tune' if tune else f'--learner {learner}'} gives no {task} tree")
        model = getattr(certree, _ONLY_OPTIMAL[task])()
    elif learner == "optimal":
        if tune and parameters["complexity_cost"] is not None:
            raise ValueError("--tune picks the penalty; list the ones to try in --complexity-costs")
        if not tune and any(parameters[name] is not None for name in _FOR_TUNING):
            raise ValueError("--cv, --scoring and --complexity-costs need --tune")
        if regresses:
            model = certree.OptimalTreeRegressorCV() if tune else certree.OptimalTreeRegressor()
        else:
            model = certree.OptimalTreeClassifierCV() if tune else certree.OptimalTreeClassifier()
    elif tune:
        raise ValueError(f"--tune does not apply to --learner {learner}")
    elif learner == "greedy":
        model = certree.ConstrainedTreeRegressor(max_depth=_READABLE_DEPTH, random_state=seed)
    elif learner == "forest":
        model = certree.ConstrainedForestRegressor(random_state=seed)
    elif regresses:
        model = certree.DilemmaTreeRegressor(random_state=seed)
    else:
        model = certree.DilemmaTreeClassifier(random_state=seed)

    hint = f" in a {task}" if task and learner not in _TASK_OF else ""
    if task in _ONLY_OPTIMAL:
        hint += " tree"
    elif parameters["budget"]:
        hint += "; a policy needs --treatment or --reward"
    elif learner == "optimal":
        hint += "; the other learners are dilemma, greedy and forest"
    given = {name: value for name, value in parameters.items() if value is not None}
    taken = set(model.get_params())
    for name in sorted(given.keys() - taken):
        flag = _FLAG_OF.get(name, "--" + name.replace("_", "-"))
        raise ValueError(f"{flag} does not apply to --learner {learner}{hint}")
    if (loss := given.get("loss")) and _TASK_OF[loss] != (task or "classification"):
        raise ValueError(f"--loss {loss} does not apply to --learner {learner}{hint}")
    taken = taken - {"loss"} if regresses else taken  # The command's default loss is for classes.
    given = {name: None if value is NO_LIMIT else value for name, value in given.items()}
    defaults = {name: one for name, one in defaults_for(learner, given).items() if name in taken}
    return model.set_params(**defaults | given)  # type: ignore[no-any-return]
