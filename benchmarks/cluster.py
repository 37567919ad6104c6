"""Times one proof on one and two Dask workers of one thread each, and if asked on threads."""

from pathlib import Path
from statistics import median

from distributed import Client, LocalCluster
from harness import (
    Proof,
    Table,
    ratios_by_round,
    read_set,
    require_agreement,
    run,
    take_turns,
    timed_proof,
)


def local_cluster(n_workers: int) -> LocalCluster:
    cluster = LocalCluster(
        n_workers=n_workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
    )
    with Client(cluster, set_as_default=False) as client:
        client.run(exec, "import certree.exact.on_cluster")
    return cluster


def main(
    data: Path, *, set: str = "htru-train", depth: int = 4, rounds: int = 2, threads: bool = False
) -> None:
    data_set = read_set(data, set)

    def prove(way: dict[str, int]) -> Proof:
        """Each cluster lives only for its proof, since even an idle one takes time."""
        if "n_jobs" in way:
            return timed_proof(data_set, depth, **way)
        with local_cluster(way["n_workers"]) as cluster:
            return timed_proof(data_set, depth, scheduler=cluster)

    ways = {"One worker": {"n_workers": 1}, "Two workers": {"n_workers": 2}}
    ways |= {"One thread": {"n_jobs": 1}, "Two threads": {"n_jobs": 2}} if threads else {}
    by_way = take_turns(prove, ways.values(), rounds)
    require_agreement(set, (proof.optimum for proofs in by_way for proof in proofs))

    columns = {"Seconds": ".1f", "Speed-up over one worker": ".2f", "Least and most": ""}
    table = Table("Run on", columns)
    times = [[proof.seconds for proof in proofs] for proofs in by_way]
    for name, seconds in zip(ways, times, strict=True):
        ratios = ratios_by_round(times[0], seconds)
        table.add(name, median(seconds), median(ratios), f"{min(ratios):.2f}, {max(ratios):.2f}")


if __name__ == "__main__":
    run(main, "distributed")
