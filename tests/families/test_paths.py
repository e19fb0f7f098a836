"""The conformance kit: every registered path is held to the same promises."""

from dataclasses import dataclass, replace
from importlib import import_module
from importlib.util import find_spec
from unittest import mock

import numpy as np
import pytest
from sklearn import ensemble, linear_model, neighbors, neural_network, svm, tree
from sklearn.model_selection import ParameterGrid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from goodfit.core.pipelines import fit_fresh
from goodfit.core.splits import draw_splits
from goodfit.core.validate import study_data
from goodfit.engine.plan import Rules, plan
from goodfit.engine.run import run
from goodfit.engine.task import TRIAL_ROWS
from goodfit.engine.workers import Workers
from goodfit.families import base
from goodfit.families.polynomial_regression import PolynomialRegression
from goodfit.families.registry import all_paths


@dataclass
class Case:
    path: str
    model: object
    grid: dict
    shape: tuple = (90, 4)
    classes: int = 0
    weighted: bool = False
    tolerance: float = 1e-8
    exact: bool = True
    fits: int = 0  # how often the path may fit the estimator in one split


def scaled(model):
    return make_pipeline(StandardScaler(), model)


def optional(name, **params):
    """A model from a library that may be absent, in which case its cases skip."""
    package, kind = name.split(".")
    return getattr(import_module(package), kind)(**params) if find_spec(package) else None


def logistic(**params):
    return linear_model.LogisticRegression(tol=1e-11, max_iter=100_000, **params)


ALPHAS = [1e-3, 0.01, 0.1, 0.3, 1, 10, 100]
STRENGTHS = [0.01, 0.3, 2, 30]
LASSO = {"tol": 1e-12, "max_iter": 100_000}
ROUNDS = [1, 4, 9]
CATBOOST = {"learning_rate": 0.2, "depth": 1, "border_count": 8, "thread_count": 1}
CASES = [
    Case("RidgePath", linear_model.Ridge(), {"alpha": ALPHAS}),
    Case("RidgePath", linear_model.Ridge(fit_intercept=False), {"alpha": ALPHAS}, weighted=True),
    Case("RidgePath", scaled(linear_model.Ridge()), {"ridge__alpha": ALPHAS}, weighted=True),
    Case("RidgePath", linear_model.Ridge(), {"alpha": ALPHAS}, (40, 70), weighted=True),
    Case("RidgePath", scaled(linear_model.Ridge()), {"ridge__alpha": ALPHAS}, (40, 70)),
    Case("RidgePath", linear_model.RidgeClassifier(), {"alpha": ALPHAS}, classes=3),
    Case(
        "DegreePath",
        make_pipeline(PolynomialFeatures(), linear_model.LinearRegression()),
        {"polynomialfeatures__degree": [1, 2, 3]},
        (90, 2),
        weighted=True,
    ),
    Case(
        "DegreeAlphaPath",
        make_pipeline(PolynomialFeatures(), StandardScaler(), linear_model.Ridge()),
        {"polynomialfeatures__degree": [1, 3], "ridge__alpha": ALPHAS},
        (90, 2),
    ),
    Case("LeastSquaresPath", linear_model.LinearRegression(), {}, weighted=True),
    Case(
        "PolynomialPath",
        PolynomialRegression(),
        {"degree": [0, 1, 4], "alpha": [0, 0.1, 30]},
        (90, 2),
        weighted=True,
    ),
    Case("PolynomialPath", PolynomialRegression(), {"degree": [1, 4], "alpha": [0, 1]}, (40, 4)),
    Case("LassoPath", linear_model.Lasso(**LASSO), {"alpha": ALPHAS}, tolerance=1e-5),
    Case("LassoPath", linear_model.Lasso(**LASSO), {"alpha": ALPHAS[1:]}, (40, 70), tolerance=1e-5),
    Case(
        "LassoPath",
        scaled(linear_model.ElasticNet(**LASSO)),
        {"elasticnet__alpha": ALPHAS},
        weighted=True,
        tolerance=1e-5,
    ),
    Case("LogisticPath", logistic(), {"C": STRENGTHS}, classes=2, weighted=True, tolerance=1e-5),
    Case("LogisticPath", logistic(), {"C": STRENGTHS}, (40, 70), classes=3, tolerance=1e-5),
    Case(
        "LogisticPath",
        logistic(l1_ratio=1, solver="liblinear", class_weight="balanced", random_state=0),
        {"C": STRENGTHS},
        classes=2,
        tolerance=1e-5,
        fits=1,
    ),
    Case(
        "LogisticPath",
        logistic(l1_ratio=1, solver="saga", random_state=0),
        {"C": STRENGTHS[1:3]},
        classes=3,
        tolerance=1e-5,
        fits=1,
    ),
    Case("NeighboursPath", neighbors.KNeighborsRegressor(), {"n_neighbors": [1, 2, 7, 30]}),
    Case(
        "NeighboursPath",
        neighbors.KNeighborsClassifier(weights="distance"),
        {"n_neighbors": [1, 2, 7, 30]},
        (90, 6),
        classes=3,
    ),
    # Shallow trees on continuous data meet no ties, so a cut tree equals a refit.
    Case(
        "DepthPath",
        tree.DecisionTreeRegressor(min_samples_leaf=8, random_state=0),
        {"max_depth": [1, 2, 3, None]},
        exact=False,
        fits=1,
    ),
    Case(
        "PruningPath",
        tree.DecisionTreeRegressor(random_state=0),
        {"ccp_alpha": [0, *ALPHAS]},
        weighted=True,
        fits=1,
    ),
    Case(
        "LeavesPath",
        tree.DecisionTreeClassifier(random_state=0),
        {"max_leaf_nodes": [2, 5, 9, 200]},
        classes=3,
        fits=1,
    ),
    Case(
        "SizePath",
        ensemble.ExtraTreesClassifier(random_state=0),
        {"n_estimators": ROUNDS},
        classes=3,
        fits=1,
    ),
    Case(
        "SizeDepthPath",
        ensemble.RandomForestRegressor(min_samples_leaf=8, random_state=0),
        {"n_estimators": [2, 5], "max_depth": [1, 2, None]},
        exact=False,
        fits=1,
    ),
    Case(
        "StagedPath",
        ensemble.GradientBoostingRegressor(subsample=0.7, random_state=0),
        {"n_estimators": ROUNDS},
        fits=1,
    ),
    Case(
        "StagedPath",
        ensemble.AdaBoostClassifier(random_state=0),
        {"n_estimators": ROUNDS},
        classes=3,
        fits=1,
    ),
    Case(
        "HistogramPath",
        ensemble.HistGradientBoostingClassifier(min_samples_leaf=5),
        {"max_iter": ROUNDS},
        classes=2,
        fits=1,
    ),
    Case(
        "MedianPath", ensemble.AdaBoostRegressor(random_state=0), {"n_estimators": ROUNDS}, fits=1
    ),
    Case(
        "BaggingPath",
        ensemble.BaggingRegressor(max_features=3, random_state=0),
        {"n_estimators": ROUNDS},
        fits=1,
    ),
    Case(
        "BaggingPath",
        ensemble.BaggingClassifier(linear_model.RidgeClassifier(), random_state=0),
        {"n_estimators": [1, 3]},
        classes=3,
        fits=1,
    ),
    Case("KernelPath", svm.SVR(tol=1e-9), {"C": STRENGTHS}, weighted=True, tolerance=1e-5, fits=4),
    Case("KernelPath", svm.SVC(tol=1e-9), {"C": STRENGTHS}, classes=3, tolerance=1e-5, fits=4),
    Case(
        "PerceptronPath",
        neural_network.MLPRegressor(hidden_layer_sizes=5, batch_size=20, tol=0.1, random_state=0),
        {"max_iter": [*ROUNDS, 500]},
        weighted=True,
        exact=False,
        fits=1,
    ),
    Case(
        "PerceptronPath",
        neural_network.MLPClassifier(5, early_stopping=True, n_iter_no_change=3, random_state=0),
        {"max_iter": ROUNDS},
        classes=2,
        exact=False,
        fits=1,
    ),
    Case(
        "DescentPath",
        linear_model.SGDClassifier(random_state=0),
        {"max_iter": [1, 3, 500, 1000]},
        classes=3,
        exact=False,
        fits=3,
    ),
    Case(
        "LightGBMPath",
        optional("lightgbm.LGBMClassifier", min_child_samples=5, colsample_bytree=0.7, n_jobs=1),
        {"n_estimators": ROUNDS},
        classes=3,
        weighted=True,
        fits=1,
    ),
    Case(
        "XGBoostPath",
        optional("xgboost.XGBRegressor", subsample=0.7, random_state=0, n_jobs=1),
        {"n_estimators": ROUNDS},
        fits=1,
    ),
    Case(
        "CatBoostPath",
        optional("catboost.CatBoostClassifier", **CATBOOST),
        {"iterations": [1, 9, 200]},
        classes=2,
        fits=2,
    ),
    Case(
        "CatBoostPath",
        optional("catboost.CatBoostRegressor", **CATBOOST),
        {"n_estimators": ROUNDS},
        fits=1,
    ),
]
every_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.path)


class Keep:
    def held_out(self, block, rows):
        for method, output in (("predict_proba", "proba"), ("decision_function", "decision")):
            if block.offers(method):
                return {"said": getattr(block, output)()}
        return {"said": block.predict()}

    def training_rows(self, job, split):
        return None


def table(case):
    if case.model is None:
        pytest.skip("the library is not installed")
    rng = np.random.default_rng(0)
    X = rng.normal(size=case.shape) + 0.5
    y = X[:, 0] - X[:, 1] ** 2 + rng.normal(size=len(X))
    if case.classes:
        y = np.array(["low", "mid", "top"])[y.argsort().argsort() * case.classes // len(y)]
    weights = rng.uniform(0.2, 3, len(y)) if case.weighted else None
    data, _ = study_data(case.model, X, y, weights=weights)
    return data, draw_splits(data, 3, seed=0)


def predictions(case, data, splits, settings=None, n_jobs=1):
    rules = Rules(exact=case.exact, one_thread=True)
    jobs = plan(case.model, settings or list(ParameterGrid(case.grid)), rules)
    assert [job.path and job.path.__name__ for job in jobs] == [case.path]
    with Workers(data, n_jobs, eager=True) as workers:
        sweep = run(jobs, splits, Keep(), workers, rules)
    assert not sweep.refitted.any(), sweep.reasons
    return [found["said"] for found in sweep.outputs]


def test_every_path_has_a_case():
    own = {path.__name__ for path in all_paths() if path.__module__.startswith("goodfit.families")}
    assert own == {case.path for case in CASES}


@every_case
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_agrees_with_refitting(case):
    data, splits = table(case)
    for (train, test), said in zip(splits, predictions(case, data, splits), strict=True):
        for setting, block in zip(ParameterGrid(case.grid), said, strict=True):
            model = fit_fresh(case.model, data.rows(train), setting)
            method = next(
                getattr(model, name)
                for name in ("predict_proba", "decision_function", "predict")
                if hasattr(model, name)
            )
            np.testing.assert_allclose(block, method(data.X[test]), atol=case.tolerance, rtol=0)


@every_case
def test_held_out_labels_change_nothing(case):
    data, splits = table(case)
    order = np.arange(len(data))
    order[splits[0].test] = np.roll(splits[0].test, 1)
    scrambled = replace(data, y=data.y[order], target=data.target[order])
    before, after = (predictions(case, each, splits)[0] for each in (data, scrambled))
    np.testing.assert_array_equal(before, after)


@every_case
def test_block_size_order_and_workers_change_nothing(case, monkeypatch):
    data, splits = table(case)
    plain = predictions(case, data, splits)
    for theirs, ours in zip(predictions(case, data, splits, n_jobs=2), plain, strict=True):
        np.testing.assert_array_equal(theirs, ours)
    monkeypatch.setattr(base, "BLOCK_VALUES", 100)
    backwards = predictions(case, data, splits, list(ParameterGrid(case.grid))[::-1])
    for theirs, ours in zip(backwards, plain, strict=True):
        np.testing.assert_allclose(theirs[::-1], ours, atol=case.tolerance, rtol=0)


@every_case
def test_fits_as_often_as_it_claims(case):
    data, splits = table(case)
    kind = type(case.model[-1] if hasattr(case.model, "steps") else case.model)
    with mock.patch.object(kind, "fit", autospec=True, side_effect=kind.fit) as fit:
        predictions(case, data, splits)
    whole = [call for call in fit.call_args_list if len(call.args[1]) > 2 * TRIAL_ROWS]
    confirming = case.path == "LassoPath" and data.X.shape[1] > len(data)
    assert len(whole) == case.fits * len(splits) + confirming
