"""Stops a search at a repeatable point."""

import itertools


class StopsAfter:
    """A stop signal that is set once it has been read `n_looks` times."""

    def __init__(self, n_looks):
        self._looks = itertools.count(-n_looks)

    @property
    def stopped(self):
        return next(self._looks) >= 0
