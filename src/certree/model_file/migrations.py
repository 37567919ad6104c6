"""Brings the documents of older format versions up to date."""

from typing import Any

from certree.errors import ModelFileError
from certree.model.tree import MAX_CLASSES
from certree.model_file.older_columns import complete_columns


def migrated(document: Any, version: int) -> Any:
    try:
        for step in _STEPS[version - 1 :]:
            document = step(document)
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise ModelFileError(
            f"is damaged: it is not in format version {version} ({error!r})"
        ) from None
    return document


def _from_version_1(document: Any) -> Any:
    """Version 1 had only numbers without missing values, and neither weights nor costs."""
    nodes = document["nodes"]
    rows = {index: sum(node["class_rows"]) for index, node in enumerate(nodes)}
    for node in nodes:
        commonest = node["class_rows"].index(max(node["class_rows"]))
        node |= {"class_weights": None, "predicts": commonest}
        if (split := node["split"]) is not None:
            is_left_heavier = rows.get(split["left"], 0) > rows.get(split["right"], 0)
            split |= {"levels": [], "missing_left": is_left_heavier}
    document["columns"]["types"] = []
    document["parameters"] |= {
        "max_leaf_nodes": None,
        "min_samples_leaf": 1,
        "class_weight": None,
        "cost_matrix": None,
        "categorical_features": "from_dtype",
    }
    return document | {"version": 2, "trials": []}


def _from_version_2(document: Any) -> Any:
    """Version 2 had only classifiers."""
    return document | {"version": 3, "task": "classification"}


def _from_version_3(document: Any) -> Any:
    """The regressors of version 3 were greedy, and had no result."""
    return {"result": None} | document | {"version": 4}


def _from_version_4(document: Any) -> Any:
    """Version 4 had one exact method, no cluster, and no tuned or partly exact regressors."""
    if document["estimator"] in {"OptimalTreeClassifier", "OptimalTreeClassifierCV"}:
        document["parameters"] |= {"method_options": None, "scheduler": None}
    if document["estimator"] == "DilemmaTreeRegressor":
        document["parameters"] |= {"exact_depth": 0}
    return {"trials": []} | document | {"version": 5}


def _from_version_5(document: Any) -> Any:
    """In version 5 a classifier's node counted every class, even those that it has no rows of.
    The columns lacked the fields that `complete_columns` adds."""
    for index, node in enumerate(document["nodes"] if document["task"] == "classification" else ()):
        rows, weights = node["class_rows"], node["class_weights"]
        # Too many classes are left for the schema to report.
        if len(rows) != len(document["classes"]["values"]) <= MAX_CLASSES:
            raise ValueError(f"node {index} must count rows for each class")
        pairs = zip(rows, rows if weights is None else weights, strict=True)
        present = [label for label, pair in enumerate(pairs) if pair != (0, 0)]
        node["classes"], node["class_rows"] = present, [rows[label] for label in present]
        if weights is not None:
            node["class_weights"] = [weights[label] for label in present]
    complete_columns(document)
    return document | {"version": 6}


def _from_version_6(document: Any) -> Any:
    """Version 6 had no automatic settings, and did not say which columns held only 0 and 1."""
    document["columns"]["zero_one"] = []
    return document | {"version": 7, "resolved": {}}


def _from_version_7(document: Any) -> Any:
    """Version 7 had no requirements, and so neither their values nor their price."""
    if document["result"] is not None:
        document["result"] |= {"requirement_values": {}}
        document["result"] |= dict.fromkeys(["free_objective", "free_lower_bound"])
    if document.get("validation") is not None:
        document["validation"] |= {"requirement_values": {}}
    return document | {"version": 8}


def _from_version_8(document: Any) -> Any:
    """In version 8 all the rows of a leaf got the same prediction."""
    if document["result"] is not None:
        document["result"] |= dict.fromkeys(["leaf_objective", "leaf_lower_bound"])
    if document["task"] == "regression":
        document["targets"] |= {"by_row": None}
    return document | {"version": 9}


_STEPS = (
    _from_version_1,
    _from_version_2,
    _from_version_3,
    _from_version_4,
    _from_version_5,
    _from_version_6,
    _from_version_7,
    _from_version_8,
)
