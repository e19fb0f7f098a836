"""Boosters and everyday pipelines predict the same after saving."""

import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection as selection
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import (
    TransformedTargetRegressor,
    make_column_selector,
    make_column_transformer,
)
from sklearn.ensemble import VotingClassifier, VotingRegressor
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler, TargetEncoder

from goodfit import GridSearchCV, InputError, TableEncoder, load_model
from goodfit.tables.store import check_savable, save_model

rng = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "a": rng.normal(size=90),
        "colour": rng.choice(["red", "green", "blue"], 90),
        "review": rng.choice(["a good film", "a dull film"], 90),
    }
)
y = 1 + (X.a + (X.colour == "red") + rng.normal(size=90) > 0)


def booster(library, kind):
    module = pytest.importorskip(library)
    prefix, settings = {
        "lightgbm": ("LGBM", {"verbose": -1, "linear_tree": True}),
        "xgboost": ("XGB", {"enable_categorical": True}),
        "catboost": ("CatBoost", {"verbose": 0, "allow_writing_files": False}),
    }[library]
    return getattr(module, prefix + kind)(n_estimators=5, **settings)


def assert_survives(model, path, X=X):
    check_savable(model)
    save_model(model.fit(X, y), path, X, "y")
    saved = load_model(path)
    np.testing.assert_array_equal(saved.predict(X), model.predict(X))
    if hasattr(model, "predict_proba"):
        np.testing.assert_array_equal(saved.predict_proba(X), model.predict_proba(X))


@pytest.mark.parametrize("library", ["lightgbm", "xgboost", "catboost"])
def test_boosters_alone_and_nested(library, tmp_path):
    path, regressor = tmp_path / "model.skops", booster(library, "Regressor")
    vote = VotingClassifier([("a", booster(library, "Classifier"))], voting="soft")
    logged = TransformedTargetRegressor(regressor, func=np.log, inverse_func=np.exp)
    for model in (vote, VotingRegressor([("a", logged), ("b", Ridge())])):
        assert_survives(make_pipeline(TableEncoder(), model), path)
    if library == "catboost":
        regressor.set_params(cat_features=["colour"])
    assert_survives(regressor, path, X[["a", "colour"]].astype({"colour": "category"}))
    with zipfile.ZipFile(path) as archive:  # Every pickle since protocol 2 starts with this byte.
        assert not any(archive.read(name).startswith(b"\x80") for name in archive.namelist())


@pytest.mark.parametrize("library", ["lightgbm", "xgboost", "catboost"])
def test_a_missing_library_is_named(library, tmp_path, monkeypatch):
    save_model(booster(library, "Regressor").fit(X[["a"]], y), tmp_path / "m", X[["a"]], "y")
    for name in [name for name in sys.modules if name.partition(".")[0] == library]:
        monkeypatch.setitem(sys.modules, name, None)
    with pytest.raises(InputError, match=f"pip install {library}"):
        load_model(tmp_path / "m")


SELECTIONS = {
    "selector": [
        (OneHotEncoder(), make_column_selector(dtype_exclude=np.number)),
        (StandardScaler(), make_column_selector(dtype_include=np.number)),
    ],
    "index": [(TargetEncoder(), X.columns[1:]), (TfidfVectorizer(), "review")],
    "mask": [(StandardScaler(), X.dtypes == "float64")],
}


@pytest.mark.parametrize("name", SELECTIONS)
def test_ways_to_select_columns(name, tmp_path):
    columns = make_column_transformer(*SELECTIONS[name])
    assert_survives(make_pipeline(columns, LogisticRegression()), tmp_path / "model.skops")
    assert columns.transformers[0][2] is SELECTIONS[name][0][1]


logistic = LogisticRegression()
WRAPPERS = [
    GridSearchCV(logistic, {"C": range(1, 3)}, cv=selection.ShuffleSplit(2)),
    GridSearchCV(logistic, {"C": [1]}, scoring="matthews_corrcoef", refit="simplest"),
    GridSearchCV(logistic, {"C": [1]}, scoring=["f1", "roc_auc"], refit="f1"),
    selection.GridSearchCV(logistic, {"C": [1]}, cv=selection.RepeatedKFold(n_repeats=1)),
    selection.TunedThresholdClassifierCV(logistic),
    selection.FixedThresholdClassifier(logistic, threshold=0.3),
    CalibratedClassifierCV(logistic, cv=selection.PredefinedSplit(np.arange(90) % 2)),
    TransformedTargetRegressor(Ridge(), func=np.log1p, inverse_func=np.expm1),
]


@pytest.mark.parametrize("model", WRAPPERS, ids=lambda model: type(model).__name__)
def test_searches_and_wrappers(model, tmp_path):
    assert_survives(model, tmp_path / "model.skops", X[["a"]])


def test_torch_is_not_imported_for_other_models(tmp_path):
    pytest.importorskip("torch")
    code = """if True:
        import sys, pandas as pd
        from sklearn.linear_model import Ridge
        from goodfit.tables.store import load_model, save_model
        X = pd.DataFrame({"a": [1, 2]})
        save_model(Ridge().fit(X, [1, 2]), sys.argv[1], X, "y")
        load_model(sys.argv[1]).predict(X)
        assert not [name for name in sys.modules if "torch" in name.split(".")]
    """
    subprocess.run([sys.executable, "-c", code, tmp_path / "model.skops"], check=True)
