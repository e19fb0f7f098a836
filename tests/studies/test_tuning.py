import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.datasets import load_diabetes, load_iris
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.model_selection import KFold, LeaveOneOut, cross_val_predict, validation_curve
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor

import goodfit
from goodfit.families import registry
from goodfit.families.base import Axis
from goodfit.families.kinds import ridge

X, y = load_diabetes(return_X_y=True, as_frame=True)
X, y = X[:200], y[:200]


def sweep(*args, **kwargs):
    return goodfit.sweep(*args, n_jobs=1, **kwargs)


def test_errors_are_scikit_learns():
    result = sweep(Ridge(), X, y, cv=KFold(4))
    frame = result.to_frame()
    train, test = validation_curve(
        Ridge(),
        X,
        y,
        param_name="alpha",
        param_range=frame["alpha"],
        cv=4,
        scoring="neg_mean_squared_error",
    )
    np.testing.assert_allclose(frame["error"], -test.mean(axis=1))
    np.testing.assert_allclose(frame["train_error"], -train.mean(axis=1))
    assert result.best == {"alpha": frame["alpha"][test.mean(axis=1).argmax()]}
    assert result.simplest["alpha"] > result.best["alpha"]
    assert (result.used_path, result.reason) == (True, "")
    assert json.loads(result.to_json())["best"] == result.best


def test_weights_keep_column_names_and_shrink():
    weights = sweep(Lasso(), X, y).weights
    assert list(weights.columns) == list(X.columns)
    assert not weights.iloc[0].any()
    np.testing.assert_allclose(weights.iloc[5], Lasso(weights.index[5]).fit(X, y).coef_)
    assert sweep(KNeighborsRegressor(), X, y).weights is None


def test_the_range_grows_while_its_edge_is_best():
    slow = HistGradientBoostingRegressor(learning_rate=0.005, max_iter=5, max_leaf_nodes=3)
    assert sweep(slow, X[["bmi", "s5"]], y, cv=2).best["max_iter"] > 100


@pytest.mark.parametrize(("values", "end"), [([1e3, 3e3, 1e4], -1), ([1e-3, 3e-3, 1e-2], 0)])
def test_an_extended_range_has_the_errors_of_one_that_was_given_whole(monkeypatch, values, end):
    family = replace(ridge.FAMILY, axes=(Axis("alpha", -1, lambda *_: values),))
    monkeypatch.setattr(registry, "FAMILIES", [family])
    inputs, target = (X * 10, y) if end else (X[:14], np.random.default_rng(0).normal(size=14))
    model = Ridge(values[1])
    grown = sweep(model, inputs, target).to_frame()
    assert grown["alpha"].iloc[end] not in values
    assert grown["alpha"].is_monotonic_decreasing
    given = sweep(model, inputs, target, {"alpha": list(grown["alpha"])}).to_frame()
    pd.testing.assert_frame_equal(grown, given)


def test_a_flat_curve_is_called_flat():
    result = sweep(Ridge(), X, y, {"alpha": [1e-6, 1e-5, 1e-4]})
    assert result.flat
    assert "flat" in str(result)


def test_it_says_why_it_refitted():
    result = sweep(PLSRegression(), X, y, {"n_components": [1, 2]})
    assert not result.used_path
    assert "PLSRegression has no fast path" in result.reason
    with pytest.raises(goodfit.InputError, match="no axis of DummyRegressor"):
        sweep(DummyRegressor(), X, y)


def test_an_invalid_value_ranks_last_with_its_error():
    result = sweep(DecisionTreeRegressor(), X, y, {"max_depth": [-1, 2, 4]})
    row = result.to_frame().iloc[0]
    assert (row["rank"], row["status"]) == (3, "failed")
    assert "max_depth" in row["cause"]
    assert "failed_fits" in str(result)


def test_leave_one_out_with_r2_pools_the_predictions():
    few_X, few_y = X[:40], y[:40]
    result = sweep(Ridge(), few_X, few_y, {"alpha": [0.1, 1]}, cv=LeaveOneOut(), scoring="r2")
    said = cross_val_predict(Ridge(0.1), few_X, few_y, cv=LeaveOneOut())
    assert result.to_frame()["error"][0] == pytest.approx(
        np.mean((said - few_y) ** 2) / np.var(few_y)
    )


def test_a_class_with_one_row_still_gets_aligned_probabilities():
    flowers, kind = load_iris(return_X_y=True)
    kind = np.r_[-1, kind[1:]]
    frame = sweep(LogisticRegression(max_iter=1000), flowers, kind).to_frame()
    assert frame["error"].min() < 0.1
    assert (frame["status"] == "done").all()


def test_several_parameters():
    result = sweep(
        DecisionTreeRegressor(), X, y, {"max_depth": [1, 3, None], "min_samples_leaf": [1, 20]}
    )
    assert isinstance(result.to_frame(), pd.DataFrame)
    assert len(result.to_frame()) == 6
    assert list(result.curve.values) == [1, 3, None]
    assert result.best["min_samples_leaf"] == 20
