"""Test errors and infeasible predictions on the paper's sets, beside the authors' and CART's."""

from pathlib import Path

import numpy as np
import pandas as pd
from constrained_sets import FOLDS, LIMITS, SETS, ConstrainedSet, read_problem
from harness import Table, run
from sklearn.tree import DecisionTreeRegressor

from certree import ConstrainedForestRegressor, ConstrainedTreeRegressor, Constraints

# As the authors logged them, for repair and exact search.
PUBLISHED = {
    "manifold-500-5": (0.550447, 0.533372),
    "manifold-2000-9": (0.962650, 0.930474),
    "hts-500-seed0": (7.056615, 7.002462),
    "hts-500-seed1": (7.120923, 7.249231),
}


def cross_validate(model, problem: ConstrainedSet) -> tuple[float, float]:
    """The mean test error, and the share of predictions that break a rule."""
    features, targets, texts = problem
    rules, slack = Constraints(texts, targets=targets.columns), 1e-9 * targets.abs().max(axis=None)
    errors, n_breaking = [], 0
    for train, test in FOLDS.split(features):
        model.fit(features.iloc[train], targets.iloc[train])
        predicted = model.predict(features.iloc[test])
        errors.append(((predicted - targets.iloc[test]) ** 2).mean(axis=None))
        n_breaking += np.count_nonzero(rules.violation(predicted) > slack)
    return float(np.mean(errors)), n_breaking / len(features)


def main(data: Path) -> None:
    table = Table("Set", ["Repair", "Exact", "Forest", "Infeasible", "CART", "CART, infeasible"])
    for name in SETS:
        problem = read_problem(data, name)
        models = (
            ConstrainedTreeRegressor(problem.rules, split_search="repair"),
            ConstrainedTreeRegressor(problem.rules),
            ConstrainedForestRegressor(problem.rules, n_estimators=20, random_state=0),
        )
        scores = [cross_validate(model.set_params(**LIMITS), problem) for model in models]
        cells = [f"{error:.6g}" for error, _ in scores]
        for place, published in enumerate(PUBLISHED.get(name, ())):
            cells[place] += f" ({round(scores[place][0] / published - 1, 4) + 0:+.2%})"
        encoded = problem._replace(features=pd.get_dummies(problem.features))
        cart, cart_share = cross_validate(DecisionTreeRegressor(random_state=0, **LIMITS), encoded)
        share = max(share for _, share in scores)
        table.add(name, *cells, f"{share:.2%}" if share else 0, f"{cart:.6g}", f"{cart_share:.0%}")


if __name__ == "__main__":
    run(main, "scikit-learn")
