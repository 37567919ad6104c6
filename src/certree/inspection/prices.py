"""What it costs to do without each column of the best tree."""

import math

import pandas as pd

from certree.inspection.solves import Solves

_FIELDS = ["objective", "lower_bound", "price", "status", "replaced_by"]


def prices(solves: Solves, ends_at: float) -> pd.DataFrame:
    best, lines = solves.best(solves.share_of_time(1 / 2, ends_at)), []
    for found in solves.solve_each(list(map(best.without, sorted(best.columns))), ends_at):
        is_unknown = found.outcome is None and found.bound < math.inf
        objective = math.nan if is_unknown else found.objective
        others = solves.names(found.columns - best.columns)
        lines.append(
            [objective, found.lower_bound, objective - best.objective, found.status, others]
        )
    names = pd.Index(solves.names(best.columns), name="column")
    frame = pd.DataFrame(lines, names, _FIELDS).astype(dict.fromkeys(_FIELDS[:3], float))
    return frame.sort_values("price", ascending=False, kind="stable")
