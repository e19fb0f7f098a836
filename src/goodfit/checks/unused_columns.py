"""Columns that a model's pipeline never passes on, which cannot fool that model."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import make_pipeline

from goodfit.checks.table import as_frame
from goodfit.core.data import Data, dense
from goodfit.core.pipelines import configured, steps_of
from goodfit.core.splits import subsample

MOST_ROWS = 500  # Cost.


def dropped_by_name(model: Any, data: Data) -> set[str]:
    """The columns that a first ColumnTransformer leaves out. This needs no fit."""
    first = steps_of(model)[0][1]
    if not isinstance(first, ColumnTransformer):
        return set()
    used, dropped = set[str](), set[str]()
    for _, step, columns in first.transformers:
        names = np.atleast_1d(columns(data.X) if callable(columns) else columns).tolist()
        if not all(isinstance(name, str) for name in names):
            return set()
        (dropped if step == "drop" else used).update(names)
    return (set(data.columns) if first.remainder == "drop" else dropped) - used


def reaches_model(model: Any, data: Data, column: str, seed: int) -> bool:
    """Whether shuffling the column changes what the last step receives. In doubt, it does."""
    steps = [step for _, step in steps_of(model)[:-1] if not hasattr(step, "fit_resample")]
    if not steps:
        return True
    rng = np.random.default_rng(seed)
    rows = data.rows(subsample(data, MOST_ROWS, rng))
    try:
        fitted = configured(make_pipeline(*steps, "passthrough"), {}).fit(rows.fresh_X(), rows.y)
        shuffled = _shuffled(rows.fresh_X(), data.columns.index(column), rng.permutation(len(rows)))
        before, after = (as_frame(dense(fitted.transform(X))) for X in (rows.fresh_X(), shuffled))
    except Exception:
        return True
    return not before.equals(after)


def _shuffled(X: Any, place: int, order: np.ndarray) -> Any:
    if isinstance(X, pd.DataFrame):
        X.isetitem(place, X.iloc[order, place].array)
    elif hasattr(X, "with_columns"):
        X = X.with_columns(X[order, place])
    else:
        X[:, [place]] = X[order][:, [place]]
    return X
