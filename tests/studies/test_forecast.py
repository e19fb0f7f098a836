import json
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import LeaveOneOut
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import goodfit
from goodfit.studies.effort import validation_for
from goodfit.studies.forecast.growth import halvings


def linear(rows, seed=0, columns=30):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    return X, X.sum(axis=1) * 2 / columns**0.5 + rng.normal(size=rows)


def validation_of(X, y, cv=None, groups=None, time=None):
    return validation_for(Ridge(), X, y, (groups, time), None, cv, 0)


def frugal(model, X, y, rows=None, floor=1.1, **options):
    """With a floor at hand, no rivals are fitted."""
    with mock.patch("goodfit.studies.forecast.run.rivals_loss", return_value=floor):
        return goodfit.forecast(model, X, y, rows, n_jobs=1, **options)


def true_error(model, rows, columns):
    X, y = linear(2000, 99, columns)
    fits = [clone(model).fit(*linear(rows, seed, columns)) for seed in range(1, 21)]
    return np.mean([(fit.predict(X) - y) ** 2 for fit in fits])


@pytest.mark.parametrize(
    ("model", "columns"),
    [
        (LinearRegression(), 60),
        (Ridge(600), 10),
        (Lasso(0.4), 10),
        (KNeighborsRegressor(40), 3),
        (DecisionTreeRegressor(max_depth=4), 2),
    ],
)
def test_the_forecast_matches_what_more_rows_really_do(model, columns):
    found = frugal(model, *linear(200, columns=columns))
    now, then = (true_error(model, rows, columns) for rows in (200, 800))
    assert found.ratio.value == pytest.approx(then / now, abs=0.1)
    assert found.ratio.low <= then / now <= found.ratio.high
    assert found.error.low <= then <= found.error.high
    assert found.error.value == pytest.approx(found.ratio.value * found.error_now.value)
    assert not found.caveat


def test_a_ridge_penalty_fades_with_rows_and_a_lasso_s_does_not():
    X, y = linear(400, columns=5)
    assert frugal(Ridge(800), X, y).ratio.high < 0.75
    assert frugal(Lasso(0.6), X, y).ratio.value > 0.97


def test_rows_needed_inverts_the_forecast():
    found = frugal(LinearRegression(), *linear(120))
    assert found.rows_needed(found.error.value) == pytest.approx(480, rel=0.01)
    assert found.rows_needed(1.2 * found.error_now.value) < 120
    assert found.rows_needed(1e9) == found.curve.index[0]
    assert found.rows_needed(0.3) is None  # below the noise
    with pytest.raises(goodfit.InputError, match="not an error"):
        found.rows_needed("low")


@pytest.mark.parametrize(
    ("model", "scoring"),
    [
        (LogisticRegression(C=100), None),
        (DecisionTreeClassifier(max_depth=4), "accuracy"),
        (KNeighborsClassifier(1), "roc_auc"),
    ],
)
def test_random_labels_are_never_promised_help(model, scoring):
    X, y = linear(150, columns=20)[0], np.random.default_rng(1).integers(2, size=150)
    found = goodfit.forecast(model, X, y, scoring=scoring, cv=3, n_jobs=1)
    assert not found.signal
    assert not found.helps
    assert "no case for more rows" in found.chart().title


def test_rows_sorted_by_class_give_a_whole_curve():
    X, y = linear(160, columns=3)
    order = np.argsort(y)
    found = frugal(LogisticRegression(), X[order], np.where(y[order] > 1, "yes", "no"), floor=0.09)
    assert found.curve.index.tolist() == [18, 36, 72, 144]
    assert (found.curve["error"] < 0.2).all()


def test_subsets_hold_whole_groups():
    groups = np.arange(200) // 5
    validation = validation_of(*linear(200), 4, groups=groups)
    splits = validation.splits
    halves, quarters = halvings(validation, splits, 2)
    for whole, half, quarter in zip(splits, halves, quarters, strict=True):
        assert set(quarter.train) < set(half.train) < set(whole.train)
        assert set(np.unique(groups[quarter.train], return_counts=True)[1]) == {5}


def test_subsets_are_the_latest_rows_before_those_held_out():
    time = np.random.default_rng(0).permutation(200)
    validation = validation_of(*linear(200), time=time)
    for train, test in halvings(validation, validation.splits, 1)[0]:
        first = time[test].min()
        assert sorted(time[train]) == list(range(first - len(train), first))


def test_curves_that_cannot_be_extrapolated_say_so():
    X, y = linear(400, columns=1)
    drifting = y + np.linspace(0, 30, 400)
    assert "rose" in frugal(Ridge(), X, drifting, time=np.arange(400)).caveat
    assert "half the rows" in frugal(KNeighborsRegressor(250), X, y).caveat
    far = frugal(Ridge(), X, y, rows=10**12)
    assert "100 times" in far.caveat
    assert far.ratio.value == pytest.approx(1, abs=0.02)
    assert "cannot be extrapolated" in " ".join(str(far).split())


def test_the_best_setting_grows_more_flexible_with_rows():
    rng = np.random.default_rng(0)
    X = rng.random((600, 1))
    y = np.sin(20 * X[:, 0]) + rng.normal(0, 0.5, 600)
    table = frugal(goodfit.PolynomialRegression(3), X[:90], y[:90], floor=0.3).best_settings
    assert table["degree"].iloc[0] < table["degree"].iloc[-1]
    assert table["today"].tolist()[::2] == ["too simple", "as good"]


def test_the_units_of_the_target_change_nothing():
    X, y = linear(100, columns=4)
    small = frugal(KNeighborsRegressor(), X, y * 1e-4, floor=1.1e-8)
    rooted = frugal(KNeighborsRegressor(), X, y, floor=1.1, scoring="neg_root_mean_squared_error")
    assert small.ratio.value == pytest.approx(rooted.ratio.value**2)
    assert small.ratio.low == pytest.approx(rooted.ratio.low**2)


def test_a_model_without_error_has_nothing_to_gain():
    X = np.repeat([[0.0], [1.0]], 30, axis=0)
    found = frugal(DecisionTreeClassifier(), X, X[:, 0].astype(int), floor=0.0)
    assert (found.error.value, found.ratio.value, found.helps) == (0, 1, False)


@pytest.mark.parametrize(("rows", "fits"), [(300, 9), (30_000, 3)])
def test_a_slow_model_is_fitted_few_times(rows, fits):
    sizes = []

    class Counted(RegressorMixin, BaseEstimator):
        def fit(self, X, y):
            sizes.append(len(y))
            return self

        def predict(self, X):
            return X[:, 0]

    frugal(Counted(), *linear(rows, columns=1))
    assert len(sizes) == fits
    assert sum(sizes) < 4 * rows


def test_as_a_user_calls_it(tmp_path):
    X, y = linear(90, columns=3)
    model = RandomForestRegressor(5)
    found = goodfit.forecast(model, pd.DataFrame(X, index=np.arange(90)[::-1]), y, 1e3, n_jobs=1)
    assert found.ratio == goodfit.forecast(model, X, y, rows=1000, n_jobs=1).ratio
    assert not hasattr(model, "estimators_")
    assert str(found).startswith("FORECAST  Going from 30 to 60 rows")
    assert json.loads(found.to_json())["ratio"]["value"] == found.ratio.value
    found.save(tmp_path / "forecast.html")
    assert "<svg" in (tmp_path / "forecast.html").read_text()


def test_leaving_one_out_falls_back_on_folds():
    assert "10-fold" in frugal(Ridge(), *linear(60, columns=2), cv=LeaveOneOut()).method


@pytest.mark.parametrize(
    ("size", "rows", "cause"),
    [
        (12, 100, "at least 20"),
        (60, -5, "not a number"),
        (60, 2.5, "not a number"),
        (60, 2, "fewer"),
    ],
)
def test_bad_requests_name_their_cause(size, rows, cause):
    with pytest.raises(goodfit.InputError, match=cause):
        goodfit.forecast(Ridge(), *linear(size), rows=rows)


def test_a_signal_that_the_error_rate_hides_is_still_seen():
    X, y = linear(200, columns=2)
    rare = np.random.default_rng(1).random(200) < 0.45 * (y > 0)
    assert goodfit.forecast(LogisticRegression(), X, rare, scoring="accuracy", cv=3).signal
