"""Whether a target is a quantity or a class, and the metric that a user named."""

import numpy as np
import pandas as pd

from goodfit.core.errors import InputError, unknown_name
from goodfit.core.validate import MOST_NUMBERED_CLASSES

TASKS = ("regression", "classification")
_METRICS = {
    "auc": "roc_auc",
    "brier": "neg_brier_score",
    "log_loss": "neg_log_loss",
    "logloss": "neg_log_loss",
    "mae": "neg_mean_absolute_error",
    "mse": "neg_mean_squared_error",
    "rmse": "neg_root_mean_squared_error",
}


def guess_task(target: pd.Series) -> str:
    """Text, two values, or a few whole numbers that repeat are classes."""
    if target.dtype.kind not in "fiu":
        return "classification"
    values = target.unique()
    few = len(values) <= min(MOST_NUMBERED_CLASSES, len(target) // 5)
    numbered = few and np.array_equal(values, np.round(values))
    return "classification" if len(values) <= 2 or numbered else "regression"


def checked_task(task: str) -> str:
    if task.lower() not in TASKS:
        raise unknown_name("task", task, TASKS)
    return task.lower()


def target_values(target: pd.Series, task: str, notes: list[str]) -> np.ndarray:
    """`notes` are the reader's, which name any cell that kept the column from being numbers."""
    kind, name = target.dtype.kind, str(target.name)
    if kind in "Mm":
        raise InputError(f"The target {name!r} holds dates. Predict a number or a class instead.")
    if kind == "O" and (task == "regression" or target.nunique() > max(len(target) // 2, 20)):
        cause = next((f" {note}" for note in notes if repr(name) in note), "")
        raise InputError(
            f"The target {name!r} is text with {target.nunique():,} distinct values, which are "
            f"neither numbers nor classes that repeat. Mend it, or name another column.{cause}"
        )
    if task == "regression" or kind == "O":
        return target.to_numpy(float if task == "regression" else object)
    if kind == "b":
        return target.to_numpy(bool)
    values = target.to_numpy(float)
    if not np.isfinite(values).all():
        raise InputError(f"The target {name!r} has infinite values. Remove those rows.")
    whole = np.array_equal(values, values.round())
    return target.to_numpy("int64") if whole else target.astype(str).to_numpy(object)


def scoring_for(metric: str | None) -> str | None:
    return metric and _METRICS.get(metric.lower(), metric.lower())
