"""Dilemma-first regression trees beside CART, at depth 6 with the default budget."""

from pathlib import Path

from harness import REGRESSION_TARGETS, Table, read_regression, run
from sklearn.model_selection import KFold, cross_validate
from sklearn.tree import DecisionTreeRegressor

from certree import DilemmaTreeRegressor

EXACT_DEPTHS = 0, 2, 3


def main(data: Path) -> None:
    table = Table("Set", [f"`exact_depth={depth}`" for depth in EXACT_DEPTHS])
    for name in REGRESSION_TARGETS:
        models = [DilemmaTreeRegressor(exact_depth=depth) for depth in EXACT_DEPTHS]
        cart, *ours = (
            cross_validate(
                model.set_params(max_depth=6, min_samples_leaf=5, random_state=0),
                *read_regression(data, name),
                cv=KFold(5, shuffle=True, random_state=0),
                scoring="neg_mean_squared_error",
                return_train_score=True,
            )
            for model in (DecisionTreeRegressor(), *models)
        )
        cells = []
        for one in ours:
            parts = "train_score", "test_score", "fit_time"
            train, test, seconds = (one[part].mean() / cart[part].mean() for part in parts)
            cells.append(f"{train:.2f} / {test:.2f} / {seconds:.0f}")
        table.add(name, *cells)


if __name__ == "__main__":
    run(main, "scikit-learn")
