"""A scikit-learn regressor, as the engine calls it."""

import copy
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ._columns import Floats

Predict = Callable[[Floats], Floats]


def chosen(regressor: Any) -> tuple[str, Callable[[Floats, Floats], Predict] | None]:
    """The name of one of ours, or else a description and the function that fits it."""
    if isinstance(regressor, str):
        return regressor, None
    if not (hasattr(regressor, "fit") and hasattr(regressor, "predict")):
        raise TypeError(f"regressor is {regressor!r}, and must be a name or have fit and predict")
    return str(regressor), partial(_fit_each_target, regressor)


def _fit_each_target(regressor: Any, predictors: Floats, targets: Floats) -> Predict:
    """Fit a fresh copy of the regressor to each target, and return the function that predicts them all."""
    copies = []
    for target in targets.T:
        has_clone = hasattr(regressor, "__sklearn_clone__")
        copies.append(regressor.__sklearn_clone__() if has_clone else copy.deepcopy(regressor))
        copies[-1].fit(predictors, np.ascontiguousarray(target))
    return lambda rows: np.column_stack([_mean(fitted, rows) for fitted in copies]).astype(np.float64)


def _mean(fitted: Any, rows: Floats) -> Any:
    """A classifier's mean follows from its probabilities."""
    if hasattr(fitted, "predict_proba"):
        return fitted.predict_proba(rows) @ fitted.classes_
    return np.ravel(fitted.predict(rows))
