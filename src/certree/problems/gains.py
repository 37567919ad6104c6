"""Weights and costs as whole numbers, whose sums are exact."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from certree.table.policy_set import PolicySet
from certree.table.training_set import TrainingSet

# Of a double's 53 bits, these are left for costs up to the sum of the rows' largest losses; the
# rest let such costs be added without rounding.
COST_BITS = 50
_LARGEST_DENOMINATOR = 2**24


@dataclass(frozen=True)
class Gains:
    """In whole units, a row loses its weight less its gain for the class that it is given.

    Without a gain table, it gains its weight for its own class and nothing for any other.
    """

    weights: NDArray[np.float64]
    gain_table: NDArray[np.float64]  # by kind of row and class; kind 0 is for rows without a loss
    kinds: NDArray[np.uint32]
    is_rounded: bool
    units: float  # in a mean loss of 1
    base: float  # the mean loss if every row got its cheapest class, which no tree can save
    is_proportional: bool = True  # whether the gains of rows with one label are multiples of a line

    def unavoidable(
        self, groups: NDArray[np.int64], labels: NDArray[np.intp]
    ) -> NDArray[np.float64]:
        """What each row loses when each group of rows gets the class that is best for it."""
        n_groups, n_classes = groups.max() + 1, self.gain_table.shape[1]
        if n_groups == len(groups):
            return np.zeros(len(groups))
        best_gain, best_class = np.zeros(n_groups), np.zeros(n_groups, dtype=np.intp)
        if len(self.gain_table):
            for label, gains in enumerate(self.gain_table.T):
                gain = np.bincount(groups, gains[self.kinds])
                best_class[gain > best_gain] = label
                best_gain = np.maximum(best_gain, gain)
            return np.asarray(self.weights - self.gain_table[self.kinds, best_class[groups]])
        pair_of_row, pairs = pd.factorize(groups * n_classes + labels)
        pair_group, pair_class = np.divmod(pairs, n_classes)
        gain = np.bincount(pair_of_row, self.weights)
        np.maximum.at(best_gain, pair_group, gain)
        is_best = gain == best_gain[pair_group]
        best_class[pair_group[is_best]] = pair_class[is_best]
        return np.where(labels == best_class[groups], 0, self.weights)


def whole_gains(data: TrainingSet) -> Gains:
    n_rows, n_classes = len(data.labels), len(data.classes)
    no_table = np.zeros((0, n_classes)), np.zeros(0, dtype=np.uint32)
    if data.weights is None and data.costs is None:
        return Gains(np.ones(n_rows), *no_table, is_rounded=False, units=n_rows, base=0.0)

    shares = (
        np.full(n_rows, 1 / n_rows) if data.weights is None else data.weights / data.weights.sum()
    )
    base, stakes, regrets = 0.0, shares, None
    if data.costs is not None:
        least = data.costs.min(axis=1)
        regrets = data.costs - least[:, np.newaxis]
        base, stakes = float(shares @ least[data.labels]), shares * regrets.max(axis=1)[data.labels]
        # Where all mistakes on a class cost alike, as with two classes, costs are only weights.
        if (regrets == regrets.max(axis=1, keepdims=True) * (1 - np.eye(n_classes))).all():
            regrets = None

    if regrets is None:
        weights, units, is_rounded = _in_whole_units(stakes, stakes.sum())
        return Gains(weights, *no_table, is_rounded, units, base)
    kinds, first_rows = _kinds_of_row(data.labels, shares)
    by_kind = shares[first_rows, np.newaxis] * regrets[data.labels[first_rows]]
    table, units, is_rounded = _in_whole_units(by_kind, stakes.sum())
    largest = table.max(axis=1, keepdims=True)
    gains = np.vstack([np.zeros(n_classes), largest - table])
    return Gains(largest[kinds, 0], gains, kinds + 1, is_rounded, units, base, not is_rounded)


def gains_of_regrets(data: PolicySet) -> Gains:
    """Each row is a kind of its own. Of two actions, a regret is only a weight."""
    regrets = data.regrets * data.shares[:, np.newaxis]
    table, units, is_rounded = _in_whole_units(regrets, regrets.max(axis=1).sum())
    largest, (n_rows, n_actions) = table.max(axis=1), table.shape
    if n_actions == 2:
        return Gains(largest, table[:0], np.zeros(0, dtype=np.uint32), is_rounded, units, 0.0)
    gains = np.vstack([np.zeros(n_actions), largest[:, np.newaxis] - table])
    kinds = np.arange(1, n_rows + 1, dtype=np.uint32)
    return Gains(largest, gains, kinds, is_rounded, units, 0.0, is_proportional=False)


def _kinds_of_row(
    labels: NDArray[np.intp], shares: NDArray[np.float64]
) -> tuple[NDArray[np.uint32], NDArray[np.intp]]:
    pairs = np.unique(shares, return_inverse=True)[1] * (labels.max() + 1) + labels
    _, first_rows, kinds = np.unique(pairs, return_index=True, return_inverse=True)
    return kinds.astype(np.uint32), first_rows


def _in_whole_units(
    losses: NDArray[np.float64], total: float
) -> tuple[NDArray[np.float64], float, bool]:
    """The losses, the units in 1, and whether the losses had to be rounded down.

    Losses in simple ratios become small whole numbers, which keeps their ties and is quicker.
    """
    distinct = np.unique(losses[losses > 0])
    if not len(distinct):
        return losses, 1.0, False
    most_units = float(2.0**COST_BITS / total)
    multiple = 1
    while multiple <= distinct[0] * most_units:
        scaled = distinct / distinct[0] * multiple
        # The inputs and this arithmetic account for a few last bits.
        unfit = scaled[abs(scaled - np.rint(scaled)) > scaled * 2.0**-COST_BITS]
        if not len(unfit):
            return np.rint(losses / distinct[0] * multiple), float(multiple / distinct[0]), False
        multiple *= max(2, Fraction(unfit[0]).limit_denominator(_LARGEST_DENOMINATOR).denominator)
    return np.floor(losses * most_units), most_units, True
