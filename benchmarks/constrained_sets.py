"""The data sets of the output-constrained paper, with their rules."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd
from sklearn.model_selection import KFold

# The authors' protocol.
FOLDS = KFold(5, shuffle=True, random_state=10)
LIMITS = {"max_depth": 5, "min_samples_leaf": 5, "min_samples_split": 10}

_HTS = r"^y\d", ["all >= 0", "integer(all)", "sum(all) == 15", "count_nonzero(all) <= 4"]
_CLASS = "^Course", ["0 <= all <= 100", "count_nonzero(all) <= 1"]
# A pattern for the targets' names, and the rules.
SETS = {
    "manifold-500-5": (r"^y\d", ["all >= 0", "y1 + y2 == 1", "y2 - y3 == 0.1", "y4 - y5 == 0.2"]),
    "manifold-2000-9": (
        r"^y\d",
        [
            "all >= 0",
            "y1 + y2 + y3 + y4 == 1",
            "y4 - y5 == 0.1",
            "y6 - y7 == 0.2",
            "y8 - y9 == 0.3",
        ],
    ),
    "hts-500-seed0": _HTS,
    "hts-500-seed1": _HTS,
    "class-500-3": _CLASS,
    "class-1000-5": _CLASS,
    "class-2000-7": _CLASS,
    "scores": (
        " score$",
        [
            "0 <= all <= 100",
            "`writing score` == 0 or `reading score` >= 50",
            "`math score` == 0 or `reading score` + `writing score` >= 110",
        ],
    ),
    "cars": ("^TARGET", ["all == 0 or (TARGET_FLAG == 1 and TARGET_AMT >= 1)"]),
}


class ConstrainedSet(NamedTuple):
    features: pd.DataFrame
    targets: pd.DataFrame
    rules: list[str]


def read_problem(data: Path, name: str) -> ConstrainedSet:
    pattern, rules = SETS[name]
    table = pd.read_csv(data / "constrained" / f"{name}.csv")
    targets = table.filter(regex=pattern)
    features = table.drop(columns=[*targets, "INDEX"], errors="ignore")
    for column in features.filter(["INCOME", "HOME_VAL", "BLUEBOOK", "OLDCLAIM"]):
        features[column] = features[column].str.replace("[$,]", "", regex=True).astype(float)
    return ConstrainedSet(features, targets, rules)
