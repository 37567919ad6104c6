"""Orders in which to revisit states, for any kind of problem."""

import random
from dataclasses import dataclass
from typing import Any

from certree.search.engine import Dilemma, Priority, score_difference


@dataclass(frozen=True)
class Published(Priority):
    """Equation 13 of Weissenberg, Riemenschneider, Dragon and Van Gool."""

    depth_weight: float = 0.0

    def of_state(self, state: Dilemma[Any], last_served: float) -> float:
        return score_difference(state) - self.depth_weight * state.depth


class Random(Priority):
    """Each open state is as likely as any other to be next, however long it has waited."""

    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)

    def of_state(self, state: Dilemma[Any], last_served: float) -> float:
        return last_served + self._random.expovariate(1)
