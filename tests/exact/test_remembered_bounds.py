"""What a solver remembers from one job must not give a false bound in a later one."""

import numpy as np
from class_problems import EVERY_SHORTCUT, Case
from oracle import BruteForce
from sweeps import sweep

from certree import _core
from certree.exact.jobs import Bounds, CutJob, Side, Tools


@sweep("seed", range(30))
def test_a_bound_on_all_rows_is_not_remembered_for_the_hard_rows(seed):
    rng = np.random.default_rng([8, seed])
    X, y = rng.integers(30, size=(60, 2)).astype(float), rng.integers(3, size=60)
    weights = np.append(1, rng.choice([1, 1, 1, 20], size=59))
    problem, _ = Case(X, y, 3, 0, weights, shortcuts=EVERY_SHORTCUT).problem()
    solver = problem.objective.solver(_core.StopSignal(), _core.SubsetStore(10**7))
    ranks = problem.spec.arguments["ranks"]

    def optimum(rows):
        oracle = BruteForce(X[rows], y[rows], weights=weights[rows])
        return round(oracle.optimum(2) * weights[rows].sum())

    # Each job is told its sides' optima, which its first hard rows are far from reaching.
    for number in range(30):
        feature = int(rng.integers(2))
        rank = int(rng.integers(ranks[feature].max()))
        optima = optimum(ranks[feature] <= rank), optimum(ranks[feature] > rank)
        sides = [Side(2, _core.Shape(2).leaves, one + 1, Bounds(one, [one] * 2)) for one in optima]
        job = CutJob(number, feature, rank, rank, rank, sum(optima) + 1, *sides)
        outcome = job.run(Tools(problem.objective, solver, _core.StopSignal()), problem.all_rows)
        assert (outcome.left.overall, outcome.right.overall) == optima
        assert outcome.tree.cost == sum(optima)
