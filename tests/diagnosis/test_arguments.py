"""Arguments that must mean what they mean in scikit-learn, or be refused by name."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import (
    TransformedTargetRegressor,
    make_column_selector,
    make_column_transformer,
)
from sklearn.datasets import make_regression
from sklearn.ensemble import StackingRegressor
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier
from sklearn.metrics import f1_score
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    LeaveOneOut,
    PredefinedSplit,
    cross_val_score,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import goodfit
from goodfit import InputError
from goodfit.search.schedule import Schedule
from goodfit.show.source import assignment

X, y = make_regression(60, 3, noise=40, random_state=0)
FRAME = pd.DataFrame(X, columns=list("abc"))
LABELS = np.where(y > 0, "yes", "no")
NAMED = Pipeline([("scale", StandardScaler()), ("fit", Ridge())])


def diagnose(*args, cv=3, **kwargs):
    return goodfit.diagnose(*args, cv=cv, rivals=False, n_jobs=1, **kwargs)


@pytest.mark.parametrize(
    "cv", [[(np.arange(40), np.arange(40, 60))], PredefinedSplit([-1] * 40 + [0] * 20)]
)
def test_index_pairs_count_the_rows_that_were_passed(cv):
    gappy = np.where(np.arange(60) < 5, np.nan, y)
    truth = np.mean((Ridge().fit(X[5:40], y[5:40]).predict(X[40:]) - y[40:]) ** 2)
    assert diagnose(Ridge(), X, gappy, cv=cv).error.value == pytest.approx(truth)
    swept = goodfit.sweep(Ridge(), X, gappy, {"alpha": [1.0]}, cv=cv, n_jobs=1)
    assert swept.best_error.value == pytest.approx(truth)


def test_test_columns_are_matched_by_name():
    same, shuffled = (
        diagnose(Ridge(), FRAME[:40], y[:40], test=(FRAME[list(names)][40:], y[40:]))
        for names in ("abc", "cab")
    )
    assert shuffled.error.value == same.error.value


def test_a_class_that_only_the_test_rows_hold_rescales_nothing():
    odd = np.r_[LABELS[40:59], ["odd"]]
    plain = diagnose(GaussianNB(), X[:40], LABELS[:40], test=(X[40:59], odd[:-1]))
    report = diagnose(GaussianNB(), X[:40], LABELS[:40], test=(X[40:], odd))
    assert 0.5 <= 20 * report.error.value - 19 * plain.error.value <= 1

    when = np.arange(60)
    shares = [
        diagnose(GaussianNB(), X, labels, time=when, test=0.2)
        for labels in (LABELS, np.r_[LABELS[:59], ["odd"]])
    ]
    assert shares[0].validation_error.value == shares[1].validation_error.value


def test_a_metric_of_one_class_takes_the_last_label_and_says_so():
    report = diagnose(GaussianNB(), X[:40], LABELS[:40], scoring="f1", test=(X[40:], LABELS[40:]))
    said = GaussianNB().fit(X[:40], LABELS[:40]).predict(X[40:])
    assert report.loss == "shortfall in f1 of 'yes'"
    assert report.error.value == pytest.approx(1 - f1_score(LABELS[40:], said, pos_label="yes"))


def test_a_metric_that_is_a_mean_over_rows_suits_leave_one_out():
    arguments = {"scoring": "neg_mean_absolute_percentage_error", "cv": LeaveOneOut()}
    swept = goodfit.sweep(Ridge(), X[:12], y[:12], {"alpha": [1.0]}, n_jobs=1, **arguments)
    truth = -cross_val_score(Ridge(), X[:12], y[:12], **arguments).mean()
    assert swept.best_error.value == pytest.approx(truth)


@pytest.mark.parametrize(
    ("model", "target", "arguments", "cause"),
    [
        (Ridge(), y, {"cv": 0}, "too few folds"),
        (Ridge(), y, {"scoring": "accuracy"}, "is for classes"),
        (Ridge(), y, {"test": (FRAME[["a", "b"]], y)}, "lack the column 'c'"),
        (NAMED, y, {"grid": {"fit__alpah": [1, 2]}}, "Did you mean 'fit__alpha'"),
        (NAMED, y, {"grid": {"fit": [DecisionTreeRegressor()], "alpha": [1]}}, "no parameter"),
        (GaussianNB(), np.arange(60) % 3, {"scoring": "roc_auc"}, "Use roc_auc_ovr"),
        (GaussianNB(), LABELS, {"scoring": "f1", "cv": LeaveOneOut()}, "one held-out row"),
        (
            GaussianNB(),
            LABELS,
            {"scoring": "roc_auc", "test": (FRAME[y > 0], LABELS[y > 0])},
            "hold every class",
        ),
    ],
)
def test_what_cannot_be_measured_is_refused_by_name(model, target, arguments, cause):
    with pytest.raises(InputError, match=cause):
        diagnose(model, FRAME, target, **arguments)


def test_rows_without_weight_are_no_evidence_and_no_failure():
    report = diagnose(Ridge(), X, y, cv=None, sample_weight=np.arange(60) < 10)
    assert report.verdict == "inconclusive"
    assert not report.has("failed_fits")


def test_a_perfect_model_has_no_gap():
    assert not diagnose(DecisionTreeClassifier(), np.sign(X), X[:, 0] > 0).has("harmless_gap")


def test_a_large_gain_over_a_constant_is_signal_however_unsure():
    two_moments = np.arange(60) >= 50
    assert not diagnose(Ridge(), X, y, time=two_moments).has("no_signal")


def test_a_model_with_nothing_to_try_is_not_called_well_fitted():
    class Nearest(RegressorMixin, BaseEstimator):
        def fit(self, X, y):
            self.model_ = KNeighborsRegressor(1).fit(X, y)
            return self

        def predict(self, X):
            return self.model_.predict(X)

    # It memorises, so it is tried on fewer columns, which is no setting of its own.
    inputs = np.random.default_rng(0).normal(size=(150, 8))
    report = diagnose(Nearest(), inputs, inputs.sum(axis=1))
    assert any("telling columns" in each.description for each in report.remedies)
    assert report.verdict == "inconclusive"
    assert report.headline.startswith("goodfit found no setting of Nearest to try")
    assert not report.has("harmless_gap")


def test_a_small_gain_within_the_models_own_kind_is_named():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(600, 2))
    target = inputs[:, 0] + 0.2 * inputs[:, 1] ** 2 + rng.normal(size=600)
    report = diagnose(LinearRegression(), inputs, target, cv=5)
    assert report.verdict == "good"
    assert report.headline.endswith(f"less error with {report.winner.description}.")


def test_lightgbm_keeps_to_one_thread(monkeypatch):
    lightgbm = pytest.importorskip("lightgbm")
    asked, train = set(), lightgbm.sklearn.train

    def spy(params, **rest):
        asked.add(params["num_threads"])
        return train(params, **rest)

    monkeypatch.setattr(lightgbm.sklearn, "train", spy)
    goodfit.sweep(lightgbm.LGBMRegressor(), X, y, {"n_estimators": [1, 2]}, cv=2, n_jobs=1)
    assert asked == {0}  # as many as OpenMP allows, which the engine holds to one


@pytest.mark.parametrize(
    "model",
    [
        StackingRegressor([("a", Ridge()), ("b", NAMED)], cv=2),
        TransformedTargetRegressor(Ridge(), func=np.arcsinh, inverse_func=np.sinh),
        GridSearchCV(NAMED, {"fit__alpha": np.array([1.0, 9.0]), "scale": [None]}, cv=KFold(2)),
        make_pipeline(
            make_column_transformer((StandardScaler(), make_column_selector("a|b"))), Ridge()
        ),
    ],
)
def test_a_models_source_rebuilds_it(model):
    names = {}
    exec(assignment(model, {}, {}), names)
    assert np.array_equal(
        names["model"].fit(FRAME, y).predict(FRAME), model.fit(FRAME, y).predict(FRAME)
    )


def test_bare_labels_give_no_auc_and_a_rate_stays_below_one():
    report = diagnose(RidgeClassifier(), X[:9], np.arange(9) % 2)
    assert report.error.high == 1
    assert "AUC" not in report.measures["new"] | report.measures["training"]


def test_a_doubt_for_want_of_time_does_not_blame_the_rows(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Schedule, "_join", interrupt)
    with pytest.raises(KeyboardInterrupt) as stop:
        diagnose(DecisionTreeRegressor(), X, y, time=np.arange(60) >= 50)  # too unsure to judge
    assert "too little time" in stop.value.report.headline


def test_inputs_that_are_scaled_already_are_not_told_to_be():
    twins = np.c_[X, X[:, 0] + 1e-9 * X[:, 1] ** 2]
    report = diagnose(make_pipeline(StandardScaler(), LinearRegression()), twins, y)
    (finding,) = (each for each in report.findings if each.kind == "ill_conditioned")
    assert finding.advice.startswith("Add a penalty")
