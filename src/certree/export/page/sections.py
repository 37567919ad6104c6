"""The parts of the page that are about the whole model."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from certree.export.markup import Cell, Figure, note, table, tag
from certree.export.output_views import view_of
from certree.export.pictures.chart import bounds_picture
from certree.export.pictures.layout import tree_picture
from certree.export.pictures.svg import svg_of
from certree.export.requirement_wording import outcome_of, requirement_sentences
from certree.export.result_wording import (
    before_row_rules,
    is_limited_by_memory,
    meaning_of_objective,
    meaning_of_single_leaf,
    optimality,
    splits_covered,
    uncounted,
    which_trees,
)
from certree.export.splits import split_of
from certree.export.trials import trials_table
from certree.export.validation.findings import findings
from certree.export.validation.leaf_table import rated_words
from certree.export.validation.requirement_table import requirement_lines
from certree.export.wording import (
    amount,
    conditions,
    counted,
    grouped,
    inert,
    listed,
    percent,
    units_expected,
)
from certree.model.fit_record import FitRecord
from certree.model.predictor import Classes, Predictor
from certree.model.validation import Validation

_MOST_COLUMNS = _MOST_BRANCHES = 20
_STOPS = {
    "gap_reached": "The search ended with a gap left",
    "time_limit": "The search reached its time limit",
    "iteration_limit": "The search ran out of iterations or candidates",
    "interrupted": "The search was interrupted",
    "row_rules": "The search ran to its end",
}
_OUT_OF_MEMORY = "The search ran out of the memory that cache_size allows, or of precision"
_NOT_VALIDATED = (
    "This page has only the training rows, and errors on new rows are usually higher. Measure "
    "them on held-out data."
)
# The first three settings do not affect the model, and the others have sections of their own.
_UNLISTED = {"verbose", "cache_size", "n_jobs", "scheduler", "constraints", "cost_matrix"}


def summary(predictor: Predictor, record: FitRecord) -> str:
    leaves = counted(sum(tree.n_leaves for tree in predictor.trees), "leaf", "leaves")
    depth, columns = max(tree.depth for tree in predictor.trees), predictor.columns.count
    if predictor.is_forest:
        size = f"{counted(len(predictor.trees), 'tree')} of depth up to {depth}, with {leaves}"
        return f"{record.estimator}: {size} in all, fitted to {counted(columns, 'column')}."
    data = f"{counted(predictor.tree.node_rows[0], 'row')} and {counted(columns, 'column')}"
    return f"{record.estimator}: a tree of depth {depth} with {leaves}, fitted to {data}."


def verdict(predictor: Predictor, record: FitRecord) -> str:
    if (found := record.result) is None:
        how = "Its trees were" if predictor.is_forest else "It was"
        return f"Not proven optimal. {how} grown greedily, so there is no lower bound."
    covered = splits_covered(predictor.columns, record.parameters)
    if found.status == "optimal":
        claim = optimality(record.settings, not covered)
        words = f"Proven optimal: on the training rows, {claim}."
    else:
        is_full = found.status == "iteration_limit" and is_limited_by_memory(record.settings)
        words = (
            f"Not proven optimal. {_OUT_OF_MEMORY if is_full else _STOPS[found.status]}. On the "
            f"training rows, another tree{which_trees(record.settings)} could lower the objective "
            f"by at most {percent(found.gap)}."
        )
        if rules := predictor.uncounted_rules:
            words += f" Note that {uncounted(rules)}."
    return f"{words} In the trees that this covers, {covered}." if covered else words


def in_brief(predictor: Predictor, record: FitRecord, figures: Validation | None) -> list[Element]:
    is_proven = record.result is not None and record.result.status == "optimal"
    proof = tag(
        "p", verdict(predictor, record), class_="verdict proven" if is_proven else "verdict"
    )
    cautions = [*_caution_about_missing_values(predictor)]
    if figures is None:
        return [proof, *map(note, [*cautions, _NOT_VALIDATED])]
    first, *others = findings(predictor, record, figures)
    points = (tag("li", inert(one)) for one in [*others, *figures.notes, *cautions])
    return [tag("p", tag("strong", first)), tag("ul", *points), proof]


def _caution_about_missing_values(predictor: Predictor) -> Iterator[str]:
    columns = dict.fromkeys(predictor.tree.feature[list(predictor.mostly_missing)].tolist())
    if names := listed(inert(predictor.columns.name_of(column)) for column in columns):
        yield (
            f"The tree relies on whether a value is missing in {names}. Check that new rows will "
            "lack it for the same reasons."
        )


def requirements(
    predictor: Predictor, record: FitRecord, figures: Validation | None
) -> list[Element]:
    settings, found, parts = record.parameters, record.result, []
    if isinstance(predictor, Classes) and (lines := requirement_lines(settings, found, figures)):
        words = (
            "The tree was made to meet these on the training rows, which does not ensure that it "
            f"does on others. A positive row has {rated_words(predictor)}."
        )
        parts += [note(words), table(lines[0], lines[1:])]
    if said := requirement_sentences(predictor.columns, outcome_of(predictor), settings, found):
        parts.append(tag("ul", *(tag("li", sentence) for sentence in said)))
    return parts


def result(predictor: Predictor, record: FitRecord) -> list[Element]:
    if (found := record.result) is None:
        return []
    meaning = meaning_of_objective(predictor.loss, record.settings, predictor.is_weighted)
    single_leaf = view_of(predictor).single_leaf_loss(record)
    lines: list[list[Cell]] = [
        ["Status", Figure(found.status), ""],
        ["Objective", Figure(grouped(found.objective)), meaning],
        ["Single leaf", Figure(grouped(single_leaf)), meaning_of_single_leaf(record.settings)],
        [
            "Lower bound",
            Figure(grouped(found.lower_bound)),
            f"no tree within the limits{which_trees(record.settings)} goes below it",
        ],
        ["Gap", Figure(percent(found.gap)), "their difference, as a share of the objective"],
        ["Seconds", Figure(amount(found.seconds, 3)), ""],
    ]
    if found.leaf_objective is not None:
        words = f"As {uncounted(predictor.uncounted_rules)}, this is {before_row_rules(found)}"
        lines.insert(-1, ["Leaf objective", Figure(grouped(found.leaf_objective)), words])
    return [table([], lines)]


def picture(predictor: Predictor, max_depth: int | None) -> list[Element]:
    drawn = tree_picture(predictor, max_depth)
    # It may shrink a little to fit the window; past that, it scrolls.
    frame = tag("div", svg_of(drawn), class_="tree", style=f"min-width:{0.75 * drawn.width:.0f}px")
    return [
        note(
            "Read from the left: each box names a column, and its branches lead on to a prediction."
        ),
        tag("div", frame, class_="wide"),
        *map(note, _about_missing_values(predictor)),
        *map(note, units_expected(predictor)),
    ]


def _about_missing_values(predictor: Predictor) -> Iterator[str]:
    tree, counts = predictor.tree, predictor.mostly_missing
    branch_rows = tree.node_rows[tree.missing_child]
    for node in sorted(counts, key=lambda node: -counts[node])[:_MOST_BRANCHES]:
        split = split_of(tree, node, predictor.columns)
        condition = conditions(split)[0 if split.missing_left else 1]
        yield (
            f"The branch \N{LEFT DOUBLE QUOTATION MARK}{condition}\N{RIGHT DOUBLE QUOTATION MARK} "
            f"is mostly missing values: {counts[node]:,} of its {branch_rows[node]:,} training "
            f"rows have no {inert(split.name)}."
        )


def importances(predictor: Predictor) -> list[Element]:
    shares = predictor.importances
    used = shares.nonzero()[0]
    largest = used[(-shares[used]).argsort(kind="stable")[:_MOST_COLUMNS]].tolist()
    measure = view_of(predictor).impurity
    lines: list[list[Cell]] = [
        [inert(predictor.columns.name_of(place)), Figure(percent(shares[place]))]
        for place in largest
    ]
    return [table(["Column", Figure(f"Share of the fall in {measure}")], lines)] if lines else []


def search(record: FitRecord) -> list[Element]:
    if record.result is None:
        return []
    noun = "objective" if record.result.leaf_objective is None else "leaf objective"
    parts = [
        note(
            f"The best possible {noun} lies between the two lines. Where they meet, it is proven."
        ),
        tag("div", svg_of(bounds_picture(record.result)), class_="wide"),
    ]
    if record.trials:
        chosen = "the depth and the penalty" if record.trials[0].max_depth else "the penalty"
        parts.append(note(f"Cross-validation chose {chosen}:"))
        parts.append(tag("pre", trials_table(record.trials), class_="wide"))
    return parts


def settings(record: FitRecord) -> list[Element]:
    given = record.parameters
    found = {name: f"{given[name]} ({amount(one, 4)})" for name, one in record.resolved.items()}
    shown = sorted(pair for pair in {**given, **found}.items() if pair[0] not in _UNLISTED)
    lines = [(tag("code", name), inert(str(value))) for name, value in shown if value is not None]
    return [table([], lines)]
