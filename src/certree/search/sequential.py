"""The public search, for problems that are solved one action after another."""

import math
import reprlib
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real
from operator import itemgetter
from typing import Any, Generic, Literal, NamedTuple, Protocol, TypeVar

from certree.search.engine import Engine
from certree.search.priorities import Published

State = TypeVar("State")
Action = TypeVar("Action")
Status = Literal["exhausted", "memory_limit", "iteration_limit", "time_limit", "interrupted"]

DEFAULT_ITERATIONS = 1000
MAX_STATES = 100_000


class Problem(Protocol[State, Action]):
    """What `dilemma_first_search` needs. States are remembered, so none may change once made."""

    def start(self) -> State:
        """The state before any action."""

    def actions(self, state: State, /) -> Iterable[tuple[Action, float]]:
        """Each action with its score, in any order; higher is better. Empty once finished."""

    def next_state(self, state: State, action: Action, /) -> State:
        """Returns the state after the action, as a new object."""

    def cost(self, state: State, /) -> float:
        """The cost of a finished state; lower is better. Infinity marks a dead end."""


class Improvement(NamedTuple):
    iteration: int  # 0 for the greedy solution
    seconds: float
    cost: float


@dataclass(frozen=True, kw_only=True)
class DilemmaResult(Generic[State, Action]):
    """The best solution that a search found.

    Attributes
    ----------
    solution
        The finished state.
    cost : float
    actions : tuple
        Those that lead to it from the start.
    status : str
        "exhausted" if every solution was tried, so that this one is optimal. Otherwise
        "iteration_limit", "time_limit", "interrupted", or "memory_limit" if only the states that
        `max_states` made it forget were left.
    iterations : int
        Those after the greedy solution.
    seconds : float
    history : tuple of (iteration, seconds, cost)
        The greedy solution, and each better one.
    """

    solution: State
    cost: float
    actions: tuple[Action, ...] = field(repr=False)
    status: Status
    iterations: int
    seconds: float
    history: tuple[Improvement, ...] = field(repr=False)


def dilemma_first_search(
    problem: Problem[State, Action],
    *,
    max_iterations: int | None = None,
    time_limit: float | None = None,
    depth_weight: float = 0.0,
    max_states: int = MAX_STATES,
) -> DilemmaResult[State, Action]:
    """Builds the greedy solution, then revisits its closest calls.

    Each iteration takes the state whose best action and best untried action scored closest, takes
    the untried one, and finishes greedily. Ctrl-C ends the search and returns the best solution.

    Parameters
    ----------
    problem : Problem
        Has the methods `start`, `actions`, `next_state` and `cost`.
    max_iterations : int or None, default=None
        0 gives the greedy solution. With neither limit, it is 1,000.
    time_limit : float or None, default=None
        Seconds, checked between iterations. The greedy solution is always finished.
    depth_weight : float, default=0.0
        Taken off a state's difference in score for each action that led to it.
    max_states : int, default=100_000
        The most states to remember. On nearing it, all but the most promising half are forgotten.
    """
    started = time.perf_counter()
    _check_options(max_iterations, time_limit, depth_weight, max_states)
    if max_iterations is None and time_limit is None:
        max_iterations = DEFAULT_ITERATIONS
    _check_methods(problem)
    engine = Engine(_Step(problem, _call(problem, "start")), Published(depth_weight), max_states)
    if engine.best.rest is None:
        raise ValueError("the problem has no actions in its start state, so nothing to search")

    def note_best() -> None:
        if not history or engine.best.cost < history[-1].cost:
            history.append(Improvement(iterations, time.perf_counter() - started, engine.best.cost))

    history: list[Improvement] = []
    iterations = 0
    status: Status | None = None
    try:
        while status is None:
            note_best()
            if engine.is_exhausted:
                status = "memory_limit" if engine.n_forgotten else "exhausted"
            elif iterations == max_iterations:
                status = "iteration_limit"
            elif time_limit is not None and time.perf_counter() - started >= time_limit:
                status = "time_limit"
            else:
                engine.step()
                iterations += 1
    except KeyboardInterrupt:
        status = "interrupted"
        note_best()

    actions, route = [], engine.best
    while route.rest is not None:
        actions.append(route.head)
        route = route.rest
    return DilemmaResult(
        solution=route.head,
        cost=route.cost,
        actions=tuple(actions),
        status=status,
        iterations=iterations,
        seconds=time.perf_counter() - started,
        history=tuple(history),
    )


def _check_options(iterations: Any, seconds: Any, depth_weight: Any, max_states: Any) -> None:
    def require(holds: bool, name: str, allowed: str, value: object) -> None:
        if not holds or isinstance(value, bool):
            raise ValueError(f"{name} must be {allowed}; got {reprlib.repr(value)}")

    is_count = iterations is None or (isinstance(iterations, Integral) and int(iterations) >= 0)
    require(is_count, "max_iterations", "a whole number that is 0 or more, or None", iterations)
    is_time = seconds is None or (isinstance(seconds, Real) and float(seconds) > 0)
    require(is_time, "time_limit", "a positive number of seconds, or None", seconds)
    is_weight = isinstance(depth_weight, Real) and abs(float(depth_weight)) <= 1e100
    require(is_weight, "depth_weight", "a number from -1e100 to 1e100", depth_weight)
    is_size = isinstance(max_states, Integral) and int(max_states) >= 2
    require(is_size, "max_states", "a whole number that is 2 or more", max_states)


def _check_methods(problem: object) -> None:
    for name in ("start", "actions", "next_state", "cost"):
        if not callable(getattr(problem, name, None)):
            raise TypeError(
                "a problem needs the methods start(), actions(state), "
                f"next_state(state, action) and cost(state); this one has no method {name}"
            )


def _call(
    problem: object, name: str, *arguments: Any, check: Callable[[Any], Any] = lambda value: value
) -> Any:
    """Calls a method of the user's problem, and notes on any error which call it came from."""
    try:
        return check(getattr(problem, name)(*arguments))
    except Exception as error:
        shown = ", ".join(map(reprlib.repr, arguments))
        error.add_note(f"Dilemma-first search stopped in {type(problem).__name__}.{name}({shown})")
        raise


def _best_first(scored: Any) -> list[tuple[Any, float]]:
    """Checks the (action, score) pairs and sorts them by falling score. Ties keep their order."""
    complaint = "actions must give pairs of action and score; got "
    if not isinstance(scored, Iterable):
        raise TypeError(complaint + reprlib.repr(scored))
    pairs = []
    for pair in scored:
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise TypeError(complaint + reprlib.repr(pair))
        action, score = pair
        if type(score) is not float or math.isnan(score):
            score = _number(score, f"the score of the action {reprlib.repr(action)}")
        pairs.append((action, score))
    return sorted(pairs, key=itemgetter(1), reverse=True)


def _number(value: Any, meaning: str) -> float:
    if not hasattr(type(value), "__float__"):
        raise TypeError(f"{meaning} must be a number; got {reprlib.repr(value)}")
    if math.isnan(value):
        raise ValueError(f"{meaning} is NaN, which cannot be compared")
    # Whole numbers stay as they are, since large ones would round.
    return value if type(value) is int else float(value)


class _Route(NamedTuple):
    """An action and the route after it, or else a finished state."""

    cost: float
    head: Any
    rest: "_Route | None"


class _Step:
    """A state of the user's problem, as a task of one part."""

    __slots__ = "_problem", "_state"
    floor = -math.inf

    def __init__(self, problem: object, state: Any) -> None:
        self._problem, self._state = problem, state

    def actions(self) -> Iterator[tuple[Any, float]]:
        pairs: list[Any] = _call(self._problem, "actions", self._state, check=_best_first)
        return iter(pairs)

    def finish(self) -> _Route:
        cost = _call(self._problem, "cost", self._state, check=lambda c: _number(c, "the cost"))
        return _Route(cost, self._state, None)

    def parts(self, action: Any) -> Sequence["_Step"]:
        return [_Step(self._problem, _call(self._problem, "next_state", self._state, action))]

    def join(self, action: Any, solutions: Sequence[_Route]) -> _Route:
        return _Route(solutions[0].cost, action, solutions[0])
