"""At their default settings solvers stop short of the optimum, and the paths stop with them."""

from unittest import mock

import numpy as np
import pytest
from scipy import optimize, sparse
from sklearn import datasets, model_selection
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.svm import SVC, SVR

import goodfit
from goodfit.engine.sweep import Sweep
from goodfit.families.solvers.replay import LEAST_FALL, replay

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
STRENGTHS = {"C": [0.01, 0.1, 1, 30, 1000]}


def served(model, grid, X, y, tolerance, scoring=None, **params):
    """Holds the scores to scikit-learn's, and returns the share of the fits that a path served."""
    options = {"cv": 2, "scoring": scoring, "refit": False, "return_train_score": True}
    with mock.patch.object(Sweep, "add", autospec=True, side_effect=Sweep.add) as add:
        ours = goodfit.GridSearchCV(model, grid, **options).fit(X, y, **params).cv_results_
    theirs = model_selection.GridSearchCV(model, grid, **options).fit(X, y, **params).cv_results_
    for key in (key for key in ours if key.startswith("split")):
        np.testing.assert_allclose(ours[key], theirs[key], rtol=tolerance, atol=tolerance / 100)
    return 1 - add.call_args.args[0].refitted.mean()


def labelled(rng, rows, columns, classes):
    X = rng.normal(size=(rows, columns))
    noise = rng.choice([0, 1]) * rng.gumbel(size=(rows, classes))
    return X, (X[:, :3] @ rng.normal(size=(3, classes)) + noise).argmax(axis=1)


@pytest.mark.parametrize("seed", range(10))
def test_a_replay_takes_the_steps_of_scipy(seed):
    rng = np.random.default_rng(seed)
    table = rng.normal(size=(30, 6)) * 10 ** rng.uniform(-2, 1.5, 6)
    shift = rng.normal(size=30)

    def objective(points, problems=None):
        errors = points @ table.T - shift
        return np.logaddexp(errors, -errors).mean(axis=-1), np.tanh(errors) @ table / 30

    options = {"maxiter": 12, "gtol": 1e-4, "ftol": LEAST_FALL}
    wanted = optimize.minimize(objective, np.zeros(6), jac=True, method="L-BFGS-B", options=options)
    (found,), (ran_out,) = replay(objective, np.arange(1), np.ones(6), 1e-4, 12, alone=1)
    np.testing.assert_allclose(found, wanted.x, rtol=1e-7)
    assert ran_out == (wanted.nit == 12)


@pytest.mark.parametrize("seed", range(12))
def test_logistic_regression_at_its_default_tolerance(seed):
    rng = np.random.default_rng(seed)
    X, y = labelled(rng, *[(80, 5), (60, 90), (2400, 45)][seed % 3], rng.choice([2, 3]))
    X = X * rng.uniform(0.5, 2, X.shape[1]) + rng.choice([0, 1])
    if rng.random() < 0.3:
        X = sparse.csr_array(X * (rng.random(X.shape) < 0.5))
    balanced = rng.choice([None, "balanced"])
    model = LogisticRegression(fit_intercept=rng.random() < 0.8, class_weight=balanced)
    params = {"sample_weight": rng.uniform(0, 2, len(y))} if rng.random() < 0.4 else {}
    assert served(model, STRENGTHS, X, y, 0.005, "neg_log_loss", **params) > 0.5


@pytest.mark.parametrize("shrink", [1, 30])
def test_fits_that_rounding_steers_are_left_to_the_solver(shrink):
    X, y = datasets.load_breast_cancer(return_X_y=True)
    assert served(LogisticRegression(), STRENGTHS, X / shrink, y, 0.005, "neg_log_loss") < 1


def test_a_replay_that_runs_out_of_steps_warns():
    X, y = datasets.load_digits(return_X_y=True)
    arguments = {"param_name": "C", "param_range": [1e-3, 2e-3, 3e-3], "cv": 2}
    with pytest.warns(ConvergenceWarning, match="Increase max_iter, or scale"):
        goodfit.validation_curve(LogisticRegression(), X, y, **arguments)


def test_a_lasso_on_many_uncorrelated_columns():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 100))
    y = X[:, :5] @ rng.normal(size=(5, 2)) + rng.normal(size=(2000, 2))
    assert served(Lasso(tol=1e-11), {"alpha": [0.3, 1e-3, 0.02]}, X, y, 1e-7) == 1


def test_a_lasso_that_never_leaves_zero():
    X, y = datasets.load_diabetes(return_X_y=True)
    top = np.abs((y[221:] - y[221:].mean()) @ X[221:]).max() / 221
    assert served(Lasso(), {"alpha": [0.99 * top, 0.9 * top]}, X, y, 1e-3) == 1


@pytest.mark.parametrize("alphas", [3, 20])
def test_a_wide_lasso_that_stops_short(alphas):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 200))
    y, grid = X[:, 0] + rng.normal(size=60), {"alpha": np.geomspace(1e-3, 0.4, alphas)}
    share = served(Lasso(), grid, X, y, 0.005, "neg_mean_squared_error")
    assert 0 < share < 1 if alphas > 3 else share == 0


@pytest.mark.parametrize("kernel", ["rbf", "poly", "sigmoid", "linear"])
@pytest.mark.parametrize("classes", [0, 2, 4])
def test_every_gamma_from_one_matrix(kernel, classes):
    rng = np.random.default_rng(classes)
    X, y = labelled(rng, 90, 12, classes or 9)
    model = (SVC if classes else SVR)(kernel=kernel, tol=1e-9)
    grid = {"C": [3, 0.1, 100] if classes else [0.1, 1], "gamma": [0.01, "scale", 0.02]}
    assert served(model, grid, X, y, 1e-4) == 1


def test_an_svm_with_few_support_vectors_is_refitted():
    X, y = datasets.make_blobs(1600, 10, centers=2, random_state=0)
    assert served(SVC(), {"C": [1, 10]}, X, y, 1e-8) == 0


@pytest.mark.parametrize("seed", range(12))
def test_tied_votes_by_label_and_by_probability(seed):
    rng = np.random.default_rng(seed)
    X, y = labelled(rng, 170, rng.choice([3, 17]), rng.choice([2, 4]))
    model = KNeighborsClassifier(p=rng.choice([1, 2]), leaf_size=rng.choice([5, 30]))
    grid = {"n_neighbors": [1, 2, 3, 8, 21, 50], "weights": ["uniform", "distance"]}
    scoring = ["accuracy", "neg_brier_score"][: 1 + seed % 2]
    assert served(model, grid, X.round(), y, 1e-8, scoring) == 1


def test_a_few_values_of_k_on_tied_rows_are_refitted():
    X, y = labelled(np.random.default_rng(0), 1000, 8, 2)
    assert served(KNeighborsRegressor(), {"n_neighbors": [3, 5]}, X.round(), y, 1e-8) == 0
