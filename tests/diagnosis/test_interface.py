import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.cross_decomposition import PLSRegression
from sklearn.datasets import make_classification, make_regression
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import get_scorer
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import goodfit
from goodfit import InputError
from goodfit.engine.workers import Workers

X, y = make_regression(120, 6, n_informative=3, noise=40, random_state=0)
NAMES = list("abcdef")


def diagnose(*args, n_jobs=1, **kwargs):
    return goodfit.diagnose(*args, n_jobs=n_jobs, **kwargs)


@pytest.fixture(scope="module")
def report():
    return diagnose(DecisionTreeRegressor(), X, y, cv=5)


def test_remedies_come_best_first_and_cover_the_classic_cures(report):
    gains = [remedy.gain.value for remedy in report.remedies]
    assert gains == sorted(gains, reverse=True)
    said = " ".join(remedy.description for remedy in report.remedies)
    for cure in ("max_depth", "ccp_alpha", "min_samples_leaf", "bagging", "columns", "kernel"):
        assert cure in said
    assert report.fix.cures == "variance"


def pipeline_with_text():
    frame = pd.DataFrame(X, columns=NAMES).assign(town=np.resize(["x", "y'\n", "z"], len(X)))
    encoder = make_column_transformer(
        (OneHotEncoder(), ["town"]), remainder=FunctionTransformer(lambda numbers: 1000 * numbers)
    )
    return Pipeline([("encode it", encoder), ("fit it", KNeighborsRegressor(1))]), frame, y


@pytest.mark.parametrize(
    ("model", "inputs", "target"),
    [
        (DecisionTreeRegressor(random_state=0), X, y),
        (LinearRegression(), X[:25], y[:25]),
        (LogisticRegression(C=100), X, y > 0),
        pipeline_with_text(),
    ],
)
def test_each_remedys_code_runs_as_pasted(model, inputs, target):
    remedies = diagnose(model, inputs, target, cv=3).remedies
    assert len(remedies) > 5
    for remedy in remedies:
        names = {"model": clone(model)}
        exec(remedy.code, names)
        pasted, given = (each.fit(inputs, target) for each in (names["model"], remedy.estimator))
        np.testing.assert_array_equal(pasted.predict(inputs), given.predict(inputs))


def test_json_is_strict_and_has_the_attribute_names(report):
    stored = json.loads(json.dumps(report.to_dict(), allow_nan=False))
    assert stored["schema_version"] == 1
    assert stored["verdict"] == "overfit"
    assert stored["error"]["high"] == report.error.high
    assert stored["remedies"][0]["gain"]["value"] == report.remedies[0].gain.value
    assert {"train_error", "best_error", "findings"} < stored.keys()


def test_a_report_pickles(report):
    assert pickle.loads(pickle.dumps(report)).to_dict() == report.to_dict()


def test_workers_and_threads_change_nothing(report, monkeypatch):
    with ThreadPoolExecutor(2) as threads:
        reports = list(threads.map(lambda _: diagnose(DecisionTreeRegressor(), X, y, cv=5), "ab"))
    monkeypatch.setattr(Workers, "_seconds_alone", np.inf)
    reports.append(diagnose(DecisionTreeRegressor(), X, y, cv=5, n_jobs=2))
    assert [each.to_dict() for each in reports] == [report.to_dict()] * 3


@pytest.mark.parametrize(
    "container",
    [
        lambda X: pd.DataFrame(X, columns=NAMES, index=np.arange(len(X))[::-1]),
        lambda X: pl.DataFrame(X, schema=NAMES),
        lambda X: X.tolist(),
        sparse.csc_array,
    ],
)
def test_containers_give_the_same_result_as_arrays(container):
    labels = np.where(y > 0, "up", "down")
    plain = diagnose(KNeighborsClassifier(1), X, y > 0, cv=3)
    other = diagnose(KNeighborsClassifier(1), container(X), labels.tolist(), cv=3)
    assert other.verdict == plain.verdict
    assert other.error.value == pytest.approx(plain.error.value)
    assert other.best_error.value == pytest.approx(plain.best_error.value, rel=1e-3)
    assert set(other.best_estimator.predict(container(X))) == {"up", "down"}


def test_the_users_model_and_data_are_untouched():
    model = RandomForestRegressor(5, warm_start=True).fit(X[:20], y[:20])
    before, inputs, target = pickle.dumps(model), X.copy(), y.copy()
    report = diagnose(model, inputs, target, cv=3, rivals=False)
    assert pickle.dumps(model) == before
    np.testing.assert_array_equal(inputs, X)
    np.testing.assert_array_equal(target, y)
    assert report.error == diagnose(clone(model), X, y, cv=3, rivals=False).error


def test_test_rows_choose_nothing_and_give_the_errors():
    model, inputs = DecisionTreeRegressor(random_state=0), X[80:]
    real, scrambled = (
        diagnose(model, X[:80], y[:80], cv=0.25, test=(inputs, target))
        for target in (y[80:], y[80:][::-1] * 3)
    )
    assert real.to_dict()["remedies"] == scrambled.to_dict()["remedies"]
    said = real.best_estimator.predict(inputs)
    np.testing.assert_array_equal(said, scrambled.best_estimator.predict(inputs))
    assert real.best_error.value == pytest.approx(np.mean((said - y[80:]) ** 2))
    own = model.fit(X[:80], y[:80]).predict(inputs)
    assert real.error.value == pytest.approx(np.mean((own - y[80:]) ** 2))


def test_a_test_share_is_left_out_of_the_final_fit():
    report = diagnose(KNeighborsRegressor(5), X, y, cv=0.2, test=0.25, rivals=False)
    final = report.best_estimator
    assert report.rows == (final[-1] if hasattr(final, "steps") else final).n_samples_fit_ == 90


@pytest.mark.parametrize("scoring", ["roc_auc", "f1", "accuracy", "neg_log_loss"])
def test_any_scoring_gives_an_interval_that_holds(scoring):
    inputs, target = make_classification(5200, 6, flip_y=0.2, random_state=1)
    model = DecisionTreeClassifier(max_depth=6, min_samples_leaf=3, random_state=0)
    report = diagnose(model, inputs[:200], target[:200], scoring=scoring, rivals=False)
    score = get_scorer(scoring)(model.fit(inputs[:200], target[:200]), inputs[200:], target[200:])
    assert report.error.low < (scoring != "neg_log_loss") - score < report.error.high


def test_a_scorer_that_looks_inside_the_model():
    def sparse_and_right(model, X, y):
        return -np.mean(np.abs(model.predict(X) - y)) - np.abs(model.coef_).sum() / 100

    assert diagnose(Ridge(1e4), X, y, scoring=sparse_and_right, cv=3).verdict == "underfit"


def test_weights_decide_which_rows_matter():
    noisy = np.arange(len(y)) % 2 == 1
    target = np.where(noisy, y[::-1] * 10, y)
    report = diagnose(Ridge(), X, target, sample_weight=~noisy, cv=4)
    assert report.error.low < 40**2 < report.error.high


def test_time_gives_the_forward_error():
    time = np.random.default_rng(0).permutation(200)
    trend = 0.1 * time + np.random.default_rng(1).normal(size=200) * 0.1
    report = diagnose(DecisionTreeRegressor(), time[:, None], trend, time=time, rivals=False)
    assert report.method == "forward in time"
    assert report.error.value > 1


def test_an_unknown_model_gets_its_error_the_rivals_and_the_grid():
    inputs = np.c_[X, 30 * X[:, :1] + 30 * X[:, 1:2]]
    report = diagnose(PLSRegression(1, scale=False), inputs, y, grid={"n_components": [1, 3, 99]})
    assert report.verdict == "underfit"
    assert report.quick_fix.setting == {"n_components": 3}
    assert report.has("failed_fits")
    assert any("in its place" in remedy.description for remedy in report.remedies)


def test_several_targets_and_no_probabilities():
    assert diagnose(Ridge(1e4), X, np.c_[y, -y / 2], cv=3).verdict == "underfit"
    assert diagnose(LinearSVC(), X, y > 0, cv=3).loss == "error rate"


def test_rows_without_a_target_are_left_out_and_counted():
    gappy = np.where(np.isin(np.arange(len(y)), [3, 50]), np.nan, y)
    report = diagnose(Ridge(), X, gappy, cv=3, rivals=False)
    assert report.rows == len(y) - 2
    assert [each.rows for each in report.findings if each.kind == "missing_target"] == [(3, 50)]


@pytest.mark.parametrize(
    ("model", "inputs", "target", "options", "message"),
    [
        (Ridge(), X, y[:-1], {}, "120 rows and y has 119"),
        (Ridge(), X[:5], y[:5], {}, "Only 5 rows"),
        (Ridge(), np.where(X > 2, np.inf, X), y, {}, "'x0' has infinite"),
        (Ridge(), X, np.r_[np.inf, y[1:]], {}, "target has infinite"),
        (Ridge(), X, np.ones(120), {}, "same in every row"),
        (Ridge(), X, np.resize(["a", "b"], 120), {}, "Use a classifier"),
        (Ridge(), np.where(X > 2, np.nan, X), y, {}, "Ridge cannot be fitted.*NaN"),
        (Ridge(alpha=-1), X, y, {}, "Ridge cannot be fitted.*alpha"),
        (Ridge, X, y, {}, "not its class"),
        (KMeans(), X, y, {}, "not a scikit-learn classifier or regressor"),
        (LogisticRegression(), X, np.zeros(120), {}, "one class only"),
        (LogisticRegression(), X, y, {}, "Use a regressor"),
        (Ridge(), X, y, {"scoring": "r_2"}, "Did you mean 'r2'"),
        (Ridge(), X, y, {"scoring": "accuracy"}, "is for classes"),
        (Ridge(), X, y, {"groups": [1, 2]}, "groups must hold one value for each"),
        (Ridge(), X, y, {"groups": np.ones(120)}, "one group"),
        (Ridge(), X, y, {"sample_weight": -np.ones(120)}, "none negative"),
        (Ridge(), X, y, {"test": (X[:, :2], y)}, "2 columns"),
        (Ridge(), X, y, {"test": 20}, "share between 0 and 1"),
        (Ridge(), X, y, {"grid": {"alpah": [1]}}, "Did you mean 'alpha'"),
        (Ridge(), X, y, {"time_budget": 0}, "above 0"),
        (Ridge(), X, y, {"n_jobs": 0}, "n_jobs"),
        (make_pipeline(OneHotEncoder(), Ridge()), X, y, {}, "unknown categories"),
    ],
)
def test_bad_input_gets_one_clear_message(model, inputs, target, options, message):
    with pytest.raises(InputError, match=message):
        diagnose(model, inputs, target, **options)
