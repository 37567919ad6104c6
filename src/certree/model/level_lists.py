"""The levels that the splits of a tree name."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class LevelLists:
    """A list for each node, laid end to end.

    A few splits of a deep tree may name hundreds of levels and the others none, so a table with a
    line for each node would be far larger than the rest of the tree.
    """

    starts: NDArray[np.int64]  # by node, and then the end of the last list
    places: NDArray[np.int32]  # among the levels of the node's column

    @classmethod
    def of_sizes(cls, sizes: NDArray[np.integer[Any]], places: NDArray[np.int32]) -> Self:
        return cls(np.append(0, sizes).cumsum(dtype=np.int64), places)

    @classmethod
    def of(cls, lists: Sequence[Sequence[int]]) -> Self:
        sizes = np.fromiter(map(len, lists), np.int32, len(lists))
        return cls.of_sizes(sizes, np.fromiter(chain.from_iterable(lists), np.int32))

    def __getitem__(self, nodes: NDArray[np.integer[Any]]) -> Self:
        """The lists of the given nodes, which are numbered anew from 0."""
        sizes = self.sizes[nodes]
        entries = np.arange(sizes.sum()) + (self.starts[nodes + 1] - sizes.cumsum()).repeat(sizes)
        return self.of_sizes(sizes, self.places[entries])

    @property
    def sizes(self) -> NDArray[np.int64]:
        return self.starts[1:] - self.starts[:-1]

    @property
    def nodes(self) -> NDArray[np.intp]:
        """The node of each entry of `places`."""
        return np.arange(len(self.starts) - 1).repeat(self.sizes)

    def at(self, node: int) -> list[int]:
        return list(self.places[self.starts[node] : self.starts[node + 1]].tolist())

    def to_lists(self) -> list[list[int]]:
        places = self.places.tolist()
        return [places[start:end] for start, end in pairwise(self.starts.tolist())]
