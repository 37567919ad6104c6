"""The tables and sentences about a model's alternatives, and their form as text."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from certree.export import text
from certree.export.markup import Figure
from certree.export.result_wording import meaning_of_objective
from certree.export.validation.metric_table import Lines
from certree.export.validation.text import aligned
from certree.export.wording import amount, counted, inert, listed, percent
from certree.model.fit_record import FitRecord
from certree.model.predictor import Classes, Policy, Predictor

_MOST_COLUMNS = 30
_STATUS = {"optimal": "proven", "infeasible": "no tree exists"}


class Compared(NamedTuple):
    """The frames are those of `certree.inspection`."""

    fits: list[tuple[Predictor, FitRecord]]
    trees: pd.DataFrame
    prices: pd.DataFrame
    within: float
    needed: list[str]
    uses: pd.DataFrame
    changes: NDArray[np.float64]
    resamples: pd.DataFrame


class Section(NamedTuple):
    heading: str
    sentences: list[str]
    lines: Lines


def to_text(found: Compared) -> str:
    parts = [
        "\n".join([one.heading, *one.sentences, *aligned(one.lines)]) for one in sections(found)
    ]
    for number, (predictor, _) in enumerate(found.fits, 1):
        parts.append(f"Tree {number}\n{text.to_text(predictor)}")
    return "\n\n".join(parts)


def sections(found: Compared) -> Iterator[Section]:
    yield _trees(found)
    if len(found.prices):
        yield _prices(found)
    if len(found.resamples):
        yield _stability(found)


def names(columns: list[str]) -> str:
    return ", ".join(map(inert, columns)) or "none"


def over_the_best(cost: float, found: Compared) -> str:
    if not math.isfinite(cost):
        return ""
    best = found.trees["objective"].iloc[0]
    return f"{cost:+.4g}" + (f" ({cost / best:+.1%})" if best else "")


def _trees(found: Compared) -> Section:
    predictor, record = found.fits[0]
    is_weighted = isinstance(predictor, Classes) and predictor.tree.is_weighted
    meaning = meaning_of_objective(predictor.loss, record.settings, is_weighted)
    sentences = [
        "Each tree is the best that lacks at least one column of every tree before it.",
        f"The objective is on the training rows: {meaning}.",
        f"A row differs if it gets {_difference(predictor)} than in tree 1.",
    ]
    figures = map(Figure, ["Objective", "Over the best", "Rows that differ"])
    lines: Lines = [["Tree", *figures, "Proof", "Columns"]]
    line: Any
    for number, line in enumerate(found.trees.itertuples(), 1):
        apart = [over_the_best(line.cost, found), percent(line.differs)]
        cells = [amount(line.objective), *(apart if number > 1 else ["", ""])]
        lines.append([str(number), *map(Figure, cells), _proof(line), names(line.columns)])
    return Section("The good trees", sentences, lines)


def _prices(found: Compared) -> Section:
    good = f"tree within {percent(found.within)} of the best"
    is_open = ~found.prices["status"].isin(_STATUS.keys()) & ~found.prices.index.isin(found.needed)
    sentence = f"Every {good} needs {names(found.needed)}."
    if not found.needed:
        sentence = f"No column is {'proven to be ' if is_open.any() else ''}needed by every {good}."
    figures = map(Figure, ["Objective", "Over the best"])
    lines: Lines = [["Without", *figures, "Proof", "New columns"]]
    line: Any
    for line in found.prices.itertuples():
        has_tree = math.isfinite(line.objective)
        cells = [amount(line.objective) if has_tree else "", over_the_best(line.price, found)]
        others = names(line.replaced_by) if has_tree else ""
        lines.append([inert(line.Index), *map(Figure, cells), _proof(line), others])
    return Section("The price of each column", [sentence], lines)


def _stability(found: Compared) -> Section:
    resamples, used = found.resamples, found.uses[found.uses["used"] > 0]
    n_trees = int(np.isfinite(resamples["objective"]).sum())
    sentences = [
        f"The rows were drawn again {counted(len(resamples), 'time')}. That gave "
        f"{counted(n_trees, 'tree')}, {(resamples['status'] == 'optimal').sum():,} of them proven."
    ]
    if n_trees:
        sentences.append(
            f"On average they differ from tree 1 on {percent(found.changes.mean())} of the rows. "
            f"For {percent((found.changes > 0.5).mean())} of the rows, most of them do."
        )
    if len(rare := used.index[_MOST_COLUMNS:]):
        sentences.append(f"Also used, less often: {listed(map(inert, rare))}.")
    lines: Lines = [["Column", Figure("Used"), Figure("At the root")]]
    for name, *shares in used.head(_MOST_COLUMNS).itertuples():
        lines.append([inert(name), *(Figure(percent(share)) for share in shares)])
    return Section("With other rows", sentences, lines)


def _difference(predictor: Predictor) -> str:
    if isinstance(predictor, Classes):
        return "another class"
    if isinstance(predictor, Policy):
        return "another action"
    return "a value over a tenth of a standard deviation higher or lower"


def _proof(line: Any) -> str:
    unproven = f"not proven ({line.status}); at least {amount(line.lower_bound)}"
    return _STATUS.get(line.status, unproven)
