"""How much less a row's action earns than its best action would."""

from certree.losses.base import Loss


class Regret(Loss):
    name = "regret"
    words = "mean regret"
    task = "policy"
    objective = "regret"
