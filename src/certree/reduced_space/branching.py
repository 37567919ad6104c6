"""The branching strategy of section B.2, with its random test as in the authors' program."""

import numpy as np

from certree.reduced_space.box import Box
from certree.reduced_space.table import Table, level_of


class Brancher:
    def __init__(self, table: Table, random: np.random.Generator) -> None:
        self._random = random
        # The paper's threshold `b` is a rank divided by the highest rank of its feature.
        self._highest = np.maximum(table.ranks.max(axis=1), 1)
        self._weights = np.array([0.5 ** level_of(node) for node in range(table.n_branches)])

    def halves(self, box: Box) -> tuple[Box, Box]:
        """Halves a box of several shapes. Among variables of a kind, the lowest node goes first."""
        if len(undecided := np.flatnonzero(box.may_split & ~box.must_split)):
            return box.halves_on_split(int(undecided[0]))

        lows = np.min(box.first / self._highest, axis=1, where=box.features, initial=1)
        highs = np.max(box.last / self._highest, axis=1, where=box.features, initial=0)
        widths = np.maximum(highs - lows, 0)
        # The narrower the thresholds' ranges, the likelier a branch on a feature or a label.
        if self._random.random() <= 1 - widths.max() / 2:
            for choices, halve in (
                (box.features, box.halves_on_feature),
                (box.labels, box.halves_on_label),
            ):
                if len(undecided := np.flatnonzero(choices.sum(axis=1) > 1)):
                    return halve(int(undecided[0]), int(choices[undecided[0]].argmax()))

        node = int((widths * self._weights).argmax())
        middle = (lows[node] + highs[node]) / 2
        return box.halves_on_threshold(node, (middle * self._highest).astype(np.int32))
