"""What the text, the pictures and the page ask about a model's leaves."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar
from xml.etree.ElementTree import Element

from certree.export.markup import Cell
from certree.model.fit_record import FitRecord
from certree.model.predictor import Predictor

LEAF_WIDTH = 260
_Kind = TypeVar("_Kind", bound=Predictor)


@dataclass
class Card:
    """The box that a picture draws for a node."""

    node: int
    title: list[str]
    details: list[str]
    bar: list[tuple[float, str]]  # the share of its width and the colour of each part
    tooltip: str
    colour: str | None = None  # of the predicted class
    curve: Sequence[tuple[float, float]] = ()  # under its text, in a unit square
    # The rest is its place in the tree, which `cards_of` fills in.
    depth: int = 0
    is_leaf: bool = False
    branch: list[str] = field(default_factory=list)  # the condition that leads here from the parent
    takes_missing: bool = False
    children: list["Card"] = field(default_factory=list)


class OutputView(ABC, Generic[_Kind]):
    predictor: _Kind
    title: str  # the page's default heading
    impurity: str  # the name of the measure whose fall gives the columns' importances
    fit_headings: list[str]  # of the figures that `leaf_cells` gives after the prediction
    fit_heading = "Errors on the training rows"  # of the section that `training_errors` gives
    leaf_notes: Sequence[str] = ()  # what those figures mean, where the headings leave it open
    last_steps: Sequence[str] = ()  # from a leaf's output to a prediction, if they differ

    @abstractmethod
    def leaf_text(self, leaf: int) -> tuple[str, str]:
        """Returns the leaf's prediction, and how well that fits its rows, as plain text."""

    @abstractmethod
    def leaf_cells(self, leaf: int) -> list[Cell]:
        """Returns the same as cells of the page's table of leaves."""

    @abstractmethod
    def card(self, node: int) -> Card:
        """Returns the node's card, titled with what the node predicts, or would as a leaf."""

    @abstractmethod
    def legend(self) -> list[tuple[str, str]]:
        """Returns the cards' colours, each with its meaning."""

    @abstractmethod
    def single_leaf_loss(self, record: FitRecord) -> float:
        """Returns the training loss of the root, were it a leaf."""

    @abstractmethod
    def training_errors(self, record: FitRecord) -> list[Element]: ...

    def output_rules(self) -> list[Element]:
        return []
