"""Turn what the user passed into `Data`, or say what is wrong with it."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import is_classifier, is_regressor
from sklearn.frozen import FrozenEstimator

from goodfit.core.data import Array, Data, Inputs
from goodfit.core.errors import InputError, unknown_name
from goodfit.core.panels import as_panel, with_gap
from goodfit.core.pipelines import parts_of

FEWEST_ROWS = 8
MOST_CLASSES = 1_000
MOST_NUMBERED_CLASSES = 10  # more whole numbers than this are taken for a quantity


def study_data(
    model: Any,
    X: Any,
    y: Any,
    groups: Any = None,
    time: Any = None,
    weights: Any = None,
    gap: Any = None,
) -> tuple[Data, Array]:
    """The rows that have a target, checked for a study of `model`, and their positions in `X`."""
    classify = classifies(model)
    _refuse_frozen(model)
    X, given = as_inputs(X), y
    groups, time, weights = (_by_name(each, X) for each in (groups, time, weights))
    for name, values in (("groups", groups), ("time", time), ("sample_weight", weights)):
        _refuse_reordered(name, values, X)
    y = as_target(given, X)
    known = with_a_target(y)
    if len(known) < FEWEST_ROWS:
        raise InputError(
            f"Only {len(known)} rows have a target, and at least {FEWEST_ROWS} are needed to "
            "hold some out. Add rows, or check that the right column is the target."
        )
    data = Data(
        X,
        y,
        y,
        weights=None if weights is None else as_weights(weights, len(y)),
        groups=None if groups is None else _per_row("groups", groups, len(y)),
        time=None if time is None else _per_row("time", time, len(y)),
        column_target=np.ndim(given) > y.ndim,
    )
    if len(known) < len(y):
        data = data.subset(known)
    data = with_target(data, classify)
    _check_target_varies(data)
    refuse_infinities(data)
    moments = _moments(data.time)
    data = replace(data, groups=_number("groups", data.groups), time=_number("time", moments))
    return with_gap(as_panel(data), moments, gap), known


def held_back_data(train: Data, X: Any, y: Any, weights: Any = None) -> Data:
    """Test rows that have a target, with the classes of both sides."""
    X = as_inputs(X)
    y = as_target(y, X)
    if hasattr(X, "columns") and hasattr(train.X, "columns"):
        if absent := [name for name in train.X.columns if name not in X.columns]:
            raise InputError(f"The test rows lack the column {absent[0]!r}. Add it to them.")
        X = X if list(X.columns) == list(train.X.columns) else X[list(train.X.columns)]
    if X.shape[1:] != train.X.shape[1:] or y.shape[1:] != train.y.shape[1:]:
        raise InputError(
            f"The test rows have {X.shape[-1]} columns and the training rows {train.X.shape[-1]}, "
            "or another number of targets. Give both the same."
        )
    data = Data(X, y, y, weights=None if weights is None else as_weights(weights, len(y)))
    known = with_a_target(y)
    if len(known) < 2:
        raise InputError("Fewer than two test rows have a target. Add some, or leave test out.")
    data = with_target(data.subset(known), train.classes is not None)
    refuse_infinities(data)
    if train.classes is None or data.classes is None:
        return data
    if not set(train.classes.tolist()) & set(data.classes.tolist()):
        raise InputError("The test rows share no class with the training rows. Spell them alike.")
    classes = np.union1d(train.classes, data.classes)
    return replace(data, classes=classes, target=np.searchsorted(classes, data.y))


def training_data(data: Data, index: Array) -> Data:
    """These rows as a study of their own, which knows of no class that only the others hold."""
    train = with_target(data.subset(index), data.classes is not None)
    _check_target_varies(train)
    return train


def classifies(model: Any) -> bool:
    if isinstance(model, type):
        raise InputError(f"Pass a model, such as {model.__name__}(), not its class.")
    usable = all(hasattr(model, name) for name in ("fit", "get_params", "__sklearn_tags__"))
    if not usable or not (is_classifier(model) or is_regressor(model)):
        raise InputError(
            f"{type(model).__name__} is not a scikit-learn classifier or regressor. Pass one, or "
            "let your class inherit from ClassifierMixin or RegressorMixin and BaseEstimator."
        )
    return bool(is_classifier(model))


def as_inputs(X: Any) -> Inputs:
    """`X` in a container whose rows can be picked by position."""
    if sparse.issparse(X):
        return X.tocsr()
    if hasattr(X, "columns") and hasattr(X, "dtypes"):
        return X
    try:
        inputs = np.asarray(X)
    except ValueError:
        raise InputError("The rows of X differ in length. Pass a table.") from None
    if not inputs.ndim:
        raise InputError(f"X must be a table with one row per example, not {type(X).__name__}.")
    return inputs


def as_target(y: Any, X: Inputs) -> Array:
    values = np.asarray(y)
    if values.ndim not in (1, 2):
        raise InputError("y must hold one target, or one row of targets, for each row of X.")
    if len(values) != X.shape[0]:
        raise InputError(
            f"X has {X.shape[0]:,} rows and y has {len(values):,}. They must match row for row."
        )
    return values[:, 0] if values.shape[1:] == (1,) else values


def with_target(data: Data, classify: bool) -> Data:
    """`data` with `target` and `classes` worked out from `y`."""
    y = data.y
    if y.dtype == object and y.ndim == 1:
        y = pd.Series(y, dtype=object).infer_objects().to_numpy()
    if not classify:
        try:
            target = y.astype(float)
        except (TypeError, ValueError):
            raise InputError(
                "The target is not all numbers, so a regressor cannot predict it. "
                "Use a classifier, or mend the values that are text."
            ) from None
        if not np.isfinite(target).all():
            raise InputError("The target has infinite values. Remove those rows or cap them.")
        return replace(data, y=y if y.dtype.kind == "f" else target, target=target)
    if y.ndim > 1:
        raise InputError("A classifier is studied on one target at a time. Pass one column as y.")
    if y.dtype.kind == "f" and not (np.isfinite(y) & (y == np.floor(y))).all():
        raise InputError("The target has fractions, so it holds no classes. Use a regressor.")
    if y.dtype == object and pd.api.types.infer_dtype(y) != "string":
        raise InputError("The target mixes text with other values. Give the labels one type.")
    target, classes = pd.factorize(y, sort=True)
    return replace(data, y=y, target=target, classes=np.asarray(classes, dtype=y.dtype))


def as_weights(weights: Any, rows: int) -> Array:
    values = pd.to_numeric(_per_row("sample_weight", weights, rows), errors="coerce").astype(float)
    if not (np.isfinite(values).all() and (values >= 0).all() and values.any()):
        raise InputError("The weights must be finite numbers, none negative and not all zero.")
    return np.asarray(values)


def refuse_infinities(data: Data) -> None:
    X = data.X
    if sparse.issparse(X):
        found = np.unique(X.indices[np.isinf(X.data)])
    elif isinstance(X, np.ndarray):
        found = np.flatnonzero(np.isinf(X).any(axis=0) if X.dtype.kind == "f" else [])
    elif isinstance(X, pd.DataFrame):
        floats = np.flatnonzero([kind.kind == "f" for kind in X.dtypes])
        found = floats[np.isinf(X.iloc[:, floats]).any().to_numpy(bool)]
    else:
        found = np.flatnonzero([each.dtype.is_float() and each.is_infinite().any() for each in X])
    if len(found):
        raise InputError(
            f"Column {data.columns[found[0]]!r} has infinite values. "
            "Replace them with missing values or with a large number."
        )


def _refuse_frozen(model: Any) -> None:
    if any(isinstance(part, FrozenEstimator) for part in parts_of(model).values()):
        raise InputError(
            "The model holds a FrozenEstimator, which is never refitted, so it may have seen the "
            "rows that would score it. Pass the estimator inside it instead; or to judge it as it "
            "is, call diagnose_fitted with its training rows and some held-out ones."
        )


def _by_name(values: Any, X: Inputs) -> Any:
    if not isinstance(values, str):
        return values
    if values not in (columns := list(getattr(X, "columns", ()))):
        raise unknown_name("column", values, map(str, columns))
    return X[values]


def _refuse_reordered(name: str, values: Any, X: Inputs) -> None:
    """Pairing such a Series with X by position and by index would differ; either may be meant."""
    if not (isinstance(values, pd.Series) and isinstance(X, pd.DataFrame)):
        return
    own, wanted = values.index, X.index
    if len(own) == len(wanted) and not own.equals(wanted) and own.isin(wanted).all():
        raise InputError(
            f"{name} has the index of X in another order. Pass {name}.loc[X.index] to pair the "
            f"rows by index, or {name}.to_numpy() to pair them by position."
        )


def with_a_target(y: Array) -> Array:
    missing = pd.isna(y)
    return np.flatnonzero(~(missing.any(axis=1) if y.ndim > 1 else missing))


def _check_target_varies(data: Data) -> None:
    if data.classes is None:
        if not np.ptp(data.target, axis=0).any():
            raise InputError("The target is the same in every row, so there is nothing to learn.")
    elif len(data.classes) == 1:
        raise InputError(
            f"The target has one class only, {data.classes.tolist()[0]!r}. "
            "A classifier needs rows of at least two."
        )
    elif len(data.classes) > MOST_CLASSES or np.bincount(data.target).max() == 1:
        raise InputError(
            f"The target has {len(data.classes):,} classes in {len(data):,} rows. Classes must "
            f"repeat, and the limit is {MOST_CLASSES:,}. If it is a quantity, use a regressor."
        )


def _per_row(name: str, values: Any, rows: int) -> Array:
    array = np.asarray(values)
    if array.shape != (rows,):
        raise InputError(
            f"{name} must hold one value for each of the {rows:,} rows; its shape is {array.shape}."
        )
    return array


def _number(name: str, values: Array | None) -> Array | None:
    if values is None:
        return None
    if missing := int(pd.isna(values).sum()):
        raise InputError(f"{name} is missing in {missing:,} rows. Fill it in or drop those rows.")
    return np.asarray(pd.factorize(values, sort=True)[0])


def _moments(time: Array | None) -> Array | None:
    if time is not None and pd.api.types.infer_dtype(time) == "string":
        try:
            time = pd.to_datetime(time, format="ISO8601", utc=True).to_numpy()
        except ValueError:
            raise InputError(
                "time holds text whose order is unclear. Pass dates, numbers or ISO 8601 text."
            ) from None
    return time


def as_seed(random_state: Any) -> int:
    if isinstance(random_state, Integral) and 0 <= int(random_state) < 2**32:
        return int(random_state)
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**31))
    raise InputError(f"random_state={random_state!r} is not a whole number from 0, or None.")
