"""Held-out scores of the command's default tree, beside a CART whose depth and leaf size are tuned.

The constants of "auto" were chosen on the tables in `CHOSEN_ON`, and on hillstrom, magic and htru.
"""

from collections.abc import Callable
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from harness import Table, chosen_sets, quiet_fit, run
from joblib import Memory
from sklearn.metrics import accuracy_score, brier_score_loss, roc_auc_score
from sklearn.model_selection import GridSearchCV, RepeatedStratifiedKFold
from sklearn.tree import DecisionTreeClassifier

from certree import OptimalTreeClassifier
from certree.cli.cart import encode_for_cart
from certree.cli.defaults import PRESENTABLE


class Source(NamedTuple):
    file: str
    target: str | int = "label"
    drop: str = ""  # identifiers, and columns that give the target away
    reading: dict[str, Any] | None = None
    at_least: int | None = None  # makes two classes of a score


_SEMICOLONS = {"sep": ";"}
_ADULT = {"header": None, "skipinitialspace": True, "na_values": "?"}
RISK = {
    "hmeq": Source("risk/hmeq", "BAD"),
    "head-injury": Source("risk/head-injury", "clinically.important.brain.injury"),
    "taiwan-default": Source("risk/taiwan-default", "default.payment.next.month"),
    "bank-full": Source("tables/bank-full", "y", reading=_SEMICOLONS),
    "lending-club": Source("risk/lending-club", "Class"),
    "compas": Source("risk/compas", "two_year_recid"),
    "adult": Source("tables/adult", 14, reading=_ADULT),
    "German credit": Source("classification/statlog-german"),
}
OTHERS = {
    "titanic": Source("tables/titanic", "survived", "name ticket cabin"),
    "whas500": Source("survival/whas500", "event", "time"),
    "red wine": Source("tables/winequality-red", "quality", reading=_SEMICOLONS, at_least=6),
    "raisin": Source("classification/raisin-train"),
    "contraceptive": Source("classification/contraceptive"),
    "diabetes": Source("binary/diabetes"),
    "heart-cleveland": Source("binary/heart-cleveland"),
    "hepatitis": Source("binary/hepatitis"),
    "primary-tumor": Source("binary/primary-tumor"),
    "anneal": Source("binary/anneal"),
    "gbsg2": Source("survival/gbsg2", "event", "time"),
    "flchain": Source("survival/flchain", "event", "time"),
    "actg175": Source("policy/actg175", "cens", "pidnum offtrt cd496 r days"),
    "white wine": Source("tables/winequality-white", "quality", reading=_SEMICOLONS, at_least=7),
    "ozone-eight": Source("classification/ozone-eight"),
    "spambase": Source("classification/spambase"),
    "rice": Source("classification/rice-train"),
    "glass": Source("classification/glass"),
    "australian-credit": Source("binary/australian-credit"),
    "breast-wisconsin": Source("binary/breast-wisconsin"),
    "lymph": Source("binary/lymph"),
    "yeast": Source("binary/yeast"),
}
TABLES = RISK | OTHERS
CHOSEN_ON = {*list(RISK)[:4], *list(OTHERS)[:10]}
LEAF_SIZES = [1, 5, 10, 20, 50, 100]
SMALL_ROWS, SMALL_REPEATS = 1600, 3


class Scores(NamedTuple):
    auc: float
    brier: float
    accuracy: float
    leaves: float


def read_table(data: Path, name: str) -> tuple[pd.DataFrame, np.ndarray]:
    source = TABLES[name]
    file = next(data.glob(f"{source.file}.[cd]*.gz"))
    X = pd.read_csv(file, **source.reading or {}).drop(columns=source.drop.split())
    y = X.pop(source.target)
    labels = pd.factorize(y >= source.at_least if source.at_least else y, sort=True)[0]
    texts = X.columns.difference(X.select_dtypes("number").columns)
    return X.astype(dict.fromkeys(texts, "category")).rename(columns=str), labels


def folds_of(y: np.ndarray, n_folds: int, n_repeats: int) -> list[tuple[np.ndarray, np.ndarray]]:
    splitter = RepeatedStratifiedKFold(n_splits=n_folds, n_repeats=n_repeats, random_state=0)
    return list(splitter.split(y, y))


def outer_folds(y: np.ndarray, n_folds: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """A small table's scores depend much on the shuffle, so it is shuffled several times."""
    return folds_of(y, n_folds, SMALL_REPEATS if len(y) <= SMALL_ROWS else 1)


def scores_of(model: Any, X: Any, y: np.ndarray) -> Scores:
    """With over two classes, the AUC is the mean of each class against the rest."""
    shares = model.predict_proba(X)
    shares = shares[:, 1] if shares.shape[1] == 2 else shares
    auc, brier = roc_auc_score(y, shares, multi_class="ovr"), brier_score_loss(y, shares)
    return Scores(auc, brier, accuracy_score(y, model.predict(X)), model.get_n_leaves())


def cart_scores(data: Path, name: str, n_folds: int, depth: int) -> Scores:
    """Five inner folds pick the depth and the leaf size with the least Brier score."""
    X, y = read_table(data, name)
    grid = {"max_depth": range(1, depth + 1), "min_samples_leaf": LEAF_SIZES}
    by_fold = []
    for train, test in outer_folds(y, n_folds):
        values, cart = encode_for_cart(X, train), DecisionTreeClassifier(random_state=0)
        search = GridSearchCV(cart, grid, scoring="neg_brier_score", cv=folds_of(y[train], 5, 1))
        search.fit(values[train], y[train])
        by_fold.append(scores_of(search.best_estimator_, values[test], y[test]))
    return Scores(*np.mean(by_fold, axis=0))


def own_scores(data: Path, name: str, n_folds: int, **options: Any) -> tuple[Scores, str]:
    """Also says how many of the folds' trees were proven."""
    X, y = read_table(data, name)
    by_fold, n_proven = [], 0
    for train, test in outer_folds(y, n_folds):
        model = OptimalTreeClassifier(**PRESENTABLE | options)
        quiet_fit(model, (X.iloc[train], y[train]))
        by_fold.append(scores_of(model, X.iloc[test], y[test]))
        n_proven += model.result_.status == "optimal"
    return Scores(*np.mean(by_fold, axis=0)), f"{n_proven} of {len(by_fold)}"


def print_summary(pairs: dict[str, tuple[Scores, Scores]]) -> None:
    groups: dict[str, Callable[[str], bool]] = {
        "Risk tables": lambda name: name in RISK,
        "Other tables": lambda name: name in OTHERS,
        "Used to choose the constants": lambda name: name in CHOSEN_ON,
        "Not used for that": lambda name: name not in CHOSEN_ON,
        "All": lambda name: True,
    }
    table = Table("Mean, certree / CART (wins-losses)", ["Tables", "AUC", "Brier", "Accuracy"])
    for title, belongs in groups.items():
        if not (chosen := [pair for name, pair in pairs.items() if belongs(name)]):
            continue
        cells = []
        for measure, sign in ("auc", 1), ("brier", -1), ("accuracy", 1):
            own, cart = ([getattr(pair[side], measure) for pair in chosen] for side in (0, 1))
            gains = sign * np.subtract(own, cart).round(12)
            tally = f"{(gains > 0).sum()}-{(gains < 0).sum()}"
            cells.append(f"{fmean(own):.4f} / {fmean(cart):.4f} ({tally})")
        table.add(title, len(chosen), *cells)


def main(
    data: Path,
    *names: str,
    folds: int = 4,
    time_limit: float = 60,
    loss: str = PRESENTABLE["loss"],
    category_splits: str = "grouped",
    cart_depth: int = 3,
    cache: str = "",  # a folder that keeps CART's scores between runs
) -> None:
    cached_cart_scores = Memory(cache or None, verbose=0).cache(cart_scores)
    options = {"time_limit": time_limit, "loss": loss, "category_splits": category_splits}
    table = Table("Table, certree / CART", ["AUC", "Brier", "Accuracy", "Leaves", "Folds proven"])
    pairs = {}
    for name in chosen_sets(TABLES, names):
        own, proven = own_scores(data, name, folds, **options)
        pairs[name] = own, cached_cart_scores(data, name, folds, cart_depth)
        figures = zip(*pairs[name], (".4f", ".4f", ".4f", ".1f"), strict=True)
        cells = [f"{one:{form}} / {other:{form}}" for one, other, form in figures]
        table.add(name + "*" * (name in CHOSEN_ON), *cells, proven)
    print_summary(pairs)


if __name__ == "__main__":
    run(main, "scikit-learn")
