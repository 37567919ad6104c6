"""A tree as nested SQL `CASE` expressions."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from certree.export.row_formulas import RowFormulas, row_formulas
from certree.export.splits import split_of
from certree.export.sql_conditions import condition
from certree.export.sql_dialects import DIALECTS, Standard
from certree.export.sql_formulas import as_sql
from certree.export.wording import inert, listed, refuse_unportable_text, units_expected
from certree.model.predictor import Classes, Policy, Predictor
from certree.model.tree import LEAF, Tree

_Choice = TypeVar("_Choice")


class _Answers(NamedTuple):
    # For each, its name, unless it stands alone, and its value by node.
    expressions: list[tuple[str | None, Sequence[Any]]]
    comments: Sequence[str] = ()
    step: RowFormulas | None = None  # from those values to the answers


def to_sql(predictor: Predictor, output: str, dialect: str) -> str:
    """Several expressions come with their names, as a `SELECT` lists them."""
    engine = _chosen("dialect", dialect, DIALECTS)
    answers = _chosen("output", output, _OUTPUTS)(predictor)
    _refuse_merged_names(predictor, engine, dialect)
    lines = _CaseWriter(predictor, engine).lines()
    expressions = []
    comments = [*answers.comments, *units_expected(predictor)]
    if answers.step and answers.step.is_allowed:
        comments.append("A row that allows no prediction gets NULL.")
        is_allowed = as_sql(answers.step.is_allowed, predictor.columns, engine)
        # A test that is NULL must count as failed, so it cannot simply be negated.
        lines.insert(1, (f"  WHEN CASE WHEN {is_allowed} THEN 0 ELSE 1 END = 1 THEN NULL", LEAF))

    def answer(place: int, node: int) -> str:
        if answers.step is None:
            return engine.constant(answers.expressions[place][1][node])
        leaf = predictor.node_outputs[node].tolist()
        return as_sql(answers.step.outputs[place], predictor.columns, engine, leaf)

    for place, (name, _) in enumerate(answers.expressions):
        filled = (text if at == LEAF else text + answer(place, at) for text, at in lines)
        alias = "" if name is None else f" AS {engine.name(name)}"
        expressions.append("\n".join(filled) + alias)
    return "".join(f"-- {line}\n" for line in comments) + ",\n".join(expressions)


def _chosen(parameter: str, name: str, choices: Mapping[str, _Choice]) -> _Choice:
    if not isinstance(name, str) or name not in choices:
        raise ValueError(f"{parameter} must be one of {listed(map(repr, choices))}; got {name!r}")
    return choices[name]


def _predictions(predictor: Predictor) -> _Answers:
    by_target = predictor.node_outputs.T.tolist()
    names = predictor.targets if len(by_target) > 1 else [None]
    return _Answers(list(zip(names, by_target, strict=True)), step=row_formulas(predictor, "SQL"))


def _leaves(predictor: Predictor) -> _Answers:
    return _Answers([(None, range(len(predictor.tree.feature)))])


def _probabilities(predictor: Predictor) -> _Answers:
    if not isinstance(predictor, Classes):
        what = "actions" if isinstance(predictor, Policy) else "numbers"
        raise ValueError(f"the output 'proba' is for classes, but this model predicts {what}")
    by_class = predictor.node_probabilities.T.tolist()
    if predictor.positive is not None:
        comment = inert(f"The probability of the class {predictor.labels[predictor.positive]}")
        return _Answers([(None, by_class[predictor.positive])], [comment])
    names = [f"proba_{label}" for label in predictor.labels.tolist()]
    return _Answers(list(zip(names, by_class, strict=True)))


_OUTPUTS: dict[str, Callable[[Predictor], _Answers]] = {
    "prediction": _predictions,
    "leaf": _leaves,
    "proba": _probabilities,
}


def _refuse_merged_names(predictor: Predictor, engine: Standard, dialect: str) -> None:
    """The engine would read one column for both, without a word."""
    seen: dict[object, str] = {}
    for name in map(predictor.columns.name_of, predictor.used_columns):
        refuse_unportable_text("SQL", [name])
        if (other := seen.setdefault(engine.name_key(name), name)) != name:
            raise ValueError(f"{dialect} takes {other!r} and {name!r} for one column; rename one")


class _CaseWriter:
    """One side of each split is a `WHEN`, and the other carries on in the same `CASE`. So a row
    meets one condition for each split on its path, and n levels of nesting need 2^n leaves."""

    def __init__(self, predictor: Predictor, dialect: Standard) -> None:
        self._tree, self._columns, self._dialect = predictor.tree, predictor.columns, dialect
        self._nesting = _least_nesting(predictor.tree)

    def lines(self) -> list[tuple[str, int]]:
        """Each line's text, and the leaf whose value ends it, or else `LEAF`."""
        if self._tree.feature[0] == LEAF:
            # A bare number would mean a column's position in GROUP BY and ORDER BY.
            return [("CASE", LEAF), ("  WHEN 1 = 1 THEN ", 0), ("END", LEAF)]
        return [("CASE", LEAF), *self._body(0, 1), ("END", LEAF)]

    def _body(self, node: int, level: int) -> Iterator[tuple[str, int]]:
        indent = "  " * level
        for tests, child in self._branches(node, is_flat=level >= self._dialect.most_nested):
            lead = f"{indent}WHEN {_all_of(tests)} THEN " if tests else f"{indent}ELSE "
            if self._tree.feature[child] == LEAF:
                yield lead, child
            else:
                yield f"{lead}CASE", LEAF
                yield from self._body(child, level + 1)
                yield f"{indent}END", LEAF

    def _branches(self, node: int, is_flat: bool) -> Iterator[tuple[list[list[str]], int]]:
        """Yields conditions and a node. A row belongs to the first whose conditions all hold. If
        `is_flat`, every node is a leaf."""
        tree = self._tree
        while tree.feature[node] != LEAF:
            left, right = int(tree.left[node]), int(tree.right[node])
            is_left = self._nesting[left] <= self._nesting[right]
            test = condition(split_of(tree, node, self._columns), is_left, self._dialect)
            inner, node = (left, right) if is_left else (right, left)
            for tests, child in self._branches(inner, is_flat) if is_flat else [([], inner)]:
                yield [test, *tests], child
        yield [], node


def _least_nesting(tree: Tree) -> list[int]:
    """By node, how deep the `CASE`s of its subtree must nest. That is its Strahler number."""
    nesting, left, right = [0] * len(tree.left), tree.left.tolist(), tree.right.tolist()
    for node in tree.splits[::-1].tolist():
        lower, higher = sorted([nesting[left[node]], nesting[right[node]]])
        nesting[node] = max(lower + 1, higher)
    return nesting


def _all_of(tests: list[list[str]]) -> str:
    if len(tests) == 1:
        return " OR ".join(tests[0])
    return " AND ".join(f"({' OR '.join(one)})" if len(one) > 1 else one[0] for one in tests)
