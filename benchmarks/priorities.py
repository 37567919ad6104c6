"""The paper's two figures on mnist-5k, and the errors of each priority as it iterates.

Nothing is solved exactly, so that the search is the paper's. The picture is written to `figure`.
"""

import time
from pathlib import Path
from typing import NamedTuple

import matplotlib.pyplot as plt
import numpy as np
from harness import DataSet, Table, count_errors, read_set, run
from scipy.stats import spearmanr

from certree import DilemmaTreeClassifier, _core
from certree.dilemma.method import Budget, DilemmaMethod
from certree.estimators import parameters
from certree.estimators.targets import training_set
from certree.problems.class_problem import ClassProblem
from certree.problems.coordinator import Coordinator, Limits
from certree.search.priorities import Published, Random

DEPTH = 6
ITERATIONS = 3000
SEEDS = 3
COLOURS = {"published": "#D55E00", "random": "#777777", "default": "#0072B2"}
# None of these had a part in tuning the default priority.
OTHER_SETS = "pendigits", "spambase", "statlog-landsat", "contraceptive", "statlog-german"
SECONDS = 5


class Trace(NamedTuple):
    depth: np.ndarray
    difference: np.ndarray
    gain: np.ndarray
    seconds: np.ndarray
    errors: np.ndarray


def search(data_set: DataSet, priority) -> Trace:
    model = DilemmaTreeClassifier()
    problem = ClassProblem(training_set(model, *data_set, None, parameters.checked(model)), 0)
    revisits, started = [], time.perf_counter()
    method = DilemmaMethod(
        problem,
        _core.Shape(DEPTH),
        Budget(ITERATIONS + 1),
        exact_depth=0,
        priority=priority,
        listener=lambda revisit: revisits.append((*revisit, time.perf_counter() - started)),
    )
    greedy = Coordinator(problem, method, Limits()).run().result.history[0].objective
    depth, difference, gain, seconds = np.array(revisits).T
    return Trace(depth, difference, gain, seconds, round(greedy * len(data_set[1])) - gain.cumsum())


def draw(traces: dict[str, list[Trace]], path: Path) -> None:
    figure, rows = plt.subplots(2, 2, figsize=(10, 7), layout="constrained")
    (by_depth, by_difference), (by_iteration, by_time) = rows
    for offset, name in ((-0.15, "published"), (0.15, "random")):
        parts = Trace(*map(np.concatenate, zip(*traces[name], strict=True)))
        style = {"s": 14, "alpha": 0.6, "color": COLOURS[name], "label": name, "linewidths": 0}
        by_depth.scatter(parts.depth + offset, parts.gain, **style)
        by_difference.scatter(parts.difference, parts.gain, **style)
    for name, own in traces.items():
        for number, trace in enumerate(own):
            style = {"color": COLOURS[name], "label": None if number else name, "where": "post"}
            by_iteration.step(1 + np.arange(len(trace.errors)), trace.errors, **style)
            by_time.step(trace.seconds, trace.errors, **style)
    gain = "Errors saved by one iteration"
    by_depth.set(xlabel="Depth of the revisited node", ylabel=gain)
    by_difference.set(xlabel="Difference in information gain (bits)", ylabel=gain)
    by_difference.set_xscale("symlog", linthresh=1e-3)
    by_difference.set_xlim(left=-1e-4)
    by_iteration.set(xlabel="Iterations", ylabel="Training errors")
    by_time.set(xlabel="Seconds", ylabel="Training errors", xscale="log")
    for axes in rows.flat:
        axes.legend(frameon=False)
    figure.savefig(path, dpi=90)


def print_gains(title: str, trace: Trace, groups: dict[str, np.ndarray]) -> None:
    columns = {"Iterations": "", "That gained": ".1%", "Mean gain": ".3f", "Largest": ".0f"}
    table = Table(title, columns)
    for name, chosen in groups.items():
        gains = trace.gain[chosen]
        table.add(name, len(gains), np.mean(gains > 0), gains.mean(), gains.max())


def main(data: Path, figure: Path) -> None:
    data_set = read_set(data, "mnist-5k")
    traces = {
        "published": [search(data_set, Published())],
        "random": [search(data_set, Random(seed)) for seed in range(SEEDS)],
        "default": [search(data_set, None)],
    }
    draw(traces, figure)

    marks = 100, 1000, ITERATIONS
    table = Table("Priority", ["Greedy", *(f"{mark:,} iterations" for mark in marks), "Seconds"])
    for name, own in traces.items():
        for trace in own:
            errors = [trace.errors[0] + trace.gain[0], *(trace.errors[mark - 1] for mark in marks)]
            table.add(name, *map(int, errors), f"{trace.seconds[-1]:.0f}")
    published = traces["published"][0]
    print(f"\nPublished: {np.mean(published.difference < 1e-12):.0%} of revisits were exact ties.")

    # The published order only ever sees small differences; the random one samples them all.
    pooled = Trace(*map(np.concatenate, zip(*traces["random"], strict=True)))
    print_gains("Depth", pooled, {str(depth): pooled.depth == depth for depth in range(DEPTH)})
    edges = np.quantile(pooled.difference, [0, 0.25, 0.5, 0.75, 1])
    quarter = np.digitize(pooled.difference, edges[1:-1])
    by_quarter = {f"{edges[at]:.3f} to {edges[at + 1]:.3f}": quarter == at for at in range(4)}
    print_gains("Difference", pooled, by_quarter)
    for name in ("depth", "difference"):
        print(f"Rank correlation of gain with {name}: ", end="")
        print(f"{spearmanr(getattr(pooled, name), pooled.gain).statistic:.3f}")

    variants = {name: {"priority": name} for name in COLOURS}
    variants |= {f"`exact_depth={depth}`": {"exact_depth": depth} for depth in (0, 2)}
    table = Table("Set", ["Greedy", *variants])
    for name in ("mnist-5k", *OTHER_SETS):
        data_set = read_set(data, name)
        errors = []
        for options in [{"max_iterations": 0}, *variants.values()]:
            model = DilemmaTreeClassifier(DEPTH, time_limit=SECONDS, random_state=0, **options)
            errors.append(count_errors(model.fit(*data_set), data_set))
        table.add(name, *errors)


if __name__ == "__main__":
    run(main)
