"""Steps in front of a model whose size sets its flexibility. They have axes, but no paths."""

from typing import Any

import numpy as np
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.feature_selection import SelectKBest
from sklearn.preprocessing import SplineTransformer

from goodfit.core.data import Rows
from goodfit.families.base import Axis, Family, is_count


def _up_to(most: int) -> list[int]:
    """About six counts, since each costs a fit of the rest of the pipeline."""
    return np.unique(np.geomspace(1, max(most, 1), 6).round().astype(int)).tolist()


def components(step: Any, rows: Rows) -> list[Any]:
    if step.n_components is not None and not is_count(step.n_components):
        return [0.5, 0.8, 0.95, 0.999]  # shares of the variance
    needs_spare = getattr(step, "svd_solver", "arpack") == "arpack"
    return _up_to(min(rows.X.shape[1] - needs_spare, len(rows) // 2))


def knots(step: Any, rows: Rows) -> list[int]:
    counts = (2, 3, 5, 8, 12, 20, 40) if isinstance(step.knots, str) else ()
    least = step.degree + 1 if step.extrapolation == "periodic" else 2
    return [count for count in counts if count >= least and count * rows.X.shape[1] <= 1000]


FAMILIES = (
    Family(
        "projection", (PCA, TruncatedSVD), (Axis("n_components", 1, components, limits=(1, 1)),)
    ),
    Family(
        "feature selection",
        (SelectKBest,),
        (Axis("k", 1, lambda _, rows: _up_to(rows.X.shape[1]), limits=(1, 1)),),
    ),
    Family("splines", (SplineTransformer,), (Axis("n_knots", 1, knots, limits=(2, 100)),)),
)
