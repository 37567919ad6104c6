"""Peak memory of dilemma-first search as it runs for longer, beside CART's."""

from pathlib import Path

from harness import Table, peak_megabytes_of, read_set, run
from sklearn.tree import DecisionTreeClassifier

from certree import DilemmaTreeClassifier, DilemmaTreeRegressor

SECONDS = 10, 100, 400


def fit(data: Path, name: str, model) -> None:
    model.fit(*read_set(data, name))


def main(data: Path) -> None:
    table = Table("Fit", {"CART, MB": ".0f"} | {f"{seconds} s, MB": ".0f" for seconds in SECONDS})
    for name, kind, depth in [
        ("magic-train", DilemmaTreeClassifier, 12),
        ("mnist-5k", DilemmaTreeRegressor, 8),
    ]:
        models = [DecisionTreeClassifier(max_depth=depth)]
        models += [kind(depth, time_limit=seconds) for seconds in SECONDS]
        peaks = (peak_megabytes_of(fit, data, name, model) for model in models)
        table.add(f"`{kind.__name__}({depth})` on {name}", *peaks)


if __name__ == "__main__":
    run(main, "scikit-learn")
