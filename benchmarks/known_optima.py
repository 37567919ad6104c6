"""Checks certree against optima.csv, the fewest errors that other programs have proven."""

import csv
from collections.abc import Sequence
from pathlib import Path

from harness import Table, count_errors, read_set, run

from certree import OptimalTreeClassifier


def main(data: Path, *, depths: Sequence[int] = (2, 3), n_jobs: int = 1) -> None:
    with (data / "optima.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if int(row["depth"]) in depths]

    table = Table("Set", ["Depth", "Known errors", "certree's errors", "Status", "Seconds"])
    agreed = 0
    for row in rows:
        data_set = read_set(data, row["dataset"])
        model = OptimalTreeClassifier(int(row["depth"]), time_limit=None, n_jobs=n_jobs)
        errors = count_errors(model.fit(*data_set), data_set)
        status, seconds = model.result_.status, f"{model.result_.seconds:.3g}"
        agreed += errors == int(row["errors"]) and status == "optimal"
        table.add(row["dataset"], row["depth"], row["errors"], errors, status, seconds)
    print(f"\n{agreed} of {len(rows)} agree")
    raise SystemExit(agreed != len(rows))


if __name__ == "__main__":
    run(main)
