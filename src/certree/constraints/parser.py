"""From a rule to its conditions."""

import ast
import math
import reprlib
from collections.abc import Callable, Iterable, Iterator
from decimal import Context, Decimal, DecimalException, localcontext
from itertools import pairwise
from typing import TypeAlias

from certree.constraints.conditions import AnyOf, Cap, Condition, Linear, Whole
from certree.constraints.syntax import Source
from certree.constraints.targets import Targets

MAX_TERMS = 2_000_000
MAX_NESTING = 20
_LARGEST = Decimal("1e100")
_CONSTANT = -1

# A linear form: coefficients by variable. They are decimals, so that 0.1*n <= 0.3 allows n = 3.
_Form: TypeAlias = dict[int, Decimal]
# A comparison that can never hold is kept as an error, raised unless another case of an 'or' can.
_Part: TypeAlias = Condition | ValueError

_SHORT = reprlib.Repr()
_SHORT.maxstring = 120


def quoted(rule: str) -> str:
    return _SHORT.repr(rule)


def parse_rules(rules: Iterable[str], targets: Targets) -> list[tuple[Condition, ...]]:
    parser = _Parser(targets)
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

    def __init__(self, targets: Targets) -> None:
        self._targets = targets
        self._terms = 0

    def parse(self, rule: str) -> tuple[Condition, ...]:
        self._source = Source(rule)
        conditions = self._possible(self._conditions(self._source.root, 0))
        if isinstance(conditions, ValueError):
            raise conditions
        return conditions

    @staticmethod
    def _possible(parts: Iterable[_Part]) -> tuple[Condition, ...] | ValueError:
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
        is_strict = isinstance(operator, ast.Lt | ast.Gt)
        is_order = is_strict or isinstance(operator, ast.LtE | ast.GtE)
        match left:
            case ast.Call(ast.Name("count_nonzero")) if is_order:
                limit = self._number(right)
                most = math.ceil(limit) - 1 if is_strict else math.floor(limit)
                variables = self._variables(left)
                cap = Cap(variables, min(most, len(variables)))
                yield cap if most >= 0 else self._fault(node, "can never hold")
                return
        smaller, larger = self._forms(left), self._forms(right)
        if is_strict or not (is_order or isinstance(operator, ast.Eq)):
            raise self._fault(node, "needs ==, <= or >=; for a > 0, write such as a >= 0.01")
        if not any(map(_has_targets, smaller + larger)):
            raise self._fault(node, "names no target")
        for form in self._combined(node, smaller, larger, _subtract):
            limit = -form.pop(_CONSTANT, Decimal(0))
            if terms := sorted((variable, value) for variable, value in form.items() if value):
                yield _linear(terms, limit, is_order)
            elif limit < 0 or (limit and not is_order):
                yield self._fault(node, "can never hold")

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
            case ast.Name() | ast.Subscript(ast.Name("y")):
                return [{place: Decimal(1)} for place in self._places(node)]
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
                raise self._fault(node, "is text; a target's name goes in backticks")
        raise self._fault(node, "is not a number, a target or a sum of those")

    def _places(self, node: ast.Name | ast.Subscript) -> list[int]:
        if isinstance(node, ast.Name):
            if self._source.text_of(node) == "all":
                return self._targets.every()
            return self._targets.named(self._source.name_of(node))
        if not isinstance(position := node.slice, ast.Slice):
            return self._targets.at(self._position(position))
        ends = (position.lower, position.upper, position.step)
        return self._targets.at(slice(*(end and self._position(end) for end in ends)))

    def _position(self, node: ast.expr) -> int:
        match node:
            case ast.Constant(int(position)):
                return position
            case ast.UnaryOp(ast.USub(), ast.Constant(int(position))):
                return -position
        raise self._fault(node, "is not a position such as the 0 in y[0]")

    def _number(self, node: ast.expr) -> Decimal:
        form, *others = self._forms(node)
        if others or _has_targets(form):
            raise self._fault(node, "is not a number")
        return max(-_LARGEST, min(form[_CONSTANT], _LARGEST))

    def _arguments(self, call: ast.Call) -> list[_Form]:
        match call.args:
            case [ast.List(parts) | ast.Tuple(parts)] | parts if parts and not call.keywords:
                return [form for part in parts for form in self._forms(part)]
        raise self._fault(call, "must list targets, or say all")

    def _variables(self, call: ast.Call) -> tuple[int, ...]:
        forms = self._arguments(call)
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
        size = max(len(lefts), len(rights))
        if not {len(lefts), len(rights)} <= {1, size}:
            raise self._fault(node, "pairs lists of targets that differ in length")
        rights = rights * (size // len(rights))
        self._count(sum(map(len, rights)))
        if len(lefts) < size:
            self._count(size * len(lefts[0]))
            lefts = [dict(lefts[0]) for _ in rights]
        if operation not in {_add, _subtract}:
            self._count(sum(map(len, lefts)))
        try:
            return list(map(operation, lefts, rights))
        except ZeroDivisionError:
            raise self._fault(node, "divides by zero") from None
        except ValueError as error:
            raise self._fault(node, str(error)) from None

    def _count(self, terms: int) -> None:
        self._terms += terms
        if self._terms > MAX_TERMS:
            raise ValueError(f"takes the rules past the limit of {MAX_TERMS:,} terms in all")


def _linear(terms: list[tuple[int, Decimal]], limit: Decimal, is_order: bool) -> Linear:
    """Builds the condition `terms <= limit` if `is_order`, and else `terms == limit`."""
    variables, values = zip(*terms, strict=True)
    factor = min(map(abs, values)).copy_sign(values[0])
    if max(*map(abs, values), abs(limit)) > _LARGEST * min(1, abs(factor)):
        raise ValueError(f"has numbers over {_LARGEST:g}, or that far apart")
    low = high = float(limit / factor) + 0.0
    if is_order:
        low, high = (-math.inf, high) if factor > 0 else (low, math.inf)
    return Linear(
        variables, tuple(float(v / factor) for v in values), low, high, abs(float(factor))
    )


def _has_targets(form: _Form) -> bool:
    return len(form) > (_CONSTANT in form)


def _add(left: _Form, right: _Form) -> _Form:
    for variable, value in right.items():
        left[variable] = left.get(variable, 0) + value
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
