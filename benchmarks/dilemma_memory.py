"""Peak memory of dilemma-first search as it runs for longer, beside CART's."""

from pathlib import Path

from common import (
    argument_parser,
    peak_megabytes_of,
    print_header,
    print_machine,
    print_row,
    read_set,
)
from sklearn.tree import DecisionTreeClassifier

from certree import DilemmaTreeClassifier, DilemmaTreeRegressor

SECONDS = 10, 100, 400


def fit(data: Path, name: str, model) -> None:
    model.fit(*read_set(data, name))


def main() -> None:
    data = argument_parser(__doc__).parse_args().data
    print_machine("scikit-learn")
    print_header("Fit", "CART, MB", *(f"{seconds} s, MB" for seconds in SECONDS))
    for name, kind, depth in [
        ("magic-train", DilemmaTreeClassifier, 12),
        ("mnist-5k", DilemmaTreeRegressor, 8),
    ]:
        models = [DecisionTreeClassifier(max_depth=depth)]
        models += [kind(depth, time_limit=seconds) for seconds in SECONDS]
        peaks = (f"{peak_megabytes_of(fit, data, name, model):.0f}" for model in models)
        print_row([f"`{kind.__name__}({depth})` on {name}", *peaks])


if __name__ == "__main__":
    main()
