"""Estimators that only adapt the target for a model inside, whose axes are then theirs too."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyRegressor
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.multioutput import MultiOutputRegressor, RegressorChain

from goodfit.core.data import Rows
from goodfit.core.pipelines import fit_fresh

_HOLDS = {
    TransformedTargetRegressor: "regressor",
    CalibratedClassifierCV: "estimator",
    OneVsOneClassifier: "estimator",
    OneVsRestClassifier: "estimator",
    MultiOutputRegressor: "estimator",
    RegressorChain: "estimator",
}


def inner_model(step: Any) -> tuple[str, Any] | None:
    """The prefix of its parameters and the model itself, if `step` wraps one."""
    name = _HOLDS.get(type(step), "")
    inner = getattr(step, name, None)
    return None if inner is None else (f"{name}__", inner)


def inner_rows(wrapper: Any, rows: Rows) -> Rows:
    """`rows` with the target that the model inside gets, on whose scale some ranges depend."""
    if type(wrapper) is not TransformedTargetRegressor:
        return rows
    transformer = fit_fresh(wrapper, rows, {"regressor": DummyRegressor()}).transformer_
    target = np.reshape(
        transformer.transform(rows.target.reshape(len(rows), -1)), rows.target.shape
    )
    return replace(rows.data.subset(rows.index), X=rows.X, y=target, target=target).rows()
