"""Support vector machines and kernel ridge regression."""

from functools import partial
from typing import Any

import numpy as np
from sklearn.kernel_ridge import KernelRidge
from sklearn.svm import SVC, SVR, LinearSVC, LinearSVR, NuSVC, NuSVR

from goodfit.core.data import Rows
from goodfit.families.base import Axis, Family, Shape, Size
from goodfit.families.round_numbers import round_decades
from goodfit.families.solvers.kernels import KernelPath, scaled_gamma
from goodfit.families.solvers.linear import column_variances, typical_variances


def _target_size(rows: Rows) -> float:
    return float(rows.target.std()) if rows.data.classes is None else 1.0


def strengths(model: Any, rows: Rows) -> list[float]:
    """C is in the target's units. Large values cost much time, so the range stops early."""
    size = _target_size(rows)
    if getattr(model, "kernel", "linear") == "linear":
        size /= 30 * typical_variances(rows)[1]
    return round_decades(0.04 * size, 9 * size, 2)


def gamma_in_force(model: Any, rows: Rows) -> float:
    if model.gamma == "scale":
        return float(f"{scaled_gamma(rows.matrix):.3g}")
    return float(f"{1 / rows.X.shape[1]:.3g}") if model.gamma in ("auto", None) else model.gamma


def widths(model: Any, rows: Rows) -> list[float]:
    if getattr(model, "kernel", "rbf") not in ("rbf", "laplacian"):
        return []
    spread = column_variances(rows).sum() or 1
    return round_decades(0.1 / spread, 10 / spread, 2)


def width_shapes(model: Any, rows: Rows) -> list[Shape]:
    """A wider kernel needs a weaker penalty, so each width is tried along the penalty."""
    if not (gammas := widths(model, rows)[::2]):
        return []
    if type(model) is KernelRidge:
        return [
            [{"gamma": gamma, "alpha": alpha} for alpha in (3.0, 0.3, 0.03)] for gamma in gammas
        ]
    size = float(f"{_target_size(rows):.1g}")
    return [
        [{"gamma": gamma, "C": float(f"{factor * size:.1g}")} for factor in (0.3, 1, 3, 10)]
        for gamma in gammas
    ]


def kernel_alphas(model: Any, rows: Rows) -> list[float]:
    size = 1 if model.kernel in ("rbf", "laplacian") else column_variances(rows).sum() or 1
    return round_decades(1e-3 * size, 100 * size, 1)


def tubes(model: Any, rows: Rows) -> list[float]:
    """Only a tube that is wide for this target can hide the signal."""
    fitting = float(f"{0.1 * _target_size(rows):.1g}")
    return [fitting] if getattr(model, "epsilon", 0) > 3 * fitting else []


def size(model: Any, rows: Rows) -> Size:
    parameters = model.dual_coef_.shape[0] * model.dual_coef_.shape[1] + len(model.intercept_)
    known = {"rbf": np.inf, "linear": model.n_features_in_ + 1}
    return Size(parameters, None, known.get(model.kernel))


GAMMA = Axis("gamma", 1, widths, resolve=gamma_in_force)
_AXES = (Axis("C", 1, strengths), Axis("epsilon", -1, tubes))
_kernel_family = partial(Family, needs_scaling=True, quadratic=True)
FAMILIES = (
    _kernel_family(
        "support vector machine", (SVC, SVR), _AXES, (KernelPath,), shapes=width_shapes, size=size
    ),
    _kernel_family("support vector machine", (NuSVR,), _AXES, shapes=width_shapes),
    _kernel_family(
        "support vector machine",
        (NuSVC,),
        (Axis("nu", -1, lambda *_: (0.05, 0.15, 0.3, 0.5, 0.7), limits=(0.01, 1)), GAMMA),
    ),
    _kernel_family(
        "kernel ridge",
        (KernelRidge,),
        (
            Axis("alpha", -1, kernel_alphas),
            Axis(
                "degree", 1, lambda model, _: [1, 2, 3] * (model.kernel in ("poly", "polynomial"))
            ),
        ),
        shapes=width_shapes,
    ),
    Family("linear SVM", (LinearSVC, LinearSVR), axes=_AXES, needs_scaling=True, linear=True),
)
