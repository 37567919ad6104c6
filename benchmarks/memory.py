"""Peak memory of a fresh process that reads a set and fits it at depth 3, beside pycontree's."""

from pathlib import Path

from harness import Table, peak_megabytes_of, read_set, run


def fit(learner: str, data: Path, name: str) -> None:
    if learner == "certree":
        from certree import OptimalTreeClassifier as Learner
    else:
        from pycontree import ConTree as Learner

    Learner(max_depth=3).fit(*read_set(data, name))


def main(data: Path, *, set: str = "skin") -> None:
    peer, own = (peak_megabytes_of(fit, one, data, set) for one in ("pycontree", "certree"))
    table = Table("Set", {"pycontree, MB": ".0f", "certree, MB": ".0f", "Ratio": ".2f"})
    table.add(set, peer, own, peer / own)


if __name__ == "__main__":
    run(main, "pycontree")
