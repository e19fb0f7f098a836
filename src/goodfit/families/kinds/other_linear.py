"""scikit-learn's linear models that have no fast path: generalised, robust, greedy, self-tuning."""

from typing import Any

import numpy as np
from sklearn import cross_decomposition, linear_model

from goodfit.core.data import Rows
from goodfit.families.base import Axis, Cure, Family, Shape
from goodfit.families.kinds import ridge
from goodfit.families.round_numbers import counts_up_to, round_decades
from goodfit.families.solvers.linear import typical_variances


def _penalties(rows: Rows, unit: float) -> list[float]:
    """`unit` is the penalty that about halves the weight of a column of unit variance."""
    low, high = typical_variances(rows)
    return round_decades(1e-4 * unit * low, 10 * unit * high, 1)


def generalised_alphas(model: Any, rows: Rows) -> list[float]:
    power = {linear_model.PoissonRegressor: 1, linear_model.GammaRegressor: 2}.get(type(model))
    power = model.power if power is None else power
    return _penalties(rows, float(np.abs(rows.target).mean()) ** (2 - power) if power else 1)


def huber_alphas(model: Any, rows: Rows) -> list[float]:
    return _penalties(rows, len(rows) / float(rows.target.std()))


def quantile_alphas(model: Any, rows: Rows) -> list[float]:
    spread = typical_variances(rows)[1] ** 0.5
    return [0.0, *round_decades(1e-3 * spread, 0.1 * spread, 1)]


def l1_alphas(model: Any, rows: Rows) -> list[float]:
    top = float(rows.target.std()) * typical_variances(rows)[1] ** 0.5
    return round_decades(1e-3 * top, top, 2)


def columns(model: Any, rows: Rows) -> list[int]:
    return counts_up_to(min(rows.X.shape[1], len(rows) // 2))


def chosen_columns(model: Any, rows: Rows) -> int:
    return model.n_nonzero_coefs or max(rows.X.shape[1] // 10, 1)


def with_l2(model: Any, rows: Rows) -> list[Cure]:
    regression = rows.data.classes is None
    return [Cure("an L2 penalty", True, replacement=linear_model.Ridge())] * regression


def wider_alphas(model: Any, rows: Rows) -> list[Shape]:
    return [[{"alphas": ridge.alphas(model, rows)[::3]}]]


def wider_strengths(model: Any, rows: Rows) -> list[Shape]:
    return [[{"Cs": [1 / each for each in _penalties(rows, len(rows))]}]]


def perceptron_penalties(model: Any, rows: Rows) -> list[Shape]:
    return [[{"penalty": "l2", "alpha": alpha} for alpha in (0.01, 1e-3, 1e-5)]]


def _linear(name: str, types: str, *axes: Axis, **details: Any) -> Family:
    kinds = tuple(getattr(linear_model, each) for each in types.split())
    return Family(name, kinds, axes, needs_scaling=True, linear=True, **details)


FAMILIES = (
    _linear(
        "generalised linear",
        "PoissonRegressor GammaRegressor TweedieRegressor",
        Axis("alpha", -1, generalised_alphas),
    ),
    _linear("robust linear", "HuberRegressor", Axis("alpha", -1, huber_alphas)),
    _linear("robust linear", "TheilSenRegressor", cures=with_l2),
    _linear("quantile regression", "QuantileRegressor", Axis("alpha", -1, quantile_alphas)),
    _linear("least angle", "LassoLars", Axis("alpha", -1, l1_alphas)),
    _linear(
        "greedy linear",
        "OrthogonalMatchingPursuit Lars",
        Axis("n_nonzero_coefs", 1, columns, limits=(1, 1), resolve=chosen_columns),
        cures=with_l2,
    ),
    _linear(
        "self-tuning linear",
        "BayesianRidge ARDRegression LassoCV ElasticNetCV LarsCV LassoLarsCV LassoLarsIC "
        "OrthogonalMatchingPursuitCV MultiTaskLassoCV MultiTaskElasticNetCV",
        cures=with_l2,
    ),
    _linear("self-tuning linear", "RidgeCV RidgeClassifierCV", shapes=wider_alphas),
    _linear("self-tuning linear", "LogisticRegressionCV", shapes=wider_strengths),
    _linear("perceptron", "Perceptron", shapes=perceptron_penalties),
    Family(
        "partial least squares",
        (cross_decomposition.PLSRegression,),
        (Axis("n_components", 1, columns, limits=(1, 1)),),
        linear=True,
    ),
)
