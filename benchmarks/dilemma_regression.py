"""Dilemma-first regression trees beside CART, at depth 6 with the default budget."""

import numpy as np
from common import argument_parser, print_header, print_machine, print_row
from sklearn.model_selection import KFold, cross_validate
from sklearn.tree import DecisionTreeRegressor

from certree import DilemmaTreeRegressor

N_TARGETS = {"qsar": 1, "fish": 1, "concrete-strength": 1, "enb2012": 2, "casp": 1}


def main() -> None:
    folder = argument_parser(__doc__).parse_args().data / "regression"
    print_machine("scikit-learn")
    print_header("Set", "Training error over CART's", "Held-out error over CART's")
    for name, n_targets in N_TARGETS.items():
        cells = np.loadtxt(folder / f"{name}.csv.gz", delimiter=",", skiprows=1)
        ours, cart = (
            cross_validate(
                model.set_params(max_depth=6, min_samples_leaf=5, random_state=0),
                cells[:, :-n_targets],
                cells[:, -n_targets:],
                cv=KFold(5, shuffle=True, random_state=0),
                scoring="neg_mean_squared_error",
                return_train_score=True,
            )
            for model in (DilemmaTreeRegressor(), DecisionTreeRegressor())
        )
        ratios = (ours[part].mean() / cart[part].mean() for part in ("train_score", "test_score"))
        print_row([name, *(f"{ratio:.2f}" for ratio in ratios)])


if __name__ == "__main__":
    main()
