"""Boosters as people write them."""

import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection
from sklearn.datasets import make_regression
from sklearn.ensemble import VotingRegressor
from sklearn.impute import SimpleImputer
from sklearn.metrics import brier_score_loss
from sklearn.pipeline import make_pipeline

import goodfit
from goodfit.core import boosters
from goodfit.core.pipelines import configured, fit_fresh, repeatable
from goodfit.core.validate import study_data
from goodfit.families.registry import axes_of

lightgbm, xgboost, catboost = map(pytest.importorskip, ["lightgbm", "xgboost", "catboost"])

X, y = make_regression(150, 3, noise=60, random_state=0)
SMALL = {"depth": 2, "border_count": 8}
REGRESSORS = {
    "lightgbm": lambda **params: lightgbm.LGBMRegressor(**params),
    "xgboost": lambda **params: xgboost.XGBRegressor(**params),
    "catboost": lambda **params: catboost.CatBoostRegressor(border_count=8, **params),
}


def diagnose(model, X=X, y=y, **options):
    return goodfit.diagnose(model, X, y, **{"cv": 3, "n_jobs": 1, "rivals": False} | options)


def predictions(model, **setting):
    return fit_fresh(model, study_data(model, X, y)[0].rows(), setting).predict(X)


def run(code, model=None):
    names = {"model": model}
    exec(code, names)
    return names["model"]


@pytest.mark.parametrize(
    ("library", "parameter", "values"),
    [
        ("lightgbm", "rounds", (2, 5)),
        ("lightgbm", "learning_rate", (0.3, 0.5)),
        ("lightgbm", "leaves", (2, 3)),
        ("lightgbm", "leaf_size", (7, 50)),
        ("xgboost", "learning_rate", (0.1, 0.5)),
        ("catboost", "rounds", (2, 5)),
        ("catboost", "learning_rate", (0.3, 0.5)),
        ("catboost", "depth", (1, 2)),
    ],
)
def test_the_spelling_in_force_is_the_one_that_the_library_obeys(library, parameter, values):
    base = {} if parameter == "rounds" else {"n_estimators": 3}
    usual = boosters.name_in_force(library, parameter, {})
    wanted = predictions(REGRESSORS[library](**base, **{usual: values[1]}))
    for spelling in boosters.spellings(library, parameter):
        model = REGRESSORS[library](**base, **{spelling: values[0]})
        name = boosters.name_in_force(library, parameter, model.get_params())
        assert name in axes_of(model)
        np.testing.assert_array_equal(predictions(model, **{name: values[1]}), wanted)


def test_lightgbms_spellings_are_all_there():
    for parameter in boosters._SPELLINGS["lightgbm"]:
        ours = set(boosters.spellings("lightgbm", parameter))
        assert ours == lightgbm.basic._ConfigAliases.get_by_alias(next(iter(ours)))


@pytest.mark.parametrize("library", ["xgboost", "catboost"])
def test_what_none_stands_for_is_the_librarys_default(library):
    model = REGRESSORS[library]()
    defaults = {name: axis.default for name, axis in axes_of(model).items()}
    known = {name: value for name, value in defaults.items() if np.isfinite(value)}
    assert len(known) >= 2
    np.testing.assert_array_equal(predictions(model, **known), predictions(model))


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (lightgbm.LGBMRegressor(num_trees=1), "num_trees"),
        (catboost.CatBoostRegressor(num_boost_round=1, eta=0.2, **SMALL), "num_boost_round"),
    ],
)
def test_rounds_under_an_alias_follow_the_path(model, name):
    result = goodfit.sweep(model, X, y, cv=2, n_jobs=1)
    assert result.best[name] > 3
    assert result.reason == ""


def test_xgboost_at_its_defaults():
    report = diagnose(xgboost.XGBRegressor())
    assert report.verdict == "overfit"
    assert 100 in report.curve.values


@pytest.mark.parametrize(
    "model",
    [
        lightgbm.LGBMRegressor(n_estimators=5000, early_stopping_rounds=5),
        xgboost.XGBRegressor(n_estimators=5000, max_depth=2, early_stopping_rounds=5),
        xgboost.XGBRegressor(max_depth=2, callbacks=[xgboost.callback.EarlyStopping(rounds=5)]),
        catboost.CatBoostRegressor(iterations=150, early_stopping_rounds=5, eta=0.5, **SMALL),
        make_pipeline(SimpleImputer(), xgboost.XGBRegressor(max_depth=2, early_stopping_rounds=5)),
    ],
)
def test_a_booster_that_stops_early_and_all_its_code_can_be_fitted(model, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    weights = np.resize([1.0, 2.0], len(y))
    report = diagnose(model, sample_weight=weights)
    assert report.error.value < 0.8 * y.var()
    for remedy in report.remedies[:3]:
        run(remedy.code, configured(model, {})).fit(X, y)
    rebuilt = run(report.to_dict()["best_estimator"])
    np.testing.assert_allclose(
        fit_fresh(
            rebuilt, study_data(model, X, y, weights=weights)[0].rows(), repeatable(rebuilt, 0)
        ).predict(X),
        report.best_estimator.predict(X),
    )


@pytest.mark.parametrize("by", ["groups", "time"])
def test_the_rows_to_stop_on_come_from_the_training_fold(by, monkeypatch):
    unit, seen, fit = np.arange(150) // 5, [], xgboost.XGBRegressor.fit

    def spy(model, X, y, **arguments):
        if "eval_set" in arguments:
            seen.append((set(X[:, 0]), set(arguments["eval_set"][0][0][:, 0])))
        return fit(model, X, y, **arguments)

    monkeypatch.setattr(xgboost.XGBRegressor, "fit", spy)
    model = xgboost.XGBRegressor(n_estimators=9, early_stopping_rounds=2)
    data = study_data(model, np.c_[unit, X], y, **{by: unit})[0]
    fit_fresh(model, data.rows(np.arange(100)))
    ((train, stop),) = seen
    assert train | stop == set(range(20))
    assert not train & stop
    assert by == "groups" or max(train) < min(stop)


def test_catboost_with_lists_among_its_parameters(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "town": np.resize(list("xyz"), 150)})
    model = catboost.CatBoostClassifier(
        iterations=3, eta=0.1, cat_features=["town"], ignored_features=["b"], **SMALL
    ).fit(frame, y > 0)
    report = diagnose(model, frame, y > 0, rivals=True)
    for remedy in report.remedies:
        pasted = run(remedy.code, model).fit(frame, y > 0)
        said = pasted.predict_proba(frame)
        np.testing.assert_array_equal(said, pasted.predict_proba(frame.assign(b=0.0)))


@pytest.mark.parametrize("labels", [["2", "10"], ["10", "9", "11"]])
def test_catboosts_own_order_of_the_classes(labels):
    target = np.array(labels)[y.argsort().argsort() * len(labels) // len(y)]
    model = catboost.CatBoostClassifier(iterations=20, eta=0.3, verbose=0, **SMALL)
    model.set_params(allow_writing_files=False)
    halves = [(np.arange(100), np.arange(100, 150))]
    fitted = configured(model, {}).fit(X[:100], target[:100])
    proba = fitted.predict_proba(X[100:])[:, np.argsort(fitted.classes_)]
    truth = brier_score_loss(target[100:], proba, labels=sorted(labels), pos_label=max(labels))
    for grid in ({"iterations": [20]}, {"iterations": [5, 20]}):
        found = goodfit.sweep(model, X, target, grid, cv=halves, n_jobs=1).to_frame()
        assert found["error"].iloc[-1] == pytest.approx(truth)


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (
            lightgbm.LGBMRegressor(subsample=0.5, subsample_freq=1, min_split_gain=4e4, verbose=-1),
            "n_estimators",
        ),
        (
            catboost.CatBoostRegressor(eta=0.3, diffusion_temperature=10, verbose=0, **SMALL),
            "iterations",
        ),
    ],
)
def test_rounds_that_are_no_prefix_of_the_trees(model, name, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    ours, theirs = (
        each.validation_curve(model, X, y, param_name=name, param_range=[10, 30, 60], cv=2)
        for each in (goodfit, model_selection)
    )
    np.testing.assert_allclose(ours, theirs)


def test_nested_boosters_are_quiet_and_keep_to_one_thread(capfd, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    members = [
        ("a", lightgbm.LGBMRegressor(n_estimators=2, n_jobs=-1)),
        ("b", make_pipeline(catboost.CatBoostRegressor(iterations=2, **SMALL))),
    ]
    model = VotingRegressor(members)
    assert repeatable(model, 0).items() >= {"a__n_jobs": 1}.items()
    fitted = diagnose(model).best_estimator
    assert capfd.readouterr() == ("", "")
    assert not list(tmp_path.iterdir())
    assert repeatable(model, 0)["b__catboostregressor__thread_count"] == 1
    assert len(fitted.predict(X)) == len(X)
