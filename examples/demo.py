"""Fits CART and a provably optimal tree of the same depth to the Wisconsin breast cancer data."""

from sklearn.datasets import load_breast_cancer
from sklearn.tree import DecisionTreeClassifier

from certree import OptimalTreeClassifier

DEPTH = 3

data = load_breast_cancer(as_frame=True)
X, y = data.data, data.target_names[data.target]
print(f"Breast cancer, Wisconsin: {len(X)} rows, {X.shape[1]} features, depth {DEPTH}\n")

cart = DecisionTreeClassifier(max_depth=DEPTH, random_state=0).fit(X, y)
optimal = OptimalTreeClassifier(max_depth=DEPTH).fit(X, y)
result = optimal.result_

print(optimal.to_text())
print(f"\nCART:     {(cart.predict(X) != y).sum()} training errors")
print(f"certree:  {(optimal.predict(X) != y).sum()} training errors, in {result.seconds:.2f} s")
print(
    f"Status:   {result.status}; no tree of depth {DEPTH} makes fewer than "
    f"{round(result.lower_bound * len(X))} errors"
)
