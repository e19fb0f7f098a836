import pickle
import re
from dataclasses import FrozenInstanceError

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification, make_moons, make_regression
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

import goodfit
from goodfit.diagnosis import sampling
from goodfit.engine.task import Task

HOSTILE = "<script>document.title='x'</script> $\\frac$ [red]\x1b[31m"


def one_input():
    X = np.random.default_rng(0).uniform(size=100)
    y = np.sin(6 * X) + 0.3 * np.random.default_rng(1).normal(size=100)
    return KNeighborsRegressor(1), pd.DataFrame({HOSTILE: X}), y


def diagnose(model, X, y):
    return goodfit.diagnose(model, X, y, cv=4, n_jobs=1)


@pytest.fixture(scope="module")
def report():
    return diagnose(*one_input())


def test_the_first_screen_says_what_is_wrong_and_what_to_type(report, browser, tmp_path):
    report.save(tmp_path / "report.html")
    page = browser(tmp_path / "report.html")
    assert "memorises" in page.find_element("tag name", "h1").text
    code = page.find_element("tag name", "pre")
    assert code.text == report.quick_fix.code
    assert code.location["y"] + code.size["height"] < 800
    assert page.title != "x"
    assert "variance" not in str(report)


def test_the_slider_shows_both_errors_at_each_setting(report, browser, tmp_path):
    report.save(tmp_path / "report.html")
    page = browser(tmp_path / "report.html")
    assert ", 0 on the training rows" in page.find_element("tag name", "body").text
    page.find_element("css selector", "input[type=range]").send_keys("\ue011")  # the Home key
    shown = page.find_element("tag name", "body").text
    assert ", 0 on the training rows" not in shown
    assert f"RMSE: {report.curve.held_out[0] ** 0.5:.3f} on new rows" in shown


@pytest.mark.parametrize(
    ("case", "titles"),
    [
        (one_input(), ["The fitted curve, before and after"]),
        (
            (KNeighborsClassifier(1), *make_moons(120, noise=0.3, random_state=0)),
            ["Decision regions: after the", "Confusion matrix"],
        ),
        (
            (KNeighborsClassifier(1), *make_classification(120, 5, flip_y=0.3, random_state=0)),
            ["Calibration: KNeighborsClassifier", "Confusion matrix"],
        ),
        ((Ridge(300), *make_regression(120, 5, noise=9, random_state=0)), ["shrink", "actual"]),
    ],
)
def test_the_report_is_one_small_offline_file_with_the_right_pictures(case, titles, tmp_path):
    report = diagnose(*case)
    report.save(tmp_path / "report.html")
    html = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert len(html) < 1e6
    assert not re.search(r"(src|href)=\"?http", html)
    for title in [*titles, "New rows are predicted best", "What helps"]:
        assert title in html
    assert "\x1b" not in html
    assert "predicted best" in report.plot().get_title(loc="left") + report.plot().get_title()


def test_every_field_of_schema_version_1_is_still_there(report):
    stored = report.to_dict()
    assert stored.keys() >= {
        *("schema_version", "verdict", "headline", "model", "loss", "rows", "method", "error"),
        *("train_error", "validation_error", "shuffled_error", "best_error", "remedies", "fix"),
        *("winner", "findings", "measures", "leaning", "rows_needed", "skipped", "not_checked"),
        *("curve", "best_estimator"),
    }
    assert stored["winner"].keys() >= {"description", "gain", "code", "cures"}


def test_the_studies_come_with_the_report(report):
    assert report.bias_variance.variance.value == pytest.approx(0.3**2, rel=0.5)
    assert report.forecast.rows == 400
    assert list(report.forecast.best_settings.index) == [38, 75]


def test_a_roomy_budget_keeps_the_forecast():
    assert goodfit.diagnose(*one_input(), cv=3, rivals=False, time_budget=3600, n_jobs=1).forecast


@pytest.mark.parametrize(
    "case", [one_input(), (Ridge(300), *make_regression(120, 5, noise=9, random_state=0))]
)
def test_showing_a_report_fits_nothing(case, monkeypatch, tmp_path):
    report = diagnose(*case)
    monkeypatch.delattr(Task, "run")
    monkeypatch.delattr("goodfit.engine.evaluator.fit_fresh")
    report.save(tmp_path / "report.html")
    assert "four times the rows" in str(report)
    for study in (report.forecast, report.bias_variance):
        study.save(tmp_path / "study.html")
        assert study.to_dict()


@pytest.mark.parametrize("most_rows", [500, 5000])
def test_a_report_is_frozen_and_its_pickle_holds_no_table(most_rows, monkeypatch):
    monkeypatch.setattr(sampling, "MOST_ROWS", most_rows)
    X, y = make_regression(3000, 60, noise=9, random_state=0)
    report = goodfit.diagnose(Ridge(1e3), X, y, rivals=False, n_jobs=1)
    with pytest.raises(FrozenInstanceError):
        report.headline = "All is well."
    stored = pickle.dumps(report)
    assert len(stored) < X.nbytes / 4
    assert pickle.loads(stored).best_estimator.score(X, y) > 0.9
