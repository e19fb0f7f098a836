"""Support vector machines."""

from typing import Any

import numpy as np
from sklearn.svm import SVC, SVR, LinearSVC, LinearSVR

from goodfit.core.data import Rows
from goodfit.families.base import Axis, Family, Size
from goodfit.families.round_numbers import round_decades
from goodfit.families.solvers.kernels import KernelPath
from goodfit.families.solvers.linear import column_variances, typical_variances


def _target_size(rows: Rows) -> float:
    return float(rows.target.std()) if rows.data.classes is None else 1.0


def strengths(model: Any, rows: Rows) -> list[float]:
    """C is in the target's units. Large values cost much time, so the range stops early."""
    size = _target_size(rows)
    if getattr(model, "kernel", "linear") == "linear":
        size /= 30 * typical_variances(rows)[1]
    return round_decades(0.04 * size, 9 * size, 2)


def widths(model: Any, rows: Rows) -> list[float]:
    if model.kernel != "rbf" or isinstance(model.gamma, str):
        return []
    spread = column_variances(rows).sum() or 1
    return round_decades(0.1 / spread, 10 / spread, 2)


def tubes(model: Any, rows: Rows) -> list[float]:
    """Only a tube that is wide for this target can hide the signal."""
    fitting = float(f"{0.1 * _target_size(rows):.1g}")
    return [fitting] if getattr(model, "epsilon", 0) > 3 * fitting else []


def size(model: Any, rows: Rows) -> Size:
    parameters = model.dual_coef_.shape[0] * model.dual_coef_.shape[1] + len(model.intercept_)
    known = {"rbf": np.inf, "linear": model.n_features_in_ + 1}
    return Size(parameters, None, known.get(model.kernel))


_AXES = (Axis("C", 1, strengths), Axis("epsilon", -1, tubes))
FAMILIES = (
    Family(
        "support vector machine",
        (SVC, SVR),
        axes=(*_AXES, Axis("gamma", 1, widths)),
        paths=(KernelPath,),
        size=size,
        needs_scaling=True,
        quadratic=True,
    ),
    Family("linear SVM", (LinearSVC, LinearSVR), axes=_AXES, needs_scaling=True, linear=True),
)
