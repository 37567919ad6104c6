"""Policy and survival trees beside their peers: the time of a proof, and held-out results.

The peers, pystreed and scikit-survival, run under `--python`, since pystreed's survival task needs
NumPy 2.2 or older.
"""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from harness import Table, measured, median_seconds, run
from sklearn.model_selection import KFold

import certree

GENERATED = "2000-2", "2000-4", "10000-2", "10000-4"
# By trial: its treatment, its outcome, and the other columns that are no features.
TRIALS = {
    "actg175": "arms cd420 pidnum treat offtrt cd496 r cd820 cens days",
    "hillstrom": "segment visit conversion spend",
}
PRESENTABLE = {"complexity_cost": "auto", "min_samples_leaf": "auto"}
# Given every threshold, pystreed would count gigabytes of pairs. So it gets an easier problem.
POLICY = """
import sys, time, numpy as np
from pystreed import STreeDInstanceCostSensitiveClassifier
t = np.load(sys.argv[1])
X, rewards = t["X"], t["rewards"]
B = np.column_stack([x <= cut for x in X.T for cut in np.quantile(x, np.arange(1, 200) / 200)]) * 1
model, started = STreeDInstanceCostSensitiveClassifier(2), time.perf_counter()
model.fit(B, rewards.max() - rewards)
print(time.perf_counter() - started, rewards[np.arange(len(B)), model.predict(B).astype(int)].sum())
"""
SURVIVAL = """
import sys, time, numpy as np, sksurv.util
t = np.load(sys.argv[1])
X, y = t["X"], sksurv.util.Surv.from_arrays(t["event"] == 1, t["time"])
"""
PYSTREED = """
from pystreed import STreeDSurvivalAnalysis
B = np.column_stack([x <= cut for x in X.T for cut in np.unique(x)[:-1]]).astype(int)
model, started = STreeDSurvivalAnalysis(3), time.perf_counter()
model.fit(B, y)
print(time.perf_counter() - started)
"""
SKSURV = """
from sksurv.tree import SurvivalTree
for leaf in 3, int(t["leaf"]):
    fits = ((SurvivalTree(max_depth=3, min_samples_leaf=leaf, random_state=0), t["fold"] == k)
            for k in range(5))
    print(np.mean([one.fit(X[~out], y[~out]).score(X[out], y[out]) for one, out in fits]))
"""


def printed_by(*command: Any) -> list[float]:
    done = subprocess.run(command, check=True, stdout=subprocess.PIPE)
    return list(map(float, done.stdout.split()))


def generated(data: Path, name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    table = pd.read_csv(data / "policy" / f"generated-{name}.csv.gz")
    return table.filter(like="x"), table.filter(like="r")


def prove_deep_policy(data: Path) -> tuple[float, float]:
    X, rewards = generated(data, "2000-4")
    model = certree.OptimalPolicyTree(3, time_limit=None).fit(X, rewards)
    return model.result_.seconds, model.training_reward_ * len(X)


def policies(data: Path, python: str, file: Path) -> None:
    table = Table("Depth 2", {"Seconds": ".3g", "Ratio": ".0f", "Reward": ".6f", "Theirs": ".6f"})
    for name in GENERATED:
        model, (X, rewards) = certree.OptimalPolicyTree(2), generated(data, name)
        seconds = median_seconds(model.fit, X, rewards)
        np.savez(file, X=X, rewards=rewards)
        theirs, reward = printed_by(python, "-c", POLICY, file)
        table.add(name, seconds, theirs / seconds, model.training_reward_ * len(X), reward)


def held_out_policies(data: Path) -> None:
    """Half of the rows train, and the other half test. Each half's rewards are its own."""
    columns = ["Leaves", "Reward", "Best for all", "Gain", "Standard error", "Seconds"]
    table = Table("Held out", dict.fromkeys(columns, ".4g"))
    for name, roles in TRIALS.items():
        trial, (arm, outcome, *_) = pd.read_csv(data / "policy" / f"{name}.csv.gz"), roles.split()
        halves, shares = [], trial[arm].value_counts(normalize=True).to_dict()
        for _, rows in KFold(2, shuffle=True, random_state=0).split(trial):
            own = trial.iloc[rows]
            X, how = own.drop(columns=roles.split()), {"propensity": shares, "random_state": 0}
            halves.append((X, certree.doubly_robust_rewards(X, own[arm], own[outcome], **how)))
        for title, options in {"plain": {}, "automatic": PRESENTABLE}.items():
            model = certree.OptimalPolicyTree(2, **options).fit(*halves[0])
            found, best = model.evaluate(*halves[1]).metrics, halves[0][1].mean().idxmax()
            reward, gain = found["mean_reward"], found[f"gain_over_{best}"]
            rest = found[f"standard_error_of_gain_over_{best}"], model.result_.seconds
            table.add(f"{name}, {title}", model.get_n_leaves(), reward, reward - gain, gain, *rest)


def survival(data: Path, python: str, file: Path) -> None:
    columns = ["Plain", "Automatic", "scikit-survival", "With the same leaf minimum"]
    table = Table("Held-out concordance", dict.fromkeys(columns, ".3f"))
    for name in "flchain", "whas500", "gbsg2":
        rows = pd.read_csv(data / "survival" / f"{name}.csv.gz")
        X, y = (
            rows.drop(columns=["time", "event"]),
            rows[["time", "event"]],
        )
        fold, ours = np.random.default_rng(0).permutation(len(X)) % 5, []
        for options in {}, PRESENTABLE:
            model = certree.OptimalSurvivalTree(3, **options)
            outs = (fold == k for k in range(5))
            ours.append(np.mean([model.fit(X[~o], y[~o]).score(X[o], y[o]) for o in outs]))
        codes = X.apply(lambda one: pd.factorize(one, sort=True)[0])
        np.savez(file, X=codes, fold=fold, leaf=model.min_samples_leaf_, **y)
        table.add(name, *ours, *printed_by(python, "-c", SURVIVAL + SKSURV, file))
    model = certree.OptimalSurvivalTree(3)
    seconds = median_seconds(model.fit, codes, y)
    [theirs] = printed_by(python, "-c", SURVIVAL + PYSTREED, file)
    total = model.result_.objective * len(y)
    print(f"\ngbsg2 at depth 3: {total:.4f} in {seconds:.3g} s, {theirs / seconds:.0f}x pystreed.")


def main(data: Path, *, python: str = sys.executable) -> None:
    (seconds, reward), megabytes = measured(prove_deep_policy, data)
    print(f"2000-4 at depth 3: {reward:.6f} in {seconds:.3g} s and {megabytes:.0f} MB.")
    held_out_policies(data)
    with tempfile.TemporaryDirectory() as folder:
        policies(data, python, Path(folder) / "rows.npz")
        survival(data, python, Path(folder) / "rows.npz")


if __name__ == "__main__":
    run(main, "scikit-learn")
