"""Fits CART and a provably optimal tree of the same depth to the Wisconsin breast cancer data."""

from sklearn.datasets import load_breast_cancer
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier

from certree import OptimalTreeClassifier

DEPTH = 3

data = load_breast_cancer(as_frame=True)
X, y = data.data, data.target_names[data.target]
X, X_test, y, y_test = train_test_split(X, y, random_state=0, stratify=y)
print(f"Breast cancer, Wisconsin: {len(X)} training rows, {X.shape[1]} features, depth {DEPTH}\n")

# These are the settings that `certree fit` uses when it is given none.
optimal = OptimalTreeClassifier(
    DEPTH, loss="brier", complexity_cost="auto", min_samples_leaf="auto", smoothing=5
).fit(X, y)
cart = DecisionTreeClassifier(
    max_depth=DEPTH, min_samples_leaf=optimal.min_samples_leaf_, random_state=0
).fit(X, y)
result = optimal.result_

print(optimal.to_text())
print(
    f"\nStatus: {result.status}, in {result.seconds:.2f} s. With {optimal.min_samples_leaf_} rows "
    f"or more in a leaf, no tree of depth {DEPTH} has a\nBrier score + "
    f"{optimal.complexity_cost_:.2g} per split below {result.lower_bound:.4f}. A single leaf has "
    f"{optimal.single_leaf_loss_:.4f}.\n"
)
print(f"The proof is about the training rows. The last three columns are of {len(X_test)} others.")
print("         leaves  training Brier     AUC   Brier  accuracy")
for name, model in ("certree", optimal), ("CART", cart):
    fitted = brier_score_loss(y == "malignant", model.predict_proba(X)[:, 1])
    risk, is_malignant = model.predict_proba(X_test)[:, 1], y_test == "malignant"
    print(
        f"{name:8} {model.get_n_leaves():6}  {fitted:14.4f}  "
        f"{roc_auc_score(is_malignant, risk):6.4f}  {brier_score_loss(is_malignant, risk):6.4f}  "
        f"{model.score(X_test, y_test):8.4f}"
    )
