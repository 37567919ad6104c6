"""From the flags of `fit` to an estimator."""

from collections.abc import Collection, Mapping
from typing import Any

import certree
from certree.cli.report import Model

_READABLE_DEPTH = 3
_FOR_TUNING = "cv", "scoring", "complexity_costs"


def choose_learner(given: str | None, targets: Collection[str], has_rules: bool) -> str:
    if given == "optimal" and len(targets) > 1:
        raise ValueError("a classification tree has one target; give --target once")
    return given or ("greedy" if has_rules or len(targets) > 1 else "optimal")


def new_model(learner: str, tune: bool, parameters: Mapping[str, Any], seed: int) -> Model:
    """A parameter that is None was not given. One that the learner lacks is refused."""
    if learner == "optimal":
        if tune and parameters["complexity_cost"] is not None:
            raise ValueError("--tune picks the penalty; list the ones to try in --complexity-costs")
        if not tune and any(parameters[name] is not None for name in _FOR_TUNING):
            raise ValueError("--cv, --scoring and --complexity-costs need --tune")
        model: Model = (
            certree.OptimalTreeClassifierCV if tune else certree.OptimalTreeClassifier
        )()
    elif tune:
        raise ValueError(f"--tune does not apply to --learner {learner}")
    elif learner == "greedy":
        model = certree.ConstrainedTreeRegressor(max_depth=_READABLE_DEPTH, random_state=seed)
    else:
        model = certree.ConstrainedForestRegressor(random_state=seed)

    given = {name: value for name, value in parameters.items() if value is not None}
    for name in sorted(given.keys() - model.get_params().keys()):
        flag = "--rule" if name == "constraints" else "--" + name.replace("_", "-")
        hint = "; the regressions are --learner greedy and forest" * (learner == "optimal")
        raise ValueError(f"{flag} does not apply to --learner {learner}{hint}")
    return model.set_params(**given)  # type: ignore[no-any-return]


def count_or_share(flag: str, text: str | None, words: Collection[str] = ()) -> object:
    """As in Python, 1 is a count and 1.0 is a share."""
    if text is None or text in words:
        return text
    try:
        number = float(text)
    except ValueError:
        allowed = " or ".join(["a number", *words])
        raise ValueError(f"{flag} needs {allowed}; got {text[:40]!r}") from None
    return int(number) if number.is_integer() and (number != 1 or "." not in text) else number
