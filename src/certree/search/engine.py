"""The search itself, for problems whose actions may leave several independent parts to solve.

It remembers a tree of states. Each knows its best solution and the lowest priority at or below it,
so one walk down finds the next state to revisit, and one walk up brings both figures up to date.
"""

import math
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Any, Generic, NamedTuple, Protocol, TypeVar


class Priced(Protocol):
    @property
    def cost(self) -> float: ...


Solution = TypeVar("Solution", bound=Priced)


class Task(Protocol[Solution]):
    """A state, as the engine sees it."""

    floor: float  # no solution costs less

    def actions(self) -> Iterator[tuple[Any, float]]:
        """Yields (action, score), best first. Each action is taken before the next is asked for."""

    def finish(self) -> Solution:
        """The solution of a state without actions."""

    def parts(self, action: Any) -> Sequence["Task[Solution]"]: ...

    def join(self, action: Any, solutions: Sequence[Solution]) -> Solution:
        """Combines the action with a solution of each of its parts."""


class Dilemma(Generic[Solution]):
    """A remembered state, with the best action that it has not tried."""

    __slots__ = (
        "action", "actions", "best", "branches", "depth", "lowest", "own", "score", "task",
        "top_score", "tried",
    )  # fmt: skip
    action: Any
    best: Solution

    def __init__(self, task: Task[Solution], depth: int) -> None:
        self.task, self.depth = task, depth
        self.actions = task.actions()
        self.branches: list[_Branch[Solution]] = []
        self.tried = 0
        # This state's priority, and the lowest at or below it; infinite if nothing is left to try.
        self.own = self.lowest = math.inf
        self.advance()
        self.top_score = self.score

    def advance(self) -> None:
        self.action, self.score = next(self.actions, (_NONE, math.nan))


class _Branch(Generic[Solution]):
    """An action that was taken."""

    __slots__ = "action", "cost", "detour", "lowest", "parts"

    def __init__(self, action: Any, parts: list[Dilemma[Solution]]) -> None:
        self.action, self.parts = action, parts
        self.cost = self.lowest = math.inf
        self.detour = 0.0


class Priority(Protocol):
    """A state's priority is its own plus that of each detour that leads to it. Lowest is first."""

    def of_state(self, state: Dilemma[Any], last_served: float) -> float: ...

    def of_detour(self, cost: float, best_cost: float) -> float:
        """The priority added below an action, from its best cost and its state's best cost."""
        return 0.0


class Revisit(NamedTuple):
    """One iteration."""

    depth: int  # of the state that it went back to
    score_difference: float  # between that state's greedy action and the one that it took
    gain: float  # by which the best cost fell


_NONE = object()
# The priority of a state while a step works on it. It is above any other, yet keeps the state open.
_BUSY = 1e307
_lowest = attrgetter("lowest")


class Engine(Generic[Solution]):
    """Starts with the greedy solution. `best` stays valid whatever interrupts `step`.

    Several threads may take steps if they hold one lock, which only a task's own work lets go of.
    """

    def __init__(
        self, start: Task[Solution], priority: Priority, max_states: int, is_shared: bool = False
    ) -> None:
        self._priority, self._max_states, self._is_shared = priority, max_states, is_shared
        self._last_served = 0.0
        self.n_states = 1  # at most; the closed ones are taken off only now and then
        self.n_forgotten = self._n_running = 0
        self._root = Dilemma(start, 0)
        self._descend(self._root)

    @property
    def best(self) -> Solution:
        return self._root.best

    @property
    def is_exhausted(self) -> bool:
        return self._root.lowest == math.inf

    @property
    def must_wait(self) -> bool:
        """Whether a step can begin only once a running one has ended."""
        is_full = self.n_states > self._max_states
        return self._n_running > 0 and (is_full or self._root.lowest >= _BUSY)

    def step(self) -> Revisit:
        state, cost, path = self._root, self.best.cost, []
        self._last_served = state.lowest
        while state.own > state.lowest:
            branch = min(state.branches, key=lambda one: one.lowest + one.detour)
            path.append((state, branch))
            state = min(branch.parts, key=_lowest)

        difference = score_difference(state)
        if self._is_shared:
            _set_aside(state, path)
        self._n_running += 1
        self._descend(state)
        self._n_running -= 1
        for above, branch in reversed(path):
            self._update(above, branch)
        if self.n_states > self._max_states and not self._n_running:
            self._forget()
        return Revisit(state.depth, difference, cost - self.best.cost)

    def _descend(self, start: Dilemma[Solution]) -> None:
        """Takes the best untried action of `start`, and the greedy one in each later state."""
        taken, pending = [], [start]
        while pending:
            state = pending.pop()
            if state.action is _NONE:
                state.best = state.task.finish()
                continue
            parts = [Dilemma(task, state.depth + 1) for task in state.task.parts(state.action)]
            taken.append((state, _Branch(state.action, parts)))
            state.advance()
            self.n_states += len(parts)
            pending += parts
        for state, branch in reversed(taken):
            state.branches.append(branch)
            self._update(state, branch, is_new=True)

    def _update(
        self, state: Dilemma[Solution], branch: _Branch[Solution], is_new: bool = False
    ) -> None:
        solution = state.task.join(branch.action, [part.best for part in branch.parts])
        branch.cost = solution.cost
        is_best = not hasattr(state, "best") or solution.cost < state.best.cost
        if is_best:
            state.best = solution
        for one in state.branches if is_best else [branch]:
            one.detour = self._priority.of_detour(one.cost, state.best.cost)
        state.tried += is_new
        if state.best.cost <= state.task.floor:
            state.own, state.branches = math.inf, []
        elif is_new:
            is_open = state.action is not _NONE
            state.own = self._priority.of_state(state, self._last_served) if is_open else math.inf
        branch.lowest = min(map(_lowest, branch.parts), default=math.inf)
        _refresh(state)

    def _forget(self) -> None:
        """Keeps the most urgent states, up to half the cap. The rest are never visited again."""
        states = [(self._root, 0.0)]
        urgency: list[tuple[float, int, _Branch[Solution]]] = []
        for state, detours in states:
            for branch in state.branches:
                urgency.append((detours + branch.detour + branch.lowest, len(urgency), branch))
                states += [(part, detours + branch.detour) for part in branch.parts]
        # No branch is more urgent than those above it, so a kept one can still be reached.
        self.n_states = 1
        for *_, branch in sorted(urgency):
            if self.n_states + len(branch.parts) <= self._max_states // 2:
                self.n_states += len(branch.parts)
            else:
                self.n_forgotten += len(branch.parts)
                branch.parts = []
        for state, _ in reversed(states):
            for branch in state.branches:
                branch.lowest = min(map(_lowest, branch.parts), default=math.inf)
            _refresh(state)


def score_difference(state: Dilemma[Any]) -> float:
    """Returns the top score minus the best untried one. It is finite even for infinite scores."""
    if state.top_score == state.score:
        return 0.0
    return min(state.top_score - state.score, 1e300)


def _set_aside(state: Dilemma[Any], path: list[tuple[Dilemma[Any], _Branch[Any]]]) -> None:
    """Other steps then pass over the state, though not over those below it."""
    state.own = _BUSY
    _refresh(state)
    for above, branch in reversed(path):
        branch.lowest = min(map(_lowest, branch.parts))
        _refresh(above)


def _refresh(state: Dilemma[Any]) -> None:
    state.branches = [branch for branch in state.branches if branch.lowest < math.inf]
    state.lowest = min([state.own, *[branch.lowest + branch.detour for branch in state.branches]])
