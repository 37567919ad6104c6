"""From a rule to its conditions."""

import ast
import math
import reprlib
from collections.abc import Callable, Iterable, Iterator
from decimal import Context, Decimal, DecimalException, localcontext
from itertools import pairwise
from typing import TypeAlias

from certree.constraints.conditions import AnyOf, Cap, Whole
from certree.constraints.formulas import MAX_FORMULA_DEPTH, Amount, Formula, column
from certree.constraints.names import AnyNames, Names
from certree.constraints.row_conditions import (
    COMPARISONS,
    LARGEST,
    Parsed,
    RowCap,
    RowTest,
    amounts_in,
    linear_of,
)
from certree.constraints.syntax import Source

MAX_TERMS = 2_000_000
MAX_NESTING = 20
_CONSTANT = -1
# With the sides of > and >= swapped.
_SIGNS = {ast.Lt: "<", ast.Gt: "<", ast.LtE: "<=", ast.GtE: "<=", ast.Eq: "==", ast.NotEq: "!="}

# A linear form: coefficients by variable. Numbers are decimals, so that 0.1*n <= 0.3 allows n = 3.
_Form: TypeAlias = dict[int, Amount]
# A comparison that can never hold is kept as an error, raised unless another case of an 'or' can.
_Part: TypeAlias = Parsed | ValueError

_ANY_COLUMN: _Form = {_CONSTANT: column(0)}

_SHORT = reprlib.Repr()
_SHORT.maxstring = 120


def quoted(rule: str) -> str:
    return _SHORT.repr(rule)


def parse_rules(rules: Iterable[str], names: Names) -> list[tuple[Parsed, ...]]:
    parser = _Parser(names)
    parsed = []
    for rule in rules:
        try:
            with localcontext(Context(prec=34)):
                parsed.append(parser.parse(rule))
        except (RecursionError, MemoryError):
            complaint = "is too long or too deeply nested; write a long sum as sum(a, b, ...)"
            raise ValueError(f"the rule {quoted(rule)} {complaint}") from None
        except DecimalException:
            raise ValueError(f"the rule {quoted(rule)} has a number that is not finite") from None
        except ValueError as error:
            raise ValueError(f"the rule {quoted(rule)} {error}") from None
    return parsed


class _Parser:
    """An expression becomes a list of forms: one for each target that `all` or a slice covers."""

    def __init__(self, names: Names) -> None:
        self._names = names
        self._terms = 0

    def parse(self, rule: str) -> tuple[Parsed, ...]:
        self._source = Source(rule)
        conditions = self._possible(self._conditions(self._source.root, 0))
        if isinstance(conditions, ValueError):
            raise conditions
        if self._names.are_known:
            if conditions and not any(one.variables for one in conditions):
                raise ValueError("names no target")
            if any(getattr(one, "depth", 0) > MAX_FORMULA_DEPTH for one in amounts_in(conditions)):
                raise ValueError(
                    f"computes from columns in over {MAX_FORMULA_DEPTH} steps in a row"
                )
        return conditions

    @staticmethod
    def _possible(parts: Iterable[_Part]) -> tuple[Parsed, ...] | ValueError:
        """The conditions, or the complaint about the first that can never hold."""
        parts = list(parts)
        conditions = tuple(part for part in parts if not isinstance(part, ValueError))
        return next((part for part in parts if isinstance(part, ValueError)), conditions)

    def _fault(self, node: ast.expr, complaint: str) -> ValueError:
        if node is self._source.root:
            return ValueError(complaint)
        return ValueError(f"has {quoted(self._source.text_of(node))}, which {complaint}")

    def _conditions(self, node: ast.expr, depth: int) -> Iterator[_Part]:
        if depth > MAX_NESTING:
            raise ValueError(f"nests 'and' and 'or' over {MAX_NESTING} deep")
        match node:
            case ast.BoolOp(ast.And(), parts):
                for part in parts:
                    yield from self._conditions(part, depth + 1)
            case ast.BoolOp(ast.Or(), parts):
                cases = [self._possible(self._conditions(part, depth + 1)) for part in parts]
                alternatives = tuple(one for one in cases if not isinstance(one, ValueError))
                if not alternatives:
                    yield self._fault(node, "can never hold")
                elif len(alternatives) == 1:
                    yield from alternatives[0]
                elif all(alternatives):  # an empty one always holds
                    yield AnyOf(alternatives)
            case ast.Compare(first, operators, others):
                for sides, operator in zip(pairwise([first, *others]), operators, strict=True):
                    yield from self._comparison(node, operator, *sides)
            case ast.Call(ast.Name("integer")):
                yield Whole(self._variables(node))
            case ast.Tuple():
                raise self._fault(node, "holds a comma; write 1000.5, and join rules with 'and'")
            case ast.UnaryOp(ast.Not()):
                raise self._fault(node, "uses 'not'; state the opposite comparison instead")
            case _:
                raise self._fault(node, "is not a comparison with ==, <= or >=, or integer(...)")

    def _comparison(
        self, node: ast.expr, operator: ast.cmpop, left: ast.expr, right: ast.expr
    ) -> Iterator[_Part]:
        if isinstance(operator, ast.Gt | ast.GtE):
            left, right = right, left
        sign = _SIGNS.get(type(operator))
        match left:
            case ast.Call(ast.Name("count_nonzero")) if sign in {"<", "<="}:
                yield from self._cap(node, self._number(right), self._variables(left), sign == "<")
                return
        smaller, larger = self._forms(left), self._forms(right)
        has_targets = any(map(_has_targets, smaller + larger))
        if sign and not has_targets and any(map(_has_columns, smaller + larger)):
            for one, other in zip(*self._paired(node, smaller, larger), strict=True):
                yield RowTest(one[_CONSTANT], sign, other[_CONSTANT])
            return
        if sign not in {"<=", "=="}:
            raise self._fault(node, "needs ==, <= or >=; for a > 0, write such as a >= 0.01")
        if not has_targets:
            raise self._fault(node, "names no target")
        for form in self._combined(node, smaller, larger, _subtract):
            limit = -form.pop(_CONSTANT, Decimal(0))
            if terms := sorted((variable, value) for variable, value in form.items() if value):
                yield linear_of(terms, limit, sign == "<=")
            elif isinstance(limit, Formula):
                yield RowTest(Decimal(0), sign, limit)
            elif not COMPARISONS[sign](0, limit):
                yield self._fault(node, "can never hold")

    def _cap(
        self, node: ast.expr, limit: Amount, variables: tuple[int, ...], is_strict: bool
    ) -> Iterator[_Part]:
        if isinstance(limit, Formula):
            yield RowCap(variables, limit, is_strict)
            return
        limit = max(-LARGEST, min(limit, LARGEST))
        if (most := math.ceil(limit) - 1 if is_strict else math.floor(limit)) < 0:
            yield self._fault(node, "can never hold")
        elif most < len(variables):
            yield Cap(variables, most)

    def _forms(self, node: ast.expr) -> list[_Form]:
        # A long sum nests to the left, and must not use up the stack.
        steps = []
        while isinstance(node, ast.BinOp):
            steps.append(node)
            node = node.left
        forms = self._operand(node)
        self._count(len(forms))
        for step in reversed(steps):
            operation = _OPERATIONS.get(type(step.op), _refuse)
            forms = self._combined(step, forms, self._forms(step.right), operation)
        return forms

    def _operand(self, node: ast.expr) -> list[_Form]:
        match node:
            case ast.Constant(value) if type(value) in {int, float}:
                if not (number := Decimal(repr(value))).is_finite():
                    raise self._fault(node, "is not finite")
                return [{_CONSTANT: +number}]
            case ast.UnaryOp(ast.UAdd(), operand):
                return self._forms(operand)
            case ast.UnaryOp(ast.USub(), operand):
                return self._combined(node, [{}], self._forms(operand), _subtract)
            case ast.Name():
                is_all = self._source.text_of(node) == "all"
                names = self._names
                found = names.every() if is_all else names.named(self._source.name_of(node))
                return [{_CONSTANT: found}] if isinstance(found, Formula) else _targets_at(found)
            case ast.Subscript(ast.Name("y"), position):
                return _targets_at(self._names.at(self._positions(position)))
            case ast.Subscript(ast.Name("X"), position):
                return [
                    {_CONSTANT: one} for one in self._names.columns_at(self._positions(position))
                ]
            case ast.Call(ast.Name("sum")):
                total: _Form = {}
                for form in self._arguments(node):
                    _add(total, form)
                return [total]
            case ast.Call(ast.Name("count_nonzero")):
                raise self._fault(node, "can only be capped, as in count_nonzero(all) <= 4")
            case ast.Call():
                raise self._fault(node, "is not linear; rules have sum, integer and count_nonzero")
            case ast.Constant(str()):
                raise self._fault(node, "is text; a name goes in backticks")
        raise self._fault(node, "is not a number, a target, a column or a sum of those")

    def _positions(self, node: ast.expr) -> int | slice:
        if not isinstance(node, ast.Slice):
            return self._position(node)
        return slice(*(end and self._position(end) for end in (node.lower, node.upper, node.step)))

    def _position(self, node: ast.expr) -> int:
        match node:
            case ast.Constant(int(position)):
                return position
            case ast.UnaryOp(ast.USub(), ast.Constant(int(position))):
                return -position
        raise self._fault(node, "is not a position such as the 0 in y[0]")

    def _number(self, node: ast.expr) -> Amount:
        form, *others = self._forms(node)
        if others or _has_targets(form):
            raise self._fault(node, "is not a number")
        return form[_CONSTANT]

    def _arguments(self, call: ast.Call) -> list[_Form]:
        match call.args:
            case [ast.List(parts) | ast.Tuple(parts)] | parts if parts and not call.keywords:
                return [form for part in parts for form in self._forms(part)]
        raise self._fault(call, "must list targets, or say all")

    def _variables(self, call: ast.Call) -> tuple[int, ...]:
        forms = self._arguments(call)
        if isinstance(self._names, AnyNames):  # What was taken for a column may be a target.
            forms = [{0: Decimal(1)} if form == _ANY_COLUMN else form for form in forms]
        if any(list(form.values()) != [1] or _CONSTANT in form for form in forms):
            raise self._fault(call, "must list plain targets, or say all")
        return tuple(sorted({variable for form in forms for variable in form}))

    def _combined(
        self,
        node: ast.expr,
        lefts: list[_Form],
        rights: list[_Form],
        operation: Callable[[_Form, _Form], _Form],
    ) -> list[_Form]:
        """Applies the operation pairwise, repeating a single form. It may modify `lefts`."""
        lefts, rights = self._paired(node, lefts, rights)
        if operation not in {_add, _subtract}:
            self._count(sum(map(len, lefts)))
        try:
            return list(map(operation, lefts, rights))
        except ZeroDivisionError:
            raise self._fault(node, "divides by zero") from None
        except ValueError as error:
            raise self._fault(node, str(error)) from None

    def _paired(
        self, node: ast.expr, lefts: list[_Form], rights: list[_Form]
    ) -> tuple[list[_Form], list[_Form]]:
        size = max(len(lefts), len(rights))
        if not {len(lefts), len(rights)} <= {1, size}:
            raise self._fault(node, "pairs lists of targets that differ in length")
        rights = rights * (size // len(rights))
        self._count(sum(map(len, rights)))
        if len(lefts) < size:
            self._count(size * len(lefts[0]))
            lefts = [dict(lefts[0]) for _ in rights]
        return lefts, rights

    def _count(self, terms: int) -> None:
        self._terms += terms
        if self._terms > MAX_TERMS:
            raise ValueError(f"takes the rules past the limit of {MAX_TERMS:,} terms in all")


def _targets_at(places: list[int]) -> list[_Form]:
    return [{place: Decimal(1)} for place in places]


def _has_columns(form: _Form) -> bool:
    return isinstance(form.get(_CONSTANT), Formula)


def _has_targets(form: _Form) -> bool:
    return len(form) > (_CONSTANT in form)


def _add(left: _Form, right: _Form) -> _Form:
    for variable, value in right.items():
        left[variable] = left.get(variable, Decimal(0)) + value
    return left


def _subtract(left: _Form, right: _Form) -> _Form:
    return _add(left, {variable: -value for variable, value in right.items()})


def _multiply(left: _Form, right: _Form) -> _Form:
    if _has_targets(left) and _has_targets(right):
        raise ValueError("is not linear; write a*b == 0 as a == 0 or b == 0")
    form, factor = (right, left) if _has_targets(right) else (left, right)
    return {variable: value * factor[_CONSTANT] for variable, value in form.items()}


def _divide(left: _Form, right: _Form) -> _Form:
    if _has_targets(right):
        raise ValueError("is not linear; write a/b <= 2 as a <= 2*b")
    if not right[_CONSTANT]:
        raise ZeroDivisionError
    return {variable: value / right[_CONSTANT] for variable, value in left.items()}


def _raise_to(left: _Form, right: _Form) -> _Form:
    if _has_targets(left) or _has_targets(right):
        raise ValueError("is not linear")
    return {_CONSTANT: left[_CONSTANT] ** right[_CONSTANT]}


def _refuse(left: _Form, right: _Form) -> _Form:
    raise ValueError("is not linear; rules have +, -, * and /, 'and' and 'or'")


_OPERATIONS: dict[type[ast.operator], Callable[[_Form, _Form], _Form]] = {
    ast.Add: _add,
    ast.Sub: _subtract,
    ast.Mult: _multiply,
    ast.Div: _divide,
    ast.Pow: _raise_to,
}
