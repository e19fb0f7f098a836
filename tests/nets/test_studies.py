"""The networks through each of goodfit's studies and commands."""

import json

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from sklearn import model_selection
from typer.testing import CliRunner

import goodfit
from goodfit.cli.app import app
from goodfit.nets import NetClassifier, NetRegressor
from goodfit.tables.store import save_model

SMALL = {"hidden": 16, "epochs": 30, "learning_rate": 0.02, "random_state": 0}


def test_a_wide_network_on_few_noisy_rows_is_overfit_and_then_cured(noisy):
    (X, y), (fresh_X, fresh_y) = noisy(200), noisy(5000, seed=1)
    net = NetRegressor(256, learning_rate=0.01, epochs=60, random_state=0)
    report = goodfit.diagnose(net, X, y, cv=4, rivals=False, n_jobs=1)
    assert report.verdict == "overfit"
    tried = " ".join(remedy.description for remedy in report.remedies)
    for cure in ("epochs", "hidden", "l1", "l2", "dropout", "learning_rate", "early stopping"):
        assert cure in tried
    before, after = (
        np.mean((model.predict(fresh_X) - fresh_y) ** 2)
        for model in (net.fit(X, y), report.best_estimator)
    )
    assert after < 0.8 * before


def test_a_sweep_finds_that_more_epochs_help(noisy):
    net = NetClassifier(16, epochs=2, random_state=0)
    tuning = goodfit.sweep(net, *noisy(300, classes=2), cv=3, n_jobs=1)
    assert tuning.used_path
    assert tuning.best["epochs"] > 20


def test_the_grid_search_gives_scikit_learns_scores(noisy):
    grid = {"epochs": [3, 30], "dropout": [0, 0.3], "hidden": [4, (20, 8)]}
    ours, theirs = (
        kind(NetClassifier(**SMALL), grid, cv=2, scoring="neg_log_loss").fit(*noisy(91, classes=3))
        for kind in (goodfit.GridSearchCV, model_selection.GridSearchCV)
    )
    scores = [each.cv_results_["mean_test_score"] for each in (ours, theirs)]
    np.testing.assert_allclose(*scores, atol=1e-5)


def test_more_rows_are_forecast_to_help(noisy):
    ahead = goodfit.forecast(NetRegressor(**SMALL), *noisy(150), rows=600, cv=3, n_jobs=1)
    assert 0.4 < ahead.ratio.value < 0.97


def test_check_saves_a_network_that_predicts(noisy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, _ = noisy(100)
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "y": np.where(X[:, 0] > 0, "up", "down")})
    frame.to_csv("rows.csv", index=False)
    check = "check rows.csv --target y --model net --set epochs=3 --json --save net.skops"
    with parallel_config(backend="sequential"):
        ran = CliRunner().invoke(app, check)
    assert ran.exit_code == 0, ran.exception
    assert json.loads(ran.stdout)["verdict"] == "underfit"
    assert CliRunner().invoke(app, "predict net.skops rows.csv --out said.csv").exit_code == 0
    assert pd.read_csv("said.csv").eq(frame["y"], axis=0).mean().max() > 0.9


@pytest.mark.parametrize(("kind", "classes"), [(NetRegressor, 0), (NetClassifier, 3)])
def test_a_saved_network_predicts_the_same(noisy, tmp_path, kind, classes):
    X, y = noisy(60, classes=classes)
    frame = pd.DataFrame(X).add_prefix("x")
    net = kind(**SMALL, early_stopping=True).fit(frame, y)
    save_model(net, tmp_path / "net.skops", frame, "y")
    loaded = goodfit.load_model(tmp_path / "net.skops")
    np.testing.assert_array_equal(loaded.predict(frame), net.predict(frame))
    assert loaded.estimator.history_ == net.history_
