"""A survival tree's figures."""

import numpy as np
from scipy.special import gammaincinv

from certree.estimators.evaluation.groups import Members, figures_by_group
from certree.estimators.evaluation.leaves import leaf_validation
from certree.estimators.evaluation.sums import Places, Sums, Z, only
from certree.estimators.survival_inputs import exposures_of
from certree.losses import VALUE_LOSSES
from certree.losses.base import Floats
from certree.model.predictor import Survival
from certree.model.survival import Outcomes
from certree.model.validation import Estimate, Validation

_NO_PAIR = "No row has its event while another is still at risk, so concordance is blank."
_NO_RISK = "A row has its event in a leaf that had none in training, so half_deviance is blank."


def validate_survival(
    predictor: Survival,
    values: Floats,
    truth: Floats,
    weights: Floats | None,
    members: Members,
    training_sizes: Floats,
) -> Validation:
    """`truth` has each row's time and event."""
    tree, outcomes = predictor.tree, Outcomes(truth[:, 0], truth[:, 1] == 1)
    nodes, expected = tree.apply(values), exposures_of(outcomes, predictor.hazard)

    def metrics(
        rows: Places | slice, risks: Floats = tree.node_value[nodes, 0]
    ) -> dict[str, Estimate]:
        own, its = (
            None if weights is None else weights[rows],
            outcomes.of(rows),
        )
        losses = VALUE_LOSSES[predictor.loss].row_losses(truth[rows, 1], (risks * expected)[rows])
        loss = only(Sums.of_all(losses, own).as_means(least=0))
        return {
            "concordance": concordance(risks[rows], its, own),
            "half_deviance": loss if np.isfinite(loss.value) else Estimate(),
        }

    # With these weights, a sum of events counts as many as its effective rows would have.
    sizes = (
        np.ones(len(nodes)) if weights is None else weights * weights.sum() / (weights @ weights)
    )
    rates = Sums.of(outcomes.events / expected, sizes * expected, nodes, len(tree.left))
    found, baseline = metrics(slice(None)), metrics(slice(None), np.ones(len(nodes)))
    blanks = {"concordance": _NO_PAIR, "half_deviance": _NO_RISK}
    return leaf_validation(
        tree,
        Sums.counting(weights, nodes, len(tree.left))[tree.leaves],
        rates[tree.leaves],
        _as_risks,
        training_sizes,
        is_weighted=weights is not None,
        metrics=found,
        baseline={name: one.value for name, one in baseline.items()},
        notes=[note for name, note in blanks.items() if np.isnan(found[name].value)],
        groups=figures_by_group(members, metrics),
    )


def _as_risks(sums: Sums) -> Floats:
    """By set: the events over those expected, and Garwood's exact interval."""
    events = sums.mean * sums.weight
    low = np.where(events > 0, gammaincinv(events, 0.025), 0)
    table = np.column_stack([events, low, gammaincinv(events + 1, 0.975)])
    return np.asarray(table / sums.weight[:, np.newaxis])


def concordance(risks: Floats, outcomes: Outcomes, weights: Floats | None) -> Estimate:
    """Of the pairs in which one row has its event while the other is still at risk, the share in
    which it has the higher risk. Equal risks count half, and a pair weighs its rows' product."""
    weights = np.ones(len(risks)) if weights is None else weights / weights.max()
    # A row that is censored at the time of an event outlasts it.
    turns = 2 * np.unique(outcomes.times, return_inverse=True)[1] + ~outcomes.events
    n_turns = turns.max() + 1
    # By row: the weight of the others that it is compared with, and of those that are ranked right.
    compared, right = np.zeros((2, len(risks)))
    for risk in np.unique(risks):
        own = np.bincount(turns, weights * (risks == risk), n_turns)
        events = own * (np.arange(n_turns) % 2 == 0)
        later = (own.sum() - own.cumsum()).clip(0)[turns] * outcomes.events
        earlier = (events.cumsum() - events)[turns]
        is_higher = (1 + np.sign(risks - risk)) / 2
        compared += later + earlier
        right += later * is_higher + earlier * (1 - is_higher)
    if (total := float(weights @ compared)) <= 1e-12 * weights.sum() ** 2 / len(risks) ** 2:
        return Estimate()
    share = float(weights @ right) / total
    # The infinitesimal jackknife. Each pair is in `total` twice.
    reach = 2 * Z * float(np.linalg.norm(weights * (right - share * compared))) / total
    return Estimate(share, max(share - reach, 0), min(share + reach, 1))
