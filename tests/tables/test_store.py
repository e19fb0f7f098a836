import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn import (
    calibration,
    compose,
    ensemble,
    feature_selection,
    linear_model,
    neighbors,
    neural_network,
    preprocessing,
    svm,
    tree,
)
from sklearn.base import is_classifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

from goodfit import InputError, PolynomialRegression, load_model
from goodfit.core.encoding import TableEncoder
from goodfit.tables.store import check_savable, save_model

ridge = linear_model.Ridge()
MODELS = [
    make_pipeline(feature_selection.VarianceThreshold(1e3), PolynomialRegression(degree=2)),
    make_pipeline(SimpleImputer(), preprocessing.SplineTransformer(), ridge),
    make_pipeline(feature_selection.SelectKBest(feature_selection.f_regression, k=2), ridge),
    compose.TransformedTargetRegressor(ridge, func=np.log1p, inverse_func=np.expm1),
    ensemble.HistGradientBoostingClassifier(max_iter=3, min_samples_leaf=2),
    ensemble.GradientBoostingRegressor(n_estimators=3),
    ensemble.RandomForestClassifier(3),
    ensemble.BaggingRegressor(n_estimators=2),
    ensemble.VotingRegressor([("a", ridge), ("b", tree.DecisionTreeRegressor())]),
    neighbors.KNeighborsRegressor(algorithm="kd_tree"),
    neural_network.MLPClassifier(3, max_iter=3),
    calibration.CalibratedClassifierCV(svm.SVC(), cv=2),
]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
def test_a_saved_model_predicts_the_same(model, shop, tmp_path):
    target = "member" if is_classifier(model) else "price"
    X = shop.drop(columns=target)
    fitted = make_pipeline(TableEncoder(), model).fit(X, shop[target])
    save_model(fitted, tmp_path / "model.skops", shop, target)
    saved = load_model(tmp_path / "model.skops")
    shuffled = shop[shop.columns[::-1]].rename(columns=str.upper)
    np.testing.assert_array_equal(saved.predict(shuffled), fitted.predict(X))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_format_version_1_still_opens():
    """The file holds TableEncoder and LinearRegression, fitted to exactly this rule."""
    saved = load_model(Path(__file__).with_name("version_1.skops"))
    days = pd.to_datetime(["2024-01-03", "2024-03-01"])
    new = pd.DataFrame({"size": [1.5, 4], "colour": ["red", "blue"], "day": days})
    expected = 2 * new["size"] + 10 * (new.colour == "red") + 0.5 * days.day_of_year
    np.testing.assert_allclose(saved.predict(new), expected)
    assert saved.columns == {"size": "number", "colour": "text", "day": "date"}
    assert saved.target == "price"


@pytest.mark.parametrize(("name", "slack"), [("polynomial", 1e-9), ("splines", 1e-9), ("net", 0.1)])
def test_our_own_estimators_of_format_version_1_still_open(name, slack):
    """Each was fitted to 1 + x². The files name classes by module, so those must not move."""
    if name == "net":
        pytest.importorskip("torch")
    saved = load_model(Path(__file__).with_name(f"version_1_{name}.skops"))
    np.testing.assert_allclose(saved.predict(pd.DataFrame({"x": [1.0, 2.0]})), [2, 5], atol=slack)


def test_a_newer_format_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "model.skops", "w") as archive:
        archive.writestr("goodfit.json", json.dumps({"format_version": 3}))
    with pytest.raises(InputError, match=r"format version 3.*Upgrade"):
        load_model(tmp_path / "model.skops")


def test_an_unknown_type_is_neither_saved_nor_loaded(shop, write):
    model = make_pipeline(preprocessing.FunctionTransformer(json.dumps), ridge)
    path = write("earlier", "model.skops")
    with pytest.raises(InputError, match=r"json\.dumps"):
        check_savable(model)
    with pytest.raises(InputError, match=r"json\.dumps"):
        save_model(model, path, shop, "price")
    assert [file.read_text() for file in path.parent.iterdir()] == ["earlier"]
    skops.io.dump(model, path)
    with pytest.raises(InputError, match=r"json\.dumps, which goodfit does not trust"):
        load_model(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (pickle.dumps(ridge), "a pickle is never opened"),
        (skops.io.dumps(ridge)[:-30], "damaged"),
        (skops.io.dumps([1]), "holds a list"),
    ],
    ids=["pickle", "cut off", "no estimator"],
)
def test_other_files_are_refused(content, message, write):
    with pytest.raises(InputError, match=message):
        load_model(write(content, "model.skops"))
