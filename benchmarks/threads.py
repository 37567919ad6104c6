"""Times two threads beside one at depth 3, on the *-train sets that take over 0.2 s.

Two separate fits at once share no work, so their speed-up shows what the machine allows. Name other
sets after the folder to time them as well.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median

from harness import (
    DataSet,
    Table,
    ratios_by_round,
    read_set,
    run,
    seconds_of,
    take_turns,
    train_sets,
)

from certree import OptimalTreeClassifier

ROUNDS = 21
SPEED_UPS = "Speed-up, two threads", "Speed-up, two separate fits"
# The threads of each fit, and the fits that run at once.
ALONE, TWO_THREADS, TWO_FITS = (1, 1), (2, 1), (1, 2)


def seconds_per_fit(data_set: DataSet, way: tuple[int, int]) -> float:
    n_jobs, fits_at_once = way
    models = [OptimalTreeClassifier(time_limit=None, n_jobs=n_jobs) for _ in range(fits_at_once)]

    def fit_all() -> None:
        with ThreadPoolExecutor(fits_at_once) as pool:
            list(pool.map(lambda model: model.fit(*data_set), models))

    return seconds_of(fit_all) / fits_at_once


def main(data: Path, *sets: str) -> None:
    table = Table("Set", {"One thread, s": ".3g"} | dict.fromkeys(SPEED_UPS, ".2f"))
    for name in [*train_sets(data), *sets]:
        measure = partial(seconds_per_fit, read_set(data, name))
        if median(measure(ALONE) for _ in range(3)) <= 0.2:
            continue
        alone, *others = take_turns(measure, (ALONE, TWO_THREADS, TWO_FITS), ROUNDS)
        table.add(name, median(alone), *(median(ratios_by_round(alone, one)) for one in others))
    table.add_geometric_means(*SPEED_UPS)


if __name__ == "__main__":
    run(main)
