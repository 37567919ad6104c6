"""The generic search against enumeration and a plain reading of the paper, and the knapsack."""

import itertools
import math
import random
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest

import certree
from certree.search import dilemma_first_search, knapsack
from certree.search.engine import Engine
from certree.search.priorities import Random


class Maze:
    """A state is the actions so far. Its scores and its cost are drawn from that."""

    def __init__(self, seed, depth=5, draw=random.Random.random):
        self.seed, self.depth, self.draw, self.visited = seed, depth, draw, []

    def start(self):
        return ()

    def actions(self, state):
        rng = random.Random(f"{self.seed}{state}")
        count = 0 if len(state) == self.depth else rng.randint(0 if state else 2, 4)
        return [(action, self.draw(rng)) for action in range(count)]

    def next_state(self, state, action):
        return (*state, action)

    def cost(self, state):
        self.visited.append(state)
        return self.price(state)

    def price(self, state):
        # Minus infinity cannot be beaten, and would end the search.
        return max(-9, self.draw(random.Random(f"cost {self.seed}{state}")))

    def solutions(self, state=()):
        below = [self.solutions((*state, action)) for action, _ in self.actions(state)]
        return list(itertools.chain(*below)) or [state]


def with_ties(rng):
    return rng.choice([0, 1, 1, 2.5, math.inf, -math.inf])


def published_order(maze, depth_weight):
    """Each time, it looks through every untried action of every state passed."""
    untried, order, state = [], [], ()
    while True:
        while scored := sorted(maze.actions(state), key=lambda pair: -pair[1]):
            for action, score in scored[1:]:
                priority = scored[0][1] - score - depth_weight * len(state)
                untried.append((priority, (*state, action)))
            state = (*state, scored[0][0])
        order.append(state)
        if not untried:
            return order
        untried.remove(closest := min(untried))
        state = closest[1]


@pytest.mark.parametrize("depth_weight", [0, 0.15, -0.4])
def test_solutions_come_in_the_published_order(depth_weight):
    for seed in range(25):
        result = dilemma_first_search(maze := Maze(seed), depth_weight=depth_weight)
        assert maze.visited == published_order(maze, depth_weight)
        costs = list(map(maze.price, maze.visited))
        records = [
            (at, cost) for at, cost in enumerate(costs) if cost < min(costs[:at], default=math.inf)
        ]
        assert [(one.iteration, one.cost) for one in result.history] == records


@pytest.mark.parametrize("draw", [random.Random.random, with_ties])
def test_an_exhausted_search_visits_each_solution_once_and_is_optimal(draw):
    for seed in range(40):
        result = dilemma_first_search(maze := Maze(seed, draw=draw), time_limit=math.inf)
        assert sorted(maze.visited) == maze.solutions()
        assert (result.status, result.iterations) == ("exhausted", len(maze.visited) - 1)
        assert result.cost == maze.price(result.solution) == min(map(maze.price, maze.visited))
        assert result.actions == result.solution


def test_an_iteration_limit_gives_the_start_of_a_longer_search():
    dilemma_first_search(whole := Maze(1, 9, with_ties), max_iterations=60)
    for limit in (0, 1, 7, 60):
        result = dilemma_first_search(maze := Maze(1, 9, with_ties), max_iterations=limit)
        assert maze.visited == whole.visited[: limit + 1]
        assert (result.status, result.iterations) == ("iteration_limit", limit)


def test_the_default_budget_and_the_time_limit():
    assert dilemma_first_search(Maze(1, 14)).iterations == 1000
    result = dilemma_first_search(maze := Maze(1), time_limit=1e-9)
    assert (result.status, [result.solution]) == ("time_limit", published_order(maze, 0)[:1])


@pytest.mark.parametrize("max_states", [2, 12, 40])
def test_forgetting_repeats_nothing_and_claims_no_proof(max_states):
    statuses = set()
    for seed in range(25):
        maze = Maze(seed, 6)
        result = dilemma_first_search(maze, time_limit=math.inf, max_states=max_states)
        assert len(set(maze.visited)) == len(maze.visited)
        assert result.cost == min(map(maze.price, maze.visited))
        assert result.status == "memory_limit" or sorted(maze.visited) == maze.solutions()
        statuses.add(result.status)
    assert "memory_limit" in statuses


def test_forgotten_states_are_freed():
    class Counted(tuple):
        alive = most = 0

        def __init__(self, _):
            Counted.alive += 1
            Counted.most = max(Counted.most, Counted.alive)

        def __del__(self):
            Counted.alive -= 1

    maze = Maze(1, 20)
    maze.next_state = lambda state, action: Counted((*state, action))
    maze.cost = maze.price
    assert dilemma_first_search(maze, max_iterations=600, max_states=200).iterations == 600
    # Besides the cap: one descent, and the best solution of each state.
    assert Counted.most <= 2 * 200 + 20


def test_a_problem_deeper_than_the_recursion_limit():
    problem = SimpleNamespace(
        start=lambda: (0, 0),
        actions=lambda state: [(0, 1), (1, 0)] * (state[0] < 5000),
        next_state=lambda state, action: (state[0] + 1, state[1] + action),
        cost=lambda state: -state[1],
    )
    result = dilemma_first_search(problem, max_iterations=2, depth_weight=1)
    assert (result.cost, len(result.actions)) == (-1, 5000)


def test_ctrl_c_at_any_call_keeps_the_best_solution():
    for n_before in range(1, 12):
        maze = Maze(1, 9)

        def cost(state, maze=maze, n_before=n_before):
            if len(maze.visited) == n_before:
                raise KeyboardInterrupt
            return Maze.cost(maze, state)

        maze.cost = cost
        result = dilemma_first_search(maze)
        assert (result.status, result.solution) == (
            "interrupted",
            min(maze.visited, key=maze.price),
        )


@pytest.mark.parametrize(
    ("changes", "kind", "message"),
    [
        ({"actions": lambda _: []}, ValueError, "no actions in its start state"),
        ({"actions": lambda _: [("up", math.nan)]}, ValueError, "score of the action 'up' is NaN"),
        ({"actions": lambda _: [(0, np.float32("nan"))]}, ValueError, "is NaN"),
        ({"actions": lambda _: [(0, "1")]}, TypeError, "must be a number; got '1'"),
        ({"actions": lambda _: [1, 2]}, TypeError, "pairs of action and score; got 1"),
        ({"actions": lambda _: None}, TypeError, "pairs of action and score; got None"),
        ({"cost": lambda _: math.nan}, ValueError, "the cost is NaN"),
        ({"cost": lambda _: None}, TypeError, "the cost must be a number"),
        ({"start": ()}, TypeError, "has no method start"),
        ({"next_state": lambda *_: 1 / 0}, ZeroDivisionError, r"in Maze\.next_state\(\(\), \d\)"),
        ({"actions": lambda _: ({}[key] for key in "a")}, KeyError, r"in Maze\.actions\(\(\)\)"),
    ],
)
def test_a_faulty_problem_gives_a_clear_error(changes, kind, message):
    vars(maze := Maze(1)).update(changes)
    with pytest.raises(kind, match=message):
        dilemma_first_search(maze)


def test_a_stray_stop_iteration_does_not_pass_for_a_finished_state():
    maze = Maze(1)
    maze.actions = lambda state: next(iter(())) if state else [(0, 1)]
    with pytest.raises(StopIteration, match=r"in Maze\.actions"):
        dilemma_first_search(maze)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("max_iterations", value) for value in (-1, 1.5, True, "5")),
        *(("time_limit", value) for value in (0, math.nan, "1")),
        *(("depth_weight", value) for value in (math.nan, math.inf, None)),
        ("max_states", 1),
    ],
)
def test_a_bad_option_is_named(name, value):
    with pytest.raises(ValueError, match=f"{name} must be"):
        dilemma_first_search(Maze(1), **{name: value})


def test_the_random_priority_favours_no_state_for_its_age():
    class Chain:
        """Only the greedy solution's states have other actions, and those never run out."""

        floor = -math.inf

        def __init__(self, length):
            self.length = length

        def actions(self):
            return zip(itertools.count(), itertools.repeat(0.0) if self.length else ())

        def parts(self, action):
            return [Chain(0 if action else self.length - 1)]

        def finish(self, *_):
            return SimpleNamespace(cost=0)

        join = finish

    engine = Engine(Chain(4), Random(0), 100)
    depths = [engine.step().depth for _ in range(2000)]
    assert all(430 < count < 570 for count in Counter(depths).values())
    assert 430 < np.count_nonzero(np.diff(depths) == 0) < 570


def best_value(values, weights, capacity):
    """By dynamic programming."""
    best = np.zeros(capacity + 1, dtype=int)
    for value, weight in zip(values, weights, strict=True):
        if weight <= capacity:
            best[weight:] = np.maximum(best[weight:], best[: len(best) - weight] + value)
    return best[-1]


def test_an_exhausted_knapsack_is_optimal():
    for seed in range(150):
        rng = np.random.default_rng(seed)
        values, weights = rng.integers([[-2], [0]], 12, size=(2, rng.integers(9)))
        result = knapsack(values, weights, capacity := rng.integers(30))
        assert result.status == "exhausted"
        assert result.value == values[result.items].sum() == best_value(values, weights, capacity)
        assert result.weight == weights[result.items].sum() <= capacity
        assert result.history[-1].cost == -result.value


@pytest.mark.parametrize("spread", [1000, 100, 0])
def test_a_large_knapsack_starts_greedy_and_comes_close(spread):
    rng = np.random.default_rng(spread)
    weights = rng.integers(1, 1001, size=150)
    values = np.maximum(1, weights + 100 + rng.integers(-spread, spread + 1, size=150))
    room, greedy = 2000, []
    for item in np.argsort(-values / weights, kind="stable"):
        if weights[item] <= room:
            room, greedy = room - weights[item], [*greedy, item]
    assert knapsack(values, weights, 2000, max_iterations=0).items == sorted(greedy)
    result = certree.search.knapsack(values, weights, 2000, max_iterations=2000)
    assert result.value >= 0.999 * best_value(values, weights, 2000)


def test_decimal_weights_add_up_as_written():
    result = knapsack([1.5, 2.25, 3], np.array([0.1, 0.2, 0.25]), 0.3)
    assert (result.items, result.value, result.weight) == ([0, 1], 3.75, 0.3)
    assert knapsack([1, 1], [2**60, 1], 2**60).value == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, 2], [1], 3), "2 values, but 1 weights"),
        (([1], [-1], 3), "a weight must be .*; got -1"),
        (([math.nan], [1], 3), "a value must be .*; got nan"),
        (([1], ["1"], 3), "a weight must be"),
        (([[1, 2]], [1], 3), "a value must be"),
        (([1], [1], -3), "the capacity must be"),
    ],
)
def test_a_bad_knapsack_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        knapsack(*arguments)
