"""Tables 5 and 6 of Hua, Ren and Cao for the five sets that they closed, beside other methods."""

import statistics
import warnings
from pathlib import Path

import numpy as np
from common import (
    argument_parser,
    peak_megabytes_of,
    print_header,
    print_machine,
    print_row,
    read_set,
)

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
    with warnings.catch_warnings(action="ignore"):
        return model.fit(X, y).result_


def seconds_or_gap(result: SearchResult) -> str:
    return f"{result.seconds:.2g}" if result.gap <= GAP else f"gap {result.gap:.0%}"


def table_5(data: Path) -> None:
    titles = "Boxes", "Deepest level", "Most settled", "Mean settled", "Gap", "Peak MB"
    print_header("Set", *titles)
    peaks = {name: peak_megabytes_of(fit, data, name) for name in PUBLISHED}
    for name, peak in peaks.items():
        result = fit(data, name)
        boxes, level, *shares = result.statistics.values()
        percentages = (f"{share:.1%}" for share in shares)
        print_row([name, boxes, level, *percentages, f"{result.gap:.2%}", f"{peak:.0f}"])


def table_6(data: Path) -> None:
    titles = "Paper, s", "With reduction, s", "Slowest seed, s", "Without, ratio", "Largest gap"
    print_header("Set", *titles, "Over `interval`", f"`mip` in {SHORT_SECONDS} s")
    for name, published in PUBLISHED.items():
        runs = [
            [fit(data, name, {"seed": seed, "sample_reduction": is_on}) for is_on in (True, False)]
            for seed in SEEDS
        ]
        seconds = [on.seconds for on, _ in runs]
        median = statistics.median(seconds)
        ratio = statistics.median(off.seconds / on.seconds for on, off in runs)
        gap = max(result.gap for pair in runs for result in pair)
        default = min(fit(data, name, method="interval").seconds for _ in SEEDS)
        by_mip = fit(data, name, method="mip", time_limit=SHORT_SECONDS)
        figures = f"{median:.2g}", f"{max(seconds):.2g}", f"{ratio:.2f}", f"{gap:.2%}"
        print_row([name, published, *figures, f"{median / default:.0f}", seconds_or_gap(by_mip)])


def other_options(data: Path) -> None:
    variants = {"Default": {}} | {f"No `{name}`": {name: False} for name in SWITCHES[1:]}
    variants |= {f"Groups of {size}": {"group_size": size} for size in (25, 400)}
    print_header("Set", *variants)
    for name in PUBLISHED:
        results = [fit(data, name, one, time_limit=SHORT_SECONDS) for one in variants.values()]
        print_row([name, *map(seconds_or_gap, results)])


def threads(data: Path) -> None:
    print_header("Set", "One thread, s", "Two threads, ratio")
    for name, gap in THREADED.items():
        one, two = (fit(data, name, n_jobs=jobs, max_gap=gap, time_limit=None) for jobs in (1, 2))
        print_row([name, f"{one.seconds:.2g}", f"{two.seconds / one.seconds:.2f}"])


def main() -> None:
    data = argument_parser(__doc__).parse_args().data
    print_machine("numpy", "pyscipopt")
    for table in (table_5, table_6, other_options, threads):
        table(data)
        print()


if __name__ == "__main__":
    main()
