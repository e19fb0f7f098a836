"""Gaussian processes, discriminant analysis and naive Bayes."""

from typing import Any

from sklearn import naive_bayes
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.gaussian_process import GaussianProcessClassifier, GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel
from sklearn.neighbors import NearestCentroid

from goodfit.core.data import Rows
from goodfit.families.base import COSTLY_FROM, Axis, Family, Shape
from goodfit.families.round_numbers import round_decades
from goodfit.families.solvers.linear import column_variances

SHARES = (0.9, 0.5, 0.2, 0.05)  # of shrinkage


def noise_levels(model: Any, rows: Rows) -> list[float]:
    variance = 1 if model.normalize_y else float(rows.target.var())
    return round_decades(0.01 * variance, variance, 1)


def fixed_kernels(model: Any, rows: Rows) -> list[Shape]:
    """Each fit is cheap without the optimiser, which the race takes the place of."""
    spread = column_variances(rows).sum() ** 0.5
    settings = [{"alpha": noise, "normalize_y": True} for noise in (1.0, 0.3, 0.03)]
    amplitudes = [1.0] if rows.data.classes is None else [3.0, 30.0]
    return [
        [
            {
                "kernel": ConstantKernel(amplitude) * RBF(float(f"{length * spread:.2g}")),
                "optimizer": None,
            }
            | each
            for amplitude in amplitudes
            for each in (settings if rows.data.classes is None else [{}])
        ]
        for length in (3, 1, 0.3)
    ]


def shrinkages(model: Any, rows: Rows) -> list[Shape]:
    """The default solver takes no shrinkage."""
    solver = {"solver": "lsqr" if type(model) is LinearDiscriminantAnalysis else "eigen"}
    return [
        [solver | {"shrinkage": share} for share in (*SHARES, None)],
        [solver | {"shrinkage": "auto"}],
    ]


FAMILIES = (
    Family(
        "Gaussian process",
        (GaussianProcessRegressor, GaussianProcessClassifier),
        (Axis("alpha", -1, noise_levels),),
        shapes=fixed_kernels,
        needs_scaling=True,
        quadratic=True,
        costly_from=COSTLY_FROM,
    ),
    Family("discriminant analysis", (LinearDiscriminantAnalysis,), shapes=shrinkages),
    Family(
        "discriminant analysis",
        (QuadraticDiscriminantAnalysis,),
        (Axis("reg_param", -1, lambda *_: (0.0, *SHARES), limits=(0, 1)),),
        shapes=shrinkages,
    ),
    Family(
        "nearest centroid",
        (NearestCentroid,),
        (Axis("shrink_threshold", -1, lambda *_: (0.01, 0.3, 1.0, 3.0), default=0.01),),
        needs_scaling=True,
    ),
    Family(
        "naive Bayes",
        (naive_bayes.GaussianNB,),
        (Axis("var_smoothing", -1, lambda *_: (1e-12, 1e-6, 1e-3, 0.03, 0.3, 1.0)),),
        needs_scaling=True,
    ),
    Family(
        "naive Bayes",
        (
            naive_bayes.MultinomialNB,
            naive_bayes.ComplementNB,
            naive_bayes.BernoulliNB,
            naive_bayes.CategoricalNB,
        ),
        (Axis("alpha", -1, lambda *_: round_decades(0.01, 30, 2)),),
    ),
)
