"""How a policy is shown to people."""

from xml.etree.ElementTree import Element

import numpy as np

from certree.export.markup import Cell, Figure, note, table, tag
from certree.export.pictures.shapes import COLOURS, OTHER_COLOUR, wrapped
from certree.export.view import LEAF_WIDTH, Card, OutputView
from certree.export.wording import counted, inert, percent, quantity
from certree.model.fit_record import FitRecord
from certree.model.predictor import Policy


class PolicyView(OutputView[Policy]):
    title, impurity = "Policy tree", "regret"
    fit_heading = "Rewards on the training rows"
    leaf_notes = ("The lead is over the best other action. A budget can make it negative.",)

    def __init__(self, predictor: Policy) -> None:
        self.predictor, self._tree = predictor, (tree := predictor.tree)
        self._labels = [inert(str(label)) for label in predictor.labels.tolist()]
        self._colours = dict(zip(np.unique(tree.node_class[tree.leaves]), COLOURS, strict=False))
        self._rewards = tree.node_rewards
        self.fit_headings = ["Mean reward", "Lead"]

    def _figures(self, node: int) -> tuple[str, str, str]:
        """Its action, the mean reward of that, and its lead."""
        tree, action = self._tree, int(self._tree.node_class[node])
        lead = np.delete(tree.node_regrets[node], action).min() - tree.node_loss[node]
        return self._labels[action], quantity(tree.node_value[node, 0]), quantity(lead)

    def leaf_text(self, leaf: int) -> tuple[str, str]:
        action, reward, lead = self._figures(leaf)
        return action, f"reward {reward}, lead {lead}"

    def leaf_cells(self, leaf: int) -> list[Cell]:
        action, *figures = self._figures(leaf)
        return [tag("b", action), *map(Figure, figures)]

    def card(self, node: int) -> Card:
        action, fit = self.leaf_text(node)
        details = [counted(self._tree.node_rows[node], "row")]
        details += [fit] if node in self._tree.leaves else []
        best = (-self._rewards[node]).argsort(kind="stable")[: len(COLOURS)]
        tooltip = "\n".join(f"{self._labels[k]}: {quantity(self._rewards[node, k])}" for k in best)
        colour = self._colours.get(self._tree.node_class[node], OTHER_COLOUR)
        return Card(node, wrapped(action, LEAF_WIDTH, is_bold=True), details, [], tooltip, colour)

    def legend(self) -> list[tuple[str, str]]:
        return [(colour, self._labels[action]) for action, colour in self._colours.items()]

    def single_leaf_loss(self, record: FitRecord) -> float:
        return float(self._tree.node_loss[0])

    def training_errors(self, record: FitRecord) -> list[Element]:
        by_action = zip(self._labels, self._tree.action_shares, self._rewards[0], strict=True)
        lines: list[list[Cell]] = [
            [label, Figure(percent(share)), Figure(quantity(reward))]
            for label, share, reward in by_action
        ]
        headings = map(Figure, ["Share that the tree gives it", "Mean reward if all get it"])
        words = (
            f"The tree earns {quantity(self.predictor.training_reward)} on the rows that it was "
            "fitted to. That flatters it, and only held-out rows can show its gain."
        )
        return [table(["Action", *headings], lines), note(words)]
