"""Checks certree against optima.csv, the fewest errors that other programs have proven."""

import csv

from common import argument_parser, print_header, print_machine, print_row, read_set

from certree import OptimalTreeClassifier


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--depths", type=int, nargs="+", default=[2, 3])
    parser.add_argument("--n-jobs", type=int)
    arguments = parser.parse_args()
    with (arguments.data / "optima.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if int(row["depth"]) in arguments.depths]

    print_machine()
    print_header("Set", "Depth", "Known errors", "certree's errors", "Status", "Seconds")
    agreed = 0
    for row in rows:
        X, y = read_set(arguments.data, row["dataset"])
        model = OptimalTreeClassifier(int(row["depth"]), time_limit=None, n_jobs=arguments.n_jobs)
        errors = (model.fit(X, y).predict(X) != y).sum()
        status, seconds = model.result_.status, f"{model.result_.seconds:.3g}"
        agreed += errors == int(row["errors"]) and status == "optimal"
        print_row([row["dataset"], row["depth"], row["errors"], errors, status, seconds])
    print(f"\n{agreed} of {len(rows)} agree")
    raise SystemExit(agreed != len(rows))


if __name__ == "__main__":
    main()
