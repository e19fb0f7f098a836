"""Check the two sets of rows that come with a fitted model or with bare predictions."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.dummy import DummyClassifier, DummyRegressor

from goodfit.core.columns import has_columns
from goodfit.core.data import Array, Data
from goodfit.core.errors import InputError, as_input_errors, described, first_line
from goodfit.core.outputs import as_array, outputs_of, unwrapped
from goodfit.core.pipelines import final_step
from goodfit.core.validate import FEWEST_ROWS, as_inputs, held_back_data, study_data, with_a_target
from goodfit.diagnosis.fitted.outputs import (
    classifier_of,
    predicts_classes,
    refuse_reversed,
    regressor_of,
)
from goodfit.engine.fit_context import captured_warnings
from goodfit.search.fitted.model import FittedModel, Side


class GivenRows(NamedTuple):
    name: str  # "training" or "held-out"
    X: Any
    y: Any
    predicted: Any


def pair(argument: str, value: Any, parts: str) -> tuple[Any, Any]:
    if not isinstance(value, tuple | list) or len(value) != 2:
        raise InputError(f"{argument} must be a pair ({parts}).")
    return value[0], value[1]


def predicted_by(model: Any, name: str, X: Any, y: Any) -> GivenRows:
    usable = callable(model) or any(hasattr(model, each) for each in ("predict", "predict_proba"))
    if isinstance(model, type) or not usable:
        raise InputError(
            f"{getattr(model, '__name__', type(model).__name__)} is no fitted model. Pass an "
            "object with predict or predict_proba, or a function of X."
        )
    try:
        with captured_warnings():
            return GivenRows(name, X, y, outputs_of(model, X))
    except Exception as error:
        cause = first_line(described(error)).rstrip(".")
        raise InputError(
            f"The model cannot predict the {name} rows: {cause}. Pass a fitted model, and X as "
            "it expects it."
        ) from error


@as_input_errors()
def fitted_model(
    model: Any, train: GivenRows, held_out: GivenRows, scoring: Any, classify: bool | None = None
) -> FittedModel:
    """`model` is None for bare predictions."""
    given = train, held_out
    targets, raw, known = zip(*map(_checked, given), strict=True)
    if raw[0].shape[1:] != raw[1].shape[1:] or targets[0].shape[1:] != targets[1].shape[1:]:
        raise InputError(
            "The training and the held-out rows differ in their columns of predictions or of "
            "targets. Give both the same."
        )
    y = np.concatenate([each[rows] for each, rows in zip(targets, known, strict=True)])
    outputs = np.concatenate(raw)
    if classify is None:
        classify = predicts_classes(model, _typed(y), outputs, scoring)
    tables = [_table(each.X, len(target)) for each, target in zip(given, targets, strict=True)]
    if not has_columns(tables[1]):
        tables[0] = np.empty((len(targets[0]), 0))
    kind = DummyClassifier() if classify else DummyRegressor()
    first, _ = study_data(kind, tables[0], targets[0])
    like = first if has_columns(first.X) else replace(first, X=tables[1])
    second = held_back_data(like, tables[1], targets[1])

    if first.classes is None:
        base = regressor_of(model, y, outputs)
    else:
        names = [list(getattr(each.predicted, "columns", ())) for each in given]
        if names[0] != names[1] and all(names):
            raise InputError("The two sets' columns of predictions differ. Order them alike.")
        base = classifier_of(model, first.classes, np.asarray(second.classes), outputs, names[0])
        second = _with_classes(second, base.classes_)
    sides = [
        Side(
            data, base.read(values), rows, each.X, np.setdiff1d(np.arange(len(target)), rows, True)
        )
        for data, values, rows, each, target in zip(
            (first, second), raw, known, given, targets, strict=True
        )
    ]
    if base.classes is not None and model is None:
        refuse_reversed(sides[0].outputs, first.y, base.classes_)
    return FittedModel(base, _name_of(model), *sides)


def _checked(rows: GivenRows) -> tuple[Array, Array, Array]:
    """All the targets; and the predictions and positions of the rows that have one."""
    y, predicted = as_array(rows.y), as_array(rows.predicted)
    if y.ndim not in (1, 2) or not predicted.ndim:
        raise InputError(f"The {rows.name} targets and predictions must hold a value for each row.")
    if len(y) != len(predicted):
        raise InputError(
            f"There are {len(y):,} {rows.name} targets and {len(predicted):,} predictions. "
            "They must match row for row."
        )
    if len(known := with_a_target(y)) < FEWEST_ROWS:
        raise InputError(
            f"Only {len(known)} {rows.name} rows have a target. At least {FEWEST_ROWS} are needed."
        )
    predicted = predicted[known]
    if missing := len(known) - len(with_a_target(predicted.reshape(len(known), -1))):
        raise InputError(
            f"The prediction is missing in {missing:,} of the {rows.name} rows. Fill it in, or "
            "remove those rows."
        )
    return y, _typed(predicted), known


def _typed(values: Array) -> Array:
    """Numbers that came as objects get their own type."""
    if values.dtype != object or values.ndim > 1:
        return values
    return np.asarray(pd.Series(values, dtype=object).infer_objects().to_numpy())


def _table(X: Any, rows: int) -> Any:
    """`X` if it is a table, and else one without columns."""
    if isinstance(X, list) and X and isinstance(X[0], list | tuple):
        X = np.array(X, dtype=object if len(set(map(len, X))) > 1 else None)
    if not has_columns(X):
        return np.empty((rows, 0))
    return as_inputs(X.detach().cpu() if hasattr(X, "detach") else X)


def _with_classes(data: Data, more: Array) -> Data:
    """A model may know classes that no row has."""
    own = np.asarray(data.classes)
    classes = np.union1d(
        own, np.setdiff1d(more, own).astype(str if own.dtype.kind == "U" else own.dtype)
    )
    return replace(data, classes=classes, target=classes.searchsorted(own)[data.target])


def _name_of(model: Any) -> str:
    if model is None or hasattr(model, "__name__"):
        return "The model"
    return type(final_step(unwrapped(model))).__name__.removesuffix("Wrapper")
