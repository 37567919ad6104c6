"""Tables 5 and 6 of Hua, Ren and Cao for the five sets that they closed, beside other methods."""

from pathlib import Path
from statistics import median

import numpy as np
from harness import Table, peak_megabytes_of, quiet_fit, read_set, run

from certree import OptimalTreeClassifier, SearchResult

# Seconds on the authors' hardware, with sample reduction.
PUBLISHED = {"seeds": 151, "glass": 1904, "body": 966, "banknote": 634, "wall-following": 223}
SWITCHES = "sample_reduction", "closed_form_bound", "relaxed_bound", "group_bound"
LAMBDA, GAP, SEEDS = 0.05, 0.01, range(5)
SHORT_SECONDS = 20
# The wide sets do not close, so they stop at these gaps.
THREADED = {"banknote": GAP, "statlog-landsat": 0.19, "spambase": 0.35}


def fit(data: Path, name: str, options: dict | None = None, **more: object) -> SearchResult:
    X, y = read_set(data, name)
    # The authors divide the errors by the share of the commonest class.
    penalty = LAMBDA * np.bincount(y).max() / len(y) ** 2
    settings = {"method": "reduced_space", "time_limit": PUBLISHED.get(name), "max_gap": GAP} | more
    model = OptimalTreeClassifier(2, complexity_cost=penalty, method_options=options, **settings)
    return quiet_fit(model, (X, y)).result_


def seconds_or_gap(result: SearchResult) -> str:
    return f"{result.seconds:.2g}" if result.gap <= GAP else f"gap {result.gap:.0%}"


def table_5(data: Path) -> None:
    shares = {"Most settled": ".1%", "Mean settled": ".1%", "Gap": ".2%"}
    table = Table("Set", {"Boxes": "", "Deepest level": ""} | shares | {"Peak MB": ".0f"})
    peaks = {name: peak_megabytes_of(fit, data, name) for name in PUBLISHED}
    for name, peak in peaks.items():
        result = fit(data, name)
        table.add(name, *result.statistics.values(), result.gap, peak)


def table_6(data: Path) -> None:
    columns = {"Paper, s": "", "With reduction, s": ".2g", "Slowest seed, s": ".2g"}
    columns |= {"Without, ratio": ".2f", "Largest gap": ".2%", "Over `interval`": ".0f"}
    table = Table("Set", columns | {f"`mip` in {SHORT_SECONDS} s": ""})
    for name, published in PUBLISHED.items():
        runs = [
            [fit(data, name, {"seed": seed, "sample_reduction": is_on}) for is_on in (True, False)]
            for seed in SEEDS
        ]
        seconds = [on.seconds for on, _ in runs]
        typical = median(seconds)
        ratio = median(off.seconds / on.seconds for on, off in runs)
        gap = max(result.gap for pair in runs for result in pair)
        default = min(fit(data, name, method="interval").seconds for _ in SEEDS)
        by_mip = fit(data, name, method="mip", time_limit=SHORT_SECONDS)
        figures = typical, max(seconds), ratio, gap, typical / default
        table.add(name, published, *figures, seconds_or_gap(by_mip))


def other_options(data: Path) -> None:
    variants = {"Default": {}} | {f"No `{name}`": {name: False} for name in SWITCHES[1:]}
    variants |= {f"Groups of {size}": {"group_size": size} for size in (25, 400)}
    table = Table("Set", list(variants))
    for name in PUBLISHED:
        results = [fit(data, name, one, time_limit=SHORT_SECONDS) for one in variants.values()]
        table.add(name, *map(seconds_or_gap, results))


def threads(data: Path) -> None:
    table = Table("Set", {"One thread, s": ".2g", "Two threads, ratio": ".2f"})
    for name, gap in THREADED.items():
        one, two = (fit(data, name, n_jobs=jobs, max_gap=gap, time_limit=None) for jobs in (1, 2))
        table.add(name, one.seconds, two.seconds / one.seconds)


def main(data: Path) -> None:
    for print_table in (table_5, table_6, other_options, threads):
        print_table(data)


if __name__ == "__main__":
    run(main, "numpy", "pyscipopt")
