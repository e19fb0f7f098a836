"""Small cases whose right verdict is known from how they were made."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_linnerud, make_moons
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import goodfit


def diagnose(*args, **kwargs):
    return goodfit.diagnose(*args, n_jobs=1, **kwargs)


def sine(rows, seed=0, noise=0.3):
    rng = np.random.default_rng(seed)
    X = rng.uniform(size=(rows, 1))
    return X, np.sin(2 * np.pi * X[:, 0]) + noise * rng.normal(size=rows)


def plane(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    return X, X[:, :3].sum(axis=1) + rng.normal(size=rows)


def polynomial(degree):
    return make_pipeline(PolynomialFeatures(degree), LinearRegression())


def fresh_error(model, X, y):
    return np.mean((model.predict(X) - y) ** 2)


def kinds(report):
    return [finding.kind for finding in report.findings]


def test_an_overfit_tree_is_cured_and_its_errors_hold_on_fresh_rows():
    model, (X, y), fresh = DecisionTreeRegressor(), sine(300), sine(5000, seed=1)
    report = diagnose(model, X, y)
    assert report.verdict == "overfit"
    assert report.train_error == 0
    assert report.error.low < fresh_error(clone(model).fit(X, y), *fresh) < report.error.high
    assert (
        report.best_error.low < fresh_error(report.best_estimator, *fresh) < report.best_error.high
    )
    assert fresh_error(report.best_estimator, *fresh) < 1.1 * 0.3**2
    assert diagnose(report.best_estimator, X, y).verdict == "good"


@pytest.mark.parametrize("factor", [0.01, 1e6])
def test_the_units_of_y_change_nothing(factor):
    X, y = sine(120)
    plain, scaled = (diagnose(KNeighborsRegressor(1), X, y * each) for each in (1, factor))
    assert plain.verdict == scaled.verdict == "overfit"
    assert scaled.error.value == pytest.approx(plain.error.value * factor**2)
    assert scaled.quick_fix.description == plain.quick_fix.description


def test_a_line_through_a_sine_underfits():
    report = diagnose(LinearRegression(), *sine(1000))
    assert report.verdict == "underfit"
    assert fresh_error(report.best_estimator, *sine(5000, seed=1)) < 1.1 * 0.3**2


def test_logistic_regression_on_two_moons_underfits():
    assert (
        diagnose(LogisticRegression(), *make_moons(400, noise=0.2, random_state=0)).verdict
        == "underfit"
    )


@pytest.mark.parametrize("seed", range(4))
def test_degree_three_on_thirty_points_does_not_overfit(seed):
    assert diagnose(polynomial(3), *sine(30, seed)).verdict != "overfit"


@pytest.mark.parametrize("model", [DecisionTreeClassifier(), KNeighborsClassifier(50)])
def test_random_labels_have_no_signal_and_no_promise_of_more_data(model):
    rng = np.random.default_rng(0)
    report = diagnose(model, rng.normal(size=(300, 5)), rng.integers(2, size=300))
    assert kinds(report)[0] == "no_signal"
    assert str(report).index("constant") < str(report).index(report.verdict.upper())
    assert "times the rows" not in str(report)


def test_a_constant_column_gives_a_normal_report():
    X, y = plane(200, 3)
    report = diagnose(Ridge(), np.c_[X, np.ones(200)], y)
    assert report.verdict == "good"
    assert report.findings == []
    assert report.best_estimator.get_params() == Ridge().get_params()
    assert report.best_error == report.error


def test_fifteen_noisy_rows_are_inconclusive():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(15, 1))
    report = diagnose(Ridge(), X, X[:, 0] + rng.normal(size=15))
    assert report.verdict == "inconclusive"
    assert report.leaning is not None
    assert f"about {report.rows_needed:,} rows" in report.headline


def test_the_recommended_setting_clears_the_verdict():
    X, y = plane(80, 50)
    model = Ridge(1e-4)
    report = diagnose(model, X, y, rivals=False)
    assert report.verdict == "overfit"
    assert diagnose(report.fix.estimator, X, y, rivals=False).verdict == "good"


def test_a_forests_gap_is_harmless():
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(300, 2))
    y = 2 * X[:, 0] + np.sin(9 * X[:, 1]) + 0.1 * rng.normal(size=300)
    report = diagnose(RandomForestRegressor(50), X, y, rivals=False, cv=5)
    assert report.verdict == "good"
    assert "harmless_gap" in kinds(report)


def test_raw_powers_are_ill_conditioned_and_the_remedy_works():
    def wiggle(rows, seed):
        X, y = sine(rows, seed, noise=0.05)
        return 170 + 350 * X, y + np.sin(4 * np.pi * X[:, 0])

    report = diagnose(polynomial(9), *wiggle(200, 0), rivals=False)
    assert "ill_conditioned" in kinds(report)
    assert fresh_error(report.best_estimator, *wiggle(2000, 1)) < 2 * 0.05**2


def test_collinear_flags_are_not_ill_conditioned():
    X, y = plane(150, 3)
    flag = X[:, :1] > 0
    assert "ill_conditioned" not in kinds(diagnose(LinearRegression(), np.c_[X, flag, ~flag], y))


def test_a_solver_cut_short_is_named_and_given_time():
    X, y = plane(400, 6)
    X = X * [1, 1, 1, 300, 30, 100]
    report = diagnose(LogisticRegression(max_iter=2), X, y > 0, rivals=False)
    assert report.verdict == "underfit"
    assert "not_converged" in kinds(report)
    assert report.quick_fix.setting["max_iter"] > 2


def test_an_exact_fit_is_good():
    X, _ = plane(100, 3)
    assert diagnose(LinearRegression(), X, X @ [1, 2, 3]).verdict == "good"


def test_copies_are_kept_on_one_side():
    X, y = plane(150, 4)
    report = diagnose(KNeighborsRegressor(1), np.r_[X, X], np.r_[y, y], rivals=False)
    assert "duplicates" in kinds(report)
    assert (
        report.error.low
        < fresh_error(KNeighborsRegressor(1).fit(X, y), *plane(5000, 4, 1))
        < report.error.high
    )
    assert report.shuffled_error.value < report.error.value / 3


def test_subjects_get_the_error_on_new_subjects():
    rng = np.random.default_rng(0)
    subject = np.arange(60).repeat(10)
    X = np.c_[subject, rng.normal(size=(60, 4))[subject] + 0.05 * rng.normal(size=(600, 4))]
    report = diagnose(KNeighborsClassifier(3), X, rng.integers(2, size=60)[subject], rivals=False)
    assert "grouped_rows" in kinds(report)
    assert report.error.value > 0.25 > 10 * report.shuffled_error.value


def test_few_rows_do_not_hide_a_model_that_is_better_beyond_doubt():
    X, y = load_linnerud(return_X_y=True)
    report = diagnose(RandomForestRegressor(20), np.c_[X, y[:, [0, 2]]], y[:, 1])
    assert report.verdict in ("inconclusive", "outclassed")
    assert report.has("better_model")
    assert report.winner.gain > 0.2  # even with the luck of its choice taken out
