"""Depth 3 on the 19 whole sets of Hua, Ren and Cao, beside pycontree on two. One thread each."""

from common import argument_parser, print_header, print_machine, print_row, read_set, timed_fit
from pycontree import ConTree

from certree import OptimalTreeClassifier

PEER_SETS = "eeg", "htru"
SETS = (
    *("seeds", "glass", "body", "statlog-german", "concrete", "banknote", "contraceptive"),
    *("ozone-eight", "ozone-one", "thyroid-ann", "statlog-landsat", "spambase", "wall-following"),
    *("page-block", "pendigits", *PEER_SETS, "shuttle", "skin"),
)


def main() -> None:
    data = argument_parser(__doc__).parse_args().data
    print_machine("pycontree")
    print_header("Set", "Rows", "Features", "Errors", "certree, s", "pycontree, s")
    own_total = peer_total = 0.0
    for name in SETS:
        table = read_set(data, name)
        model = OptimalTreeClassifier(3, time_limit=None)
        seconds, errors = timed_fit(lambda model=model: model, table)
        if model.result_.status != "optimal":
            raise SystemExit(f"{name}: the status is {model.result_.status}")
        own_total += seconds
        peer = ""
        if name in PEER_SETS:
            peer_seconds, peer_errors = timed_fit(lambda: ConTree(3, time_limit=10**6), table)
            if errors != peer_errors:
                raise SystemExit(f"{name}: certree makes {errors} errors, pycontree {peer_errors}")
            peer_total += peer_seconds
            peer = f"{peer_seconds:.0f}"
        n_rows, n_features = table[0].shape
        print_row([name, f"{n_rows:,}", n_features, errors, f"{seconds:.3g}", peer])
    print_row(["Total", "", "", "", f"{own_total:.3g}", f"{peer_total:.0f}"])
    print(f"\ncertree's total is {own_total / peer_total:.3f} of pycontree's")


if __name__ == "__main__":
    main()
