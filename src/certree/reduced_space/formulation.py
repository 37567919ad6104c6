"""The whole problem as the mixed-integer program of Appendix A, for SCIP."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from pyscipopt import Model, quicksum
from pyscipopt.scip import PY_SCIP_EVENTTYPE as Event

from certree.reduced_space.table import Cut, Cuts, Table

# SCIP's tolerance on each variable and row. Its bound is trusted to this much for each unit of the
# objective's coefficients, whose variables all lie from 0 to 1.
_TOLERANCE = 1e-6
# With more ranks in a feature, neighbours are within that tolerance, so no bound is trusted.
MOST_TRUSTED_RANKS = 10_000

# Takes a tree, if there is a new one, a bound on all trees, and the number of SCIP's nodes so far.
Report = Callable[[Cuts | None, int, int], None]


class Program:
    """The variables have the paper's names. Ranks are scaled to [0, 1]."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._highest = np.maximum(table.ranks.max(axis=1), 1)
        self.model = model = Model()
        model.hideOutput()
        # With these on, SCIP 10 has called small feasible programs infeasible.
        model.setParam("misc/allowstrongdualreds", False)

        def variables(kind: str, *shape: int) -> Any:
            made = [model.addVar(vtype=kind, lb=0, ub=1) for _ in range(math.prod(shape))]
            return np.array(made, dtype=object).reshape(shape)

        self._a = variables("B", table.n_branches, len(table.ranks))
        self._b = variables("C", table.n_branches)
        self._c = variables("B", table.n_leaves, table.n_classes)
        self._d = variables("B", table.n_branches)
        self._z = variables("B", table.n_rows, table.n_leaves)
        self._loss = variables("C", table.n_rows)
        self._require_a_tree()
        self._require_losses()
        self._require_routes()
        model.setObjective(
            table.error_cost * quicksum(self._loss) + table.split_cost * quicksum(self._d)
        )
        model.setObjIntegral()
        coefficients = table.error_cost * table.n_rows + table.split_cost * table.n_branches
        self._slack = 0.01 + _TOLERANCE * coefficients
        if self._highest.max() > MOST_TRUSTED_RANKS:
            self._slack = math.inf

    def start_from(self, cuts: Cuts) -> None:
        table, start = self._table, self.model.createSol()
        leaves, labels = table.leaf_of_rows(cuts), table.classes_by_leaf(cuts).argmax(axis=1)
        ones = [
            *self._z[np.arange(table.n_rows), leaves],
            *self._c[np.arange(table.n_leaves), labels],
            *self._loss[labels[leaves] != table.labels],
        ]
        for node, (feature, rank) in cuts.items():
            ones += self._a[node, feature], self._d[node]
            start[self._b[node]] = rank / self._highest[feature]
        for variable in ones:
            start[variable] = 1
        self.model.addSol(start)

    def solve(self, report: Report) -> None:
        """Runs SCIP. The bound reported is always its dual bound, never the cost of a solution."""

        def tell(model: Any, event: Any = None) -> None:
            has_tree = event is None or event.getType() == Event.BESTSOLFOUND
            cuts = self._cuts_of(model.getBestSol()) if has_tree and model.getNSols() else None
            dual = model.getDualbound()
            if model.isInfinity(dual):
                raise RuntimeError("SCIP calls the program infeasible, which it never is")
            report(cuts, math.ceil(max(0, dual - self._slack)), model.getNTotalNodes())

        events = [Event.BESTSOLFOUND, Event.DUALBOUNDIMPROVED]
        self.model.attachEventHandlerCallback(tell, events)
        self.model.optimizeNogil()
        tell(self.model)

    def _require_a_tree(self) -> None:
        for node, (a, b, d) in enumerate(zip(self._a, self._b, self._d, strict=True)):
            self.model.addCons(quicksum(a) == d)
            self.model.addCons(b <= d)
            if node > 0:
                self.model.addCons(d <= self._d[(node - 1) // 2])
        for c in self._c:
            self.model.addCons(quicksum(c) == 1)

    def _require_losses(self) -> None:
        """Constraint (13). With one label per leaf, its sum is 1 - c for the row's own class."""
        for z, loss, label in zip(self._z, self._loss, self._table.labels, strict=True):
            self.model.addCons(quicksum(z) == 1)
            for is_there, is_right in zip(z, self._c[:, label], strict=True):
                self.model.addCons(is_there - is_right <= loss)

    def _require_routes(self) -> None:
        """Constraints (17) and (18): a row in a leaf passes the test of each of its ancestors."""
        steps = 1 / self._highest
        least, big = float(steps.min()), 1 + float(steps.max())
        for x, z in zip(self._table.ranks.T * steps, self._z, strict=True):
            for node, (a, b) in enumerate(zip(self._a, self._b, strict=True)):
                value, next_value = _dot(x, a), _dot(x + steps - least, a) + least
                under = self._table.leaves_under(node)
                for leaf in under[: len(under) // 2]:
                    self.model.addCons(next_value <= b + big * (1 - z[leaf]))
                for leaf in under[len(under) // 2 :]:
                    self.model.addCons(value >= b - (1 - z[leaf]))

    def _cuts_of(self, solution: Any) -> Cuts:
        cuts = {}
        for node, (a, b, d) in enumerate(zip(self._a, self._b, self._d, strict=True)):
            if solution[d] > 0.5:
                feature = int(np.argmax([solution[one] for one in a]))
                cuts[node] = Cut(feature, round(solution[b] * int(self._highest[feature])))
        return cuts


def _dot(numbers: Any, variables: Any) -> Any:
    return quicksum(n * one for n, one in zip(numbers.tolist(), variables, strict=True) if n)
