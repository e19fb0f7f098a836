"""On awkward random tables, the drop-ins give scikit-learn's numbers and still use their paths."""

import warnings
from dataclasses import dataclass
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.linalg import LinAlgWarning
from sklearn import ensemble, linear_model, model_selection, neighbors, svm, tree
from sklearn.base import is_classifier
from sklearn.compose import make_column_transformer
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler, TargetEncoder

from goodfit import GridSearchCV, PolynomialRegression
from goodfit.engine.sweep import Sweep

SEEDS = range(4)


@dataclass
class Kind:
    steps: list
    grid: dict
    tolerance: float = 1e-8
    columns: tuple = (1, 3, 8)
    takes: str = "weights sparse targets scales"  # the quirks that it accepts


def logistic(**params):
    return linear_model.LogisticRegression(**{"tol": 1e-11, "max_iter": 20_000} | params)


ALPHAS = {"model__alpha": [1e-4, 0.01, 0.1, 1, 30, 1e4]}
TIGHT = {"tol": 1e-13, "max_iter": 100_000}
WIDE = (1, 4, 12, 70)
KINDS = {
    "ridge": Kind([linear_model.Ridge(tol=1e-14)], ALPHAS, columns=WIDE),
    "ridge classifier": Kind(
        [linear_model.RidgeClassifier()], ALPHAS, columns=WIDE, takes="weights scales"
    ),
    "least squares": Kind(
        [linear_model.LinearRegression()],
        {"model__fit_intercept": [True, False]},
        columns=WIDE,
        takes="weights targets scales",
    ),
    "degree": Kind(
        [PolynomialFeatures(), linear_model.LinearRegression()],
        {"step0__degree": [1, 2, 4], "model__fit_intercept": [True, False]},
        columns=(1, 2),
        takes="weights targets scales",
    ),
    "degree and alpha": Kind(
        [PolynomialFeatures(), StandardScaler(), linear_model.Ridge()],
        {"step0__degree": [1, 3], "model__alpha": [1e-3, 10]},
        columns=(1, 3),
        takes="weights targets scales",
    ),
    "polynomial regression": Kind(
        [PolynomialRegression()],
        {"model__degree": [0, 2, 3], "model__alpha": [0, 0.5]},
        columns=(1, 2, 5),
        takes="weights targets scales",
    ),
    "lasso": Kind([linear_model.Lasso(**TIGHT)], {"model__alpha": [0.01, 0.2, 9]}, 1e-5, WIDE),
    "elastic net": Kind(
        [linear_model.ElasticNet(**TIGHT)], {"model__alpha": [0.01, 0.2, 9]}, 1e-5, WIDE
    ),
    "logistic": Kind(
        [logistic(solver="newton-cholesky", max_iter=100)], {"model__C": [0.01, 1, 100]}, 1e-5, WIDE
    ),
    "L1 logistic": Kind(
        [logistic(l1_ratio=0.8, solver="saga", tol=1e-9, random_state=0)],
        {"model__C": [0.2, 1]},
        1e-5,
        takes="weights",
    ),
    "neighbours": Kind(
        [neighbors.KNeighborsRegressor()],
        {"model__n_neighbors": [1, 4, 15], "model__weights": ["uniform", "distance"]},
        columns=(1, 3, 20),
        takes="sparse targets scales",
    ),
    "neighbour votes": Kind(
        [neighbors.KNeighborsClassifier()],
        {"model__n_neighbors": [1, 4, 15], "model__p": [1, 2]},
        columns=(1, 3, 20),
        takes="sparse scales",
    ),
    "pruning": Kind(
        [tree.DecisionTreeClassifier(random_state=0)], {"model__ccp_alpha": [0, 0.003, 0.02, 1]}
    ),
    "pruned values": Kind(
        [tree.DecisionTreeRegressor(random_state=0)], {"model__ccp_alpha": [0, 1e-3, 0.05, 9]}
    ),
    "leaves": Kind(
        [tree.DecisionTreeRegressor(random_state=0)], {"model__max_leaf_nodes": [2, 7, 99]}
    ),
    "forest": Kind(
        [ensemble.RandomForestClassifier(random_state=0)], {"model__n_estimators": [1, 4]}
    ),
    "bagging": Kind([ensemble.BaggingClassifier(random_state=0)], {"model__n_estimators": [1, 4]}),
    "boosting": Kind(
        [ensemble.GradientBoostingClassifier(random_state=0)], {"model__n_estimators": [1, 3]}
    ),
    "medians": Kind(
        [ensemble.AdaBoostRegressor(random_state=0)],
        {"model__n_estimators": [1, 2, 5]},
        takes="weights sparse scales",
    ),
    "kernel": Kind([svm.SVC(tol=1e-10)], {"model__C": [0.7, 20]}, 1e-5, takes="weights sparse"),
}


def inputs(rng, kind, rows):
    """Returns the columns, and a signal that does not depend on their units."""
    X = rng.normal(size=(rows, rng.choice(kind.columns)))
    X += rng.choice([0, 2]) * X[:, :1]
    if rng.random() < 0.3:
        X = X.round()
    signal = X[:, :3] @ rng.normal(size=(min(X.shape[1], 3), 2))
    if "scales" in kind.takes and rng.random() < 0.3:
        X *= 10 ** rng.uniform(-4, 4, X.shape[1])
    if "scales" in kind.takes and rng.random() < 0.2:
        X += 1e3 * X.std(axis=0)
    if rng.random() < 0.2 and X.shape[1] > 1:
        X[:, -1] = 0.1
    return X, signal


def problem(name, seed):
    kind, rng = KINDS[name], np.random.default_rng([seed, *name.encode()])
    steps = [(f"step{place}", step) for place, step in enumerate(kind.steps[:-1])]
    steps.append(("model", kind.steps[-1]))
    rows = rng.choice([40, 61, 150])
    X, signal = inputs(rng, kind, rows)
    y = signal + rng.choice([1e-7, 0.3, 2]) * rng.normal(size=signal.shape)
    if is_classifier(kind.steps[-1]):
        y = y[:, 0].argsort().argsort() * rng.choice([2, 2, 3]) // rows
        scoring = ["accuracy", "f1_macro", "balanced_accuracy"]
        scoring += ["neg_brier_score"] if hasattr(kind.steps[-1], "predict_proba") else []
    else:
        y = (y if "targets" in kind.takes and rng.random() < 0.3 else y[:, 0]) + rng.choice(
            [0, 1e3]
        )
        scoring = ["r2", "neg_root_mean_squared_error", "neg_mean_absolute_error"]
    tolerance, front = kind.tolerance, rng.choice(["none", "none", "scaler", "frame", "other"])
    if front == "scaler":
        steps.insert(0, ("front", StandardScaler()))
    elif front == "frame" and y.ndim == 1:
        X = pd.DataFrame(X, rng.permutation(rows)).add_prefix("x")
        X["town"] = rng.choice(["a", "b", "c"], rows)
        encoder = TargetEncoder(target_type="continuous", cv=model_selection.KFold(3))
        steps.insert(
            0, ("front", make_column_transformer((encoder, ["town"]), remainder="passthrough"))
        )
    elif front == "other" and "sparse" in kind.takes and rng.random() < 0.6:
        X = sparse.csr_matrix(X * (rng.random(X.shape) < 0.6))
    elif front == "other" and "linear_model" not in type(kind.steps[-1]).__module__:
        X = X.astype(np.float32)  # linear models would then work in single precision
    params = {}
    if "weights" in kind.takes and rng.random() < 0.4:
        params["model__sample_weight"] = rng.choice([rng.choice([0, 0.5]), 1, 1, 3.3], rows)
    cv = [
        model_selection.KFold(3, shuffle=True, random_state=seed),
        model_selection.ShuffleSplit(2, test_size=0.3, random_state=seed),
        model_selection.TimeSeriesSplit(2, test_size=8),
        [(rng.integers(rows, size=rows), np.arange(rows))],
        list(model_selection.LeaveOneOut().split(y))[:11],
    ][rng.choice(5, p=[0.45, 0.15, 0.15, 0.1, 0.15])]
    if isinstance(cv, list):
        scoring = scoring[:1] if is_classifier(kind.steps[-1]) else scoring[1:]
    options = {"cv": cv, "scoring": str(rng.choice(scoring))}
    return Pipeline(steps), X, y, params, options, tolerance


def compare(name, seed):
    """Returns the share of the fits that a path served."""
    model, X, y, params, options, tolerance = problem(name, seed)
    options |= {"refit": False, "return_train_score": True}
    with mock.patch.object(Sweep, "add", autospec=True, side_effect=Sweep.add) as add:
        ours = GridSearchCV(model, KINDS[name].grid, **options).fit(X, y, **params).cv_results_
    theirs = model_selection.GridSearchCV(model, KINDS[name].grid, **options)
    with warnings.catch_warnings(record=True, action="always") as heard:
        theirs.fit(X, y, **params)
    stuck = any(issubclass(each.category, ConvergenceWarning | LinAlgWarning) for each in heard)
    if tolerance < 1e-5 or not stuck:  # an iterative solver is a reference only once it converges
        for key in (key for key in ours if key.startswith("split")):
            np.testing.assert_allclose(ours[key], theirs.cv_results_[key], tolerance, tolerance)
    return 1 - add.call_args.args[0].refitted.mean()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", KINDS)
def test_agrees_with_scikit_learn(name):
    assert np.mean([compare(name, seed) for seed in SEEDS]) > 0.4
