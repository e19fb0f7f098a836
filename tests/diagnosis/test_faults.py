"""Models that misbehave, time that runs out, and tables too large to use whole."""

import itertools
import signal
import time
import warnings

import numpy as np
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.datasets import make_regression
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

import goodfit
from goodfit.diagnosis import sampling

X, y = make_regression(100, 3, noise=20, random_state=0)


class Unruly(RegressorMixin, BaseEstimator):
    def __init__(self, habit=None):
        self.habit = habit

    def fit(self, X, y):
        self.line_ = LinearRegression().fit(X, y)
        self.lacks_first_row_ = globals()["y"][0] not in y
        if self.habit == "raises" and self.lacks_first_row_:
            raise RuntimeError("out of luck")
        if self.habit == "warns":
            for number in range(500):
                warnings.warn(f"worry {number}", stacklevel=1)
        if self.habit == "overwrites":
            X[:], y[:] = 0, 0
        return self

    def predict(self, X):
        said = self.line_.predict(X)
        if self.habit == "overwrites":
            X[:] = 0
        gives_up = self.habit == "always nan" or (self.habit == "nan" and self.lacks_first_row_)
        return said * np.nan if gives_up else said


def diagnose(model, X=X, y=y, **options):
    return goodfit.diagnose(model, X, y, **{"n_jobs": 1, "rivals": False, "cv": 5} | options)


@pytest.mark.parametrize("habit", ["raises", "nan"])
def test_a_model_that_fails_on_one_split_is_judged_on_the_others(habit):
    report = diagnose(Unruly(habit))
    assert report.error.low < 20**2 < report.error.high
    (failure,) = [each for each in report.findings if each.kind == "failed_fits"]
    assert "1 of 5 splits" in failure.message


def test_a_model_that_only_gives_nan_is_an_error():
    with pytest.raises(goodfit.InputError, match="not numbers"):
        diagnose(Unruly("always nan"))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("habit", ["warns", "overwrites"])
def test_floods_of_warnings_and_changed_inputs_change_nothing(habit):
    inputs, target = X.copy(), y.copy()
    model = make_pipeline(StandardScaler(copy=False), Unruly(habit))
    report = diagnose(model, inputs, target, rivals=True)
    calm = diagnose(make_pipeline(StandardScaler(), Unruly()), rivals=True)
    assert report.error == calm.error
    assert [each.gain for each in report.remedies] == [each.gain for each in calm.remedies]
    np.testing.assert_array_equal(inputs, X)
    np.testing.assert_array_equal(target, y)


@pytest.mark.parametrize("budget", [5, 20, 150])
def test_a_spent_budget_gives_what_is_known_and_lists_the_rest(monkeypatch, budget):
    ticks = itertools.count(time.time())
    monkeypatch.setattr(time, "time", lambda: next(ticks))  # each look at the clock is a second
    report = diagnose(DecisionTreeRegressor(), time_budget=budget, rivals=True, cv=None)
    assert report.has("incomplete")
    assert report.verdict != "good"
    assert report.error.value > 0
    assert ("boosted trees" in report.skipped) == (budget < 100)
    assert report.best_estimator.predict(X).shape == y.shape
    assert "stopped early" in str(report)


def test_an_interrupt_carries_what_is_known(monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(StandardScaler, "fit_transform", interrupt)
    with pytest.raises(KeyboardInterrupt) as stop:
        diagnose(DecisionTreeRegressor(), rivals=True)
    assert stop.value.report.has("incomplete")
    assert "max_depth" in str(stop.value.report.remedies)


def test_an_interrupt_of_the_last_fit_keeps_the_verdict():
    class Stops(DecisionTreeRegressor):
        def fit(self, X, y):
            changed = self.get_params() != DecisionTreeRegressor(random_state=0).get_params()
            if changed and len(X) == 100:
                raise KeyboardInterrupt
            return super().fit(X, y)

    with pytest.raises(KeyboardInterrupt) as stop:
        diagnose(Stops(), y=np.random.default_rng(0).normal(size=100) + X[:, 0])
    assert stop.value.report.verdict == "overfit"


def test_an_interrupt_that_the_model_swallows_still_stops_the_work():
    class Shuffles(np.random.RandomState):
        def shuffle(self, rows):
            signal.raise_signal(signal.SIGINT)

    class Network(MLPRegressor):
        def fit(self, X, y):
            self.random_state = Shuffles()
            return super().fit(X, y)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.warns(UserWarning, match="interrupted"):
            Network().fit(X, y)
        with pytest.raises(KeyboardInterrupt):
            diagnose(Network())
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, before)


def test_a_verdict_from_a_sample_allows_for_the_rows_that_it_lacked(monkeypatch):
    """Sixty weights overfit 100 rows, and not the 20,000 that the model will really have."""
    inputs, target = make_regression(20_000, 60, n_informative=3, noise=60, random_state=0)
    assert diagnose(Ridge(1e-3), inputs[:100], target[:100]).verdict == "overfit"
    monkeypatch.setattr(sampling, "MOST_ROWS", 300)
    report = diagnose(Ridge(1e-3), inputs, target)
    assert report.verdict == "good"
    (sampled,) = [each for each in report.findings if each.kind == "sampled"]
    assert "300 of the 20,000 rows" in sampled.message
    assert sampled.figures["relief"] < 0.9
    np.testing.assert_allclose(report.best_estimator.coef_, Ridge(1e-3).fit(inputs, target).coef_)


def test_neighbours_say_what_all_the_rows_will_cost(monkeypatch):
    monkeypatch.setattr(sampling, "MOST_ROWS_IF_QUADRATIC", 200)
    report = diagnose(KNeighborsRegressor(1), *make_regression(2000, 3, noise=60, random_state=0))
    assert report.verdict == "overfit"
    assert "square of its rows" in " ".join(str(report).split())
