"""`good` needs a strong search, whatever the model."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.cross_decomposition import PLSRegression
from sklearn.datasets import make_friedman1, make_regression
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge

import goodfit
from goodfit.search.blends import _weights
from goodfit.testing import assert_good_fit

QUICK = {"cv": 3, "n_jobs": 1}
X, y = make_regression(200, 8, n_informative=8, noise=30, random_state=0)


class Shrunk(RegressorMixin, BaseEstimator):
    def __init__(self, stiffness=3000.0, seed=1):
        self.stiffness, self.seed = stiffness, seed

    def fit(self, X, y):
        self.ridge_ = Ridge(self.stiffness).fit(X, y)
        return self

    def predict(self, X):
        return self.ridge_.predict(X)


def test_a_boosters_fix_sets_several_parameters_and_holds_on_fresh_rows():
    inputs, target = make_friedman1(3400, noise=3, random_state=0)
    model = LGBMRegressor(min_data_in_leaf=2, verbose=-1)
    report = goodfit.diagnose(model, inputs[:400], target[:400], rivals=False, **QUICK)
    assert report.verdict == "overfit"
    assert len(report.fix.setting) > 3
    assert "min_child_samples" not in report.fix.setting  # the alias would overrule it
    before, after = (
        np.mean((each.fit(inputs[:400], target[:400]).predict(inputs[400:]) - target[400:]) ** 2)
        for each in (model, report.fix.estimator)
    )
    assert after < 0.9 * before


def test_an_unknown_model_has_its_numbers_probed_and_its_seed_left_alone():
    report = goodfit.diagnose(Shrunk(), X, y, rivals=False, **QUICK)
    assert report.verdict == "underfit"
    assert list(report.quick_fix.setting) == ["stiffness"]


def test_a_decomposition_has_an_axis():
    wide = np.c_[X[:90, :1], np.random.default_rng(0).normal(size=(90, 50))]
    target = X[:90, 0] + np.random.default_rng(1).normal(size=90)
    assert goodfit.diagnose(PLSRegression(30), wide, target, rivals=False, **QUICK).has("overfit")


def test_far_behind_another_kind_is_outclassed():
    report = goodfit.diagnose(
        RandomForestRegressor(30, max_features=0.5, random_state=0), X, y, **QUICK
    )
    assert report.verdict == "outclassed"
    assert "fits well" not in report.headline
    assert "blend" not in report.best_single.description


def test_blend_weights_are_inverse_to_the_variances_of_independent_errors():
    errors = np.random.default_rng(0).normal(size=(3, 50_000, 1)) * [[[1]], [[2**0.5]], [[30]]]
    np.testing.assert_allclose(_weights(errors), [2 / 3, 1 / 3, 0], atol=0.01)


def test_assert_good_fit():
    assert assert_good_fit(Ridge(), X, y, rivals=False, **QUICK).verdict == "good"
    with pytest.raises(AssertionError, match="underfit"):
        assert_good_fit(Ridge(1e4), X, y, rivals=False, **QUICK)


def test_categories_with_few_rows_each_are_learnt():
    """At its defaults, LightGBM never splits on a category that has under ten rows."""
    rng = np.random.default_rng(0)
    shop = rng.integers(80, size=1500)
    X = pd.DataFrame({"shop": pd.Categorical(shop), "price": rng.normal(size=1500)})
    y = rng.normal(size=80)[shop] + X.price + 0.1 * rng.normal(size=1500)
    model = LGBMRegressor(verbose=-1)
    report = goodfit.diagnose(model, X[:500], y[:500], cv=3, rivals=False, n_jobs=1)
    own, fixed = (
        np.mean((each.fit(X[:500], y[:500]).predict(X[500:]) - y[500:]) ** 2)
        for each in (model, report.quick_fix.estimator)
    )
    assert report.verdict == "underfit"
    assert fixed < 0.3 * own
