"""Between the validation that a model keeps and its part of the document."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from certree.model.validation import Band, Bar, Estimate, Validation
from certree.model_file.schema import SavedValidation


def validation_fields(figures: Validation) -> dict[str, Any]:
    return {
        "rows": figures.rows,
        "is_weighted": figures.is_weighted,
        "metrics": {name: _with_nulls(one) for name, one in figures.metrics.items()},
        "baseline": _named_with_nulls(figures.baseline),
        "notes": figures.notes,
        "leaf_rows": figures.leaf_rows.tolist(),
        "observed_leaves": figures.observed_leaves.tolist(),
        "leaf_figures": [list(map(_with_nulls, leaf)) for leaf in figures.leaf_figures.tolist()],
        "calibration": [list(map(_with_nulls, bands)) for bands in figures.calibration],
        "residuals": figures.residuals,
        "requirement_values": _named_with_nulls(figures.requirement_values),
    }


def validation_of(saved: SavedValidation) -> Validation:
    shape = -1, len(saved.calibration), len(Estimate._fields)
    return Validation(
        rows=saved.rows,
        is_weighted=saved.is_weighted,
        metrics={name: Estimate(*_with_nans(one)) for name, one in saved.metrics.items()},
        baseline=_named_with_nans(saved.baseline),
        notes=saved.notes,
        leaf_rows=np.array(saved.leaf_rows, dtype=np.int64),
        observed_leaves=np.array(saved.observed_leaves, dtype=np.intp),
        leaf_figures=np.array(saved.leaf_figures, dtype=np.float64).reshape(shape),
        calibration=[[Band(*_with_nans(one)) for one in bands] for bands in saved.calibration],
        residuals=[list(map(Bar._make, bars)) for bars in saved.residuals],
        requirement_values=_named_with_nans(saved.requirement_values),
    )


def _named_with_nulls(values: Mapping[str, float]) -> dict[str, float | None]:
    return dict(zip(values, _with_nulls(values.values()), strict=True))


def _named_with_nans(values: Mapping[str, float | None]) -> dict[str, float]:
    return dict(zip(values, _with_nans(values.values()), strict=True))


def _with_nulls(values: Iterable[float]) -> list[float | None]:
    return [value if math.isfinite(value) else None for value in values]


def _with_nans(values: Iterable[float | None]) -> list[float]:
    return [math.nan if value is None else value for value in values]
