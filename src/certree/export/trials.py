"""Cross-validation's findings as a table of size against error."""

from collections.abc import Sequence
from statistics import fmean

from certree.model.trials import Trial, best_trial, spread

TRIALS_HEADING = "depth  penalty  leaves  held-out loss         score"


def trial_line(trial: Trial) -> str:
    loss = f"{fmean(trial.losses):#.4g} +- {spread(trial.losses):.2g}"
    line = (
        f"{trial.max_depth or 'any':>5}  {trial.complexity_cost:7g}  {fmean(trial.leaves):6.1f}  "
        f"{loss:18}  {fmean(trial.scores):#7.4g}"
    )
    if any(trial.timed_out):
        line += f"  {sum(trial.timed_out)} of {len(trial.timed_out)} folds not proven"
    return line


def trials_table(trials: Sequence[Trial]) -> str:
    if not trials:
        return "There was no time for cross-validation."
    best = best_trial(trials)
    by_outcome: dict[object, Trial] = {}
    for trial in trials:
        outcome = (*trial.leaves, *trial.losses, *trial.timed_out, trial.standing)
        by_outcome.setdefault(outcome, trial)
    by_size = sorted(by_outcome.values(), key=lambda trial: sum(trial.leaves))
    lines = [trial_line(trial) + ("  <- chosen" if trial is best else "") for trial in by_size]
    if n_alike := len(trials) - len(lines):
        lines.append(f"Left out, as they repeat a line above: {n_alike} of {len(trials)} pairs.")
    return "\n".join([TRIALS_HEADING, *lines])
