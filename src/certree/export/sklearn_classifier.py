"""A scikit-learn tree whose predicted classes need not be its most probable ones."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.tree import DecisionTreeClassifier


class LabelledTreeClassifier(DecisionTreeClassifier):
    """Costs, requirements and smoothing can each part a leaf's class from its likeliest one."""

    node_class_: NDArray[np.intp]

    def fit(self, X: Any, y: Any, sample_weight: Any = None, check_input: bool = True) -> Any:
        super().fit(X, y, sample_weight, check_input)
        self.node_class_ = self.tree_.value[:, 0].argmax(axis=1)
        return self

    def predict(self, X: Any, check_input: bool = True) -> NDArray[Any]:
        return np.asarray(self.classes_[self.node_class_[self.apply(X, check_input)]])
