"""Estimators that hold others, whose axes are then theirs too."""

from dataclasses import replace
from typing import Any

from sklearn import calibration, compose, ensemble, model_selection, multiclass, multioutput
from sklearn.linear_model import RANSACRegressor
from sklearn.pipeline import FeatureUnion
from sklearn.utils import _safe_indexing

from goodfit.core.data import Rows, columnwise
from goodfit.core.pipelines import rescales_target, target_transformer

_HOLD_ONE = (
    calibration.CalibratedClassifierCV,
    *(model_selection.FixedThresholdClassifier, model_selection.TunedThresholdClassifierCV),
    *(
        multiclass.OneVsOneClassifier,
        multiclass.OneVsRestClassifier,
        multiclass.OutputCodeClassifier,
    ),
    *(multioutput.MultiOutputRegressor, multioutput.RegressorChain, RANSACRegressor),
    *(ensemble.BaggingClassifier, ensemble.BaggingRegressor),
    *(ensemble.AdaBoostClassifier, ensemble.AdaBoostRegressor),
)
_HOLD_SEVERAL = {
    ensemble.VotingClassifier: "estimators",
    ensemble.VotingRegressor: "estimators",
    ensemble.StackingClassifier: "estimators",
    ensemble.StackingRegressor: "estimators",
    compose.ColumnTransformer: "transformers",
    FeatureUnion: "transformer_list",
}


def inner_models(step: Any) -> dict[str, Any]:
    """The estimators inside `step`, each by the name of its parameter."""
    if rescales_target(step):
        found = {"regressor": step.regressor}
    elif type(step) in _HOLD_ONE:
        found = {"estimator": step.estimator}
    else:
        listed = getattr(step, _HOLD_SEVERAL.get(type(step), ""), ())
        found = {name: model for name, model, *_ in listed}
    return {name: model for name, model in found.items() if hasattr(model, "fit")}


def inner_rows(wrapper: Any, name: str, rows: Rows) -> Rows:
    """`rows` with the columns and the target that the estimator called `name` gets."""
    if type(wrapper) is compose.ColumnTransformer:
        columns = next(columns for each, _, columns in wrapper.transformers if each == name)
        columns = columns(rows.X) if callable(columns) else columns
        return rows.through(_safe_indexing(rows.X, columns, axis=1))  # public, despite its name
    if not rescales_target(wrapper):
        return rows
    target = columnwise(target_transformer(wrapper, rows).transform, rows.target[None])[0]
    return replace(rows.data.subset(rows.index), X=rows.X, y=target, target=target).rows()
