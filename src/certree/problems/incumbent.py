"""What a search is handed: the best tree and lower bound so far, and when to stop."""

from collections.abc import Callable
from typing import Generic, Protocol, TypeVar

from certree.search.engine import Priced


class Stop(Protocol):
    @property
    def stopped(self) -> bool: ...


Found = TypeVar("Found", bound=Priced)


class Incumbent(Generic[Found]):
    """Its first tree must be no worse than a single leaf, as later bounds cover only splits."""

    def __init__(self, tree: Found, lower_bound: float) -> None:
        self.tree = tree
        self.lower_bound = lower_bound

    @property
    def cutoff(self) -> float:
        """Trees that cost this much or more need not be found."""
        return self.tree.cost

    @property
    def is_settled(self) -> bool:
        return self.lower_bound >= self.cutoff

    def update(self, tree: Found, bound_on_splits: float = 0.0) -> bool:
        """Takes a tree, and a bound on all trees that have a split. True if either helped."""
        is_better = tree.cost < self.tree.cost
        if is_better:
            self.tree = tree
        bound = min(bound_on_splits, self.tree.cost)
        is_tighter = bound > self.lower_bound
        if is_tighter:
            self.lower_bound = bound
        return is_better or is_tighter


class WatchedIncumbent(Incumbent[Found]):
    """It allows for a gap, and announces each improvement."""

    def __init__(
        self,
        tree: Found,
        lower_bound: float,
        cutoff_for: Callable[[float], float],
        announce: Callable[[Incumbent[Found]], object],
    ) -> None:
        super().__init__(tree, lower_bound)
        self._cutoff_for = cutoff_for
        self._cutoff = cutoff_for(tree.cost)
        self._announce = announce
        announce(self)

    @property
    def cutoff(self) -> float:
        return self._cutoff

    def update(self, tree: Found, bound_on_splits: float = 0.0) -> bool:
        improved = super().update(tree, bound_on_splits)
        if improved:
            self._cutoff = self._cutoff_for(self.tree.cost)
            self._announce(self)
        return improved
