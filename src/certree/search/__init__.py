"""Dilemma-first search, for any problem that can be solved greedily.

The names in `__all__` are public; the modules behind them are not.
"""

from certree.search.packing import KnapsackResult, knapsack
from certree.search.sequential import DilemmaResult, Improvement, Problem, dilemma_first_search

__all__ = [
    "DilemmaResult",
    "Improvement",
    "KnapsackResult",
    "Problem",
    "dilemma_first_search",
    "knapsack",
]
