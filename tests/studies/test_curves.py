import json
import warnings
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import config_context, model_selection
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.datasets import load_diabetes, load_iris
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning, FitFailedWarning, UndefinedMetricWarning
from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression, Ridge, SGDRegressor
from sklearn.metrics import get_scorer_names, make_scorer, mean_pinball_loss, r2_score
from sklearn.model_selection import KFold, LeaveOneOut, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor

from goodfit import PolynomialRegression, learning_curve, validation_curve
from goodfit.engine.task import TRIAL_ROWS

X, y = (part[:120] for part in load_diabetes(return_X_y=True))
IRIS = load_iris(return_X_y=True)
ALPHAS = {"param_name": "alpha", "param_range": [0.01, 0.3, 10]}


def agree(function, *args, atol=1e-8, **kwargs):
    ours = function(*args, **kwargs)
    theirs = getattr(model_selection, function.__name__)(*args, **kwargs)
    for mine, reference in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(mine, reference, rtol=1e-8, atol=atol)
    return ours


def counting(kind):
    """Counts the fits on all the training rows, apart from the trial on a few."""
    fit, fits = kind.fit, []

    def counted(self, X, y=None, sample_weight=None):
        fits.extend([len(y)] * (len(y) > TRIAL_ROWS))
        return fit(self, X, y, sample_weight=sample_weight)

    return mock.patch.object(kind, "fit", counted), fits


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("scoring", get_scorer_names())
def test_every_named_scorer(scoring):
    cv = KFold(2, shuffle=True, random_state=0)
    if any(word in scoring for word in ("error", "r2", "deviance", "explained")):
        agree(validation_curve, Ridge(), X, y, **ALPHAS, scoring=scoring, cv=cv)
        return
    grid = {"param_name": "n_neighbors", "param_range": [1, 40], "scoring": scoring, "cv": cv}
    labels = np.array(["a", "b"])[(y > 180).astype(int)]
    for target in (y > 180, labels) if "_" not in scoring or "neg" in scoring else (y > 180,):
        agree(validation_curve, KNeighborsClassifier(), X, target, **grid)
    agree(validation_curve, KNeighborsClassifier(), X, np.digitize(y, [100, 250]), **grid)


@pytest.mark.parametrize(
    ("scoring", "fits"),
    [
        (None, 0),
        (make_scorer(mean_pinball_loss, alpha=0.2), 0),
        (lambda model, X, y: np.median(model.predict(X) - y), 1),
        (lambda model, X, y: model.coef_.sum(), 16),
        (lambda model, X, y: np.sum(getattr(model, "coef_", 0)), 16),
    ],
)
def test_a_scorer_keeps_the_path_unless_it_looks_inside_the_model(scoring, fits):
    agree(validation_curve, Ridge(), X, y, **ALPHAS, scoring=scoring)
    patch, made = counting(Ridge)
    with patch:
        validation_curve(Ridge(), X, y, **ALPHAS, scoring=scoring)
    assert len(made) == fits


def test_a_function_scores_the_whole_pipeline_on_the_raw_inputs():
    agree(
        validation_curve,
        make_pipeline(PCA(3), DecisionTreeRegressor(random_state=0)),
        X,
        y,
        param_name="decisiontreeregressor__min_samples_leaf",
        param_range=[3, 9],
        scoring=lambda model, X, y: model.predict(X) @ X[:, 7],
    )


@pytest.mark.parametrize(
    ("model", "inputs", "target", "extra"),
    [
        (KMeans(2, random_state=0), X, None, {"param_name": "n_clusters", "param_range": [2, 3]}),
        (SVR(kernel="precomputed"), X @ X.T, y, {"param_name": "C", "param_range": [1, 9]}),
        (
            KNeighborsClassifier(),
            X,
            X[:, :2] > 0,
            {"param_name": "n_neighbors", "param_range": [1, 3]},
        ),
        (Ridge(), X.tolist(), y.tolist(), ALPHAS),
        (Ridge(), X, y[:, None], ALPHAS),
        (Ridge(), X, y, ALPHAS | {"cv": [(y > 100, y <= 100)]}),
        (Ridge(), X, y, ALPHAS | {"cv": model_selection.GroupKFold(3), "groups": y % 7}),
        (Ridge(), X, y, ALPHAS | {"params": {"sample_weight": y % 5}}),
        (Lasso(), X, y, ALPHAS | {"params": {"check_input": True}}),
    ],
)
def test_unusual_input(model, inputs, target, extra):
    agree(validation_curve, model, inputs, target, **extra)


def test_metadata_routing_reaches_the_scorer():
    with config_context(enable_metadata_routing=True):
        model = Ridge().set_fit_request(sample_weight=False).set_score_request(sample_weight=True)
        agree(validation_curve, model, X, y, **ALPHAS, params={"sample_weight": y})


@pytest.mark.parametrize("model", [Ridge(), SGDRegressor(random_state=0, max_iter=5, tol=None)])
def test_splits_that_come_only_once(model):
    once = validation_curve(model, X, y, **ALPHAS, cv=KFold(3).split(X))
    np.testing.assert_array_equal(once, validation_curve(model, X, y, **ALPHAS, cv=3))


@pytest.mark.parametrize(
    "fault",
    [
        {"param_name": "alhpa"},
        {"scoring": "r3"},
        {"scoring": ["r2"]},
        {"cv": 1},
        {"n_jobs": 0},
        {"error_score": "ignore"},
        {"param_range": [1, -1], "error_score": "raise"},
        {"scoring": "accuracy", "error_score": "raise"},
    ],
)
def test_faults_raise_what_scikit_learn_raises(fault):
    with pytest.raises(ValueError) as theirs:  # noqa: PT011
        model_selection.validation_curve(Ridge(), X, y, **ALPHAS | fault)
    with pytest.raises(theirs.type) as ours:
        validation_curve(Ridge(), X, y, **ALPHAS | fault)
    assert str(ours.value).split()[:3] == str(theirs.value).split()[:3]


def test_a_failure_on_held_out_rows_keeps_the_training_score():
    model = make_pipeline(OneHotEncoder(sparse_output=False), Ridge())
    with pytest.warns(UserWarning, match="Scoring failed"):
        train, test = agree(
            validation_curve,
            model,
            np.arange(120)[:, None] // 30,
            y,
            param_name="ridge__alpha",
            param_range=[1, 2],
            cv=2,
            error_score=-7,
        )
    assert (test == -7).all()
    assert (train > -1).all()


def test_warnings_of_fits_and_metrics_come_through():
    grid = {"param_name": "lasso__alpha", "param_range": [1e-3, 1e-4]}
    with pytest.warns(ConvergenceWarning):
        validation_curve(make_pipeline(PCA(), Lasso(max_iter=1, tol=0)), X, y, **grid)
    grid = {"param_name": "C", "param_range": [1e-3, 1e-4], "scoring": "precision"}
    with pytest.warns(UndefinedMetricWarning):
        validation_curve(LogisticRegression(), X, y > 200, **grid)


def test_the_users_estimator_and_data_are_untouched():
    model = RandomForestRegressor(3, warm_start=True, random_state=0).fit(X[:20], -y[:20])
    before, inputs = model.predict(X), X.copy()
    agree(validation_curve, model, inputs, y, param_name="n_estimators", param_range=[1, 5], cv=2)
    validation_curve(Ridge(copy_X=False), inputs, y, **ALPHAS)
    np.testing.assert_array_equal(model.predict(X), before)
    np.testing.assert_array_equal(inputs, X)


def test_containers_and_label_types_change_nothing():
    polars = pytest.importorskip("polars")
    grid = {"param_name": "C", "param_range": [0.01, 1], "scoring": "neg_log_loss"}
    plain = validation_curve(LogisticRegression(), *IRIS, **grid)
    index, names = np.random.default_rng(0).permutation(150), np.array(["a", "b", "c"])[IRIS[1]]
    for inputs, target in [
        (pd.DataFrame(IRIS[0], index), pd.Series(names, index, "category")),
        (polars.DataFrame(IRIS[0]), polars.Series(names)),
        (sparse.coo_array(IRIS[0]), names),
    ]:
        found = validation_curve(LogisticRegression(), inputs, target, **grid)
        np.testing.assert_allclose(found, plain, atol=1e-6)


@pytest.mark.parametrize("dtype", [np.int64, np.float32])
def test_fractional_targets_are_never_truncated(dtype):
    inputs, target = (X * 1000).astype(dtype), y / 400
    agree(validation_curve, Ridge(), inputs, target, **ALPHAS, atol=1e-5)
    grid = {"param_name": "max_leaf_nodes", "param_range": [2, 6]}
    agree(validation_curve, DecisionTreeRegressor(random_state=0), inputs, target, **grid)


@pytest.mark.parametrize("model", [Ridge(), Ridge(solver="lsqr")])
def test_leave_one_out_pools_r2(model):
    cv = LeaveOneOut()
    train, test = validation_curve(model, X[:30], y[:30], **ALPHAS, cv=cv)
    for alpha, scores, fitted in zip(ALPHAS["param_range"], test, train, strict=True):
        tuned = clone(model).set_params(alpha=alpha)
        pooled = r2_score(y[:30], cross_val_predict(tuned, X[:30], y[:30], cv=cv))
        assert scores.mean() == pytest.approx(pooled, abs=1e-9)
        assert fitted[0] == pytest.approx(tuned.fit(X[1:30], y[1:30]).score(X[1:30], y[1:30]))


@pytest.mark.filterwarnings("ignore")
def test_a_lasso_that_stops_short_gets_its_own_scores():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(130, 250))
    target = inputs[:, :5].sum(axis=1) + rng.normal(size=130)
    grid = {
        "param_name": "alpha",
        "param_range": [1e-3, 0.1],
        "cv": [(range(100), range(100, 130))],
    }
    agree(validation_curve, Lasso(), inputs, target, **grid, atol=1e-4)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("scoring", ["accuracy", "neg_log_loss", "f1_macro", "roc_auc_ovr"])
def test_a_class_with_one_row(scoring):
    labels = np.append(0, 1 + (y[1:] > 140))
    grid = {"param_name": "n_neighbors", "param_range": [1, 5], "scoring": scoring, "cv": KFold(3)}
    agree(validation_curve, KNeighborsClassifier(), X, labels, **grid)


def test_raw_powers_go_wrong_exactly_as_the_estimator_does():
    x = np.linspace(170, 520, 120)[:, None]
    agree(
        validation_curve,
        make_pipeline(PolynomialFeatures(), LinearRegression()),
        x,
        np.sin(x[:, 0] / 40),
        param_name="polynomialfeatures__degree",
        param_range=range(1, 10),
        cv=KFold(3, shuffle=True, random_state=0),
    )


def reference(shared, file):
    folder = shared / "data" / "reference"
    entries = json.loads((folder / "index.json").read_text())
    return pd.read_csv(folder / file), next(e["published"] for e in entries if e["file"] == file)


def test_reproduces_the_leave_one_out_errors_of_islr(shared):
    auto, published = reference(shared, "islr_auto.csv")
    _, test = validation_curve(
        PolynomialRegression(),
        auto[["horsepower"]],
        auto["mpg"],
        param_name="degree",
        param_range=published["degrees"],
        cv=LeaveOneOut(),
        scoring="neg_mean_squared_error",
    )
    np.testing.assert_allclose(-test.mean(axis=1), published["loocv_mse"], atol=6e-6)


def test_reproduces_the_prostate_table_of_esl(shared):
    table, published = reference(shared, "esl_prostate.csv")
    inputs, target, train = table.iloc[:, :8], table["lpsa"], table["train"].to_numpy() == 1
    Z = (inputs - inputs.mean()) / inputs.std()
    shared = {"cv": [(train, ~train)], "scoring": "neg_mean_squared_error", "param_name": "alpha"}
    for name, model, columns, shift, alpha in [
        ("least_squares", PolynomialRegression(1), Z, 0, 0),
        ("best_subset", PolynomialRegression(1), Z[["lcavol", "lweight"]], 0, 0),
        ("ridge", Ridge(fit_intercept=False), Z, target[train].mean(), 24.1764),
        ("lasso", Lasso(), Z / Z[train].std(ddof=0), 0, 0.2092),
    ]:
        _, test = validation_curve(model, columns, target - shift, param_range=[alpha, 1], **shared)
        assert -test[0, 0] == pytest.approx(published[name]["test_mse"], abs=6e-4)
    fit = PolynomialRegression(1).fit(Z[train], target[train])
    expected = published["least_squares"]["coefficients"]
    np.testing.assert_allclose([fit.intercept_, *fit.coef_], expected, atol=6e-4)


@pytest.mark.parametrize("model", [Ridge(), LinearRegression(), PolynomialRegression(1)])
@pytest.mark.parametrize(
    "extra",
    [
        {},
        {"shuffle": True, "random_state": 3, "train_sizes": [60, 20, 96]},
        {"cv": model_selection.ShuffleSplit(3, random_state=0), "params": {"sample_weight": y}},
        {"cv": model_selection.TimeSeriesSplit(2), "scoring": "neg_max_error"},
    ],
)
def test_learning_curves_need_no_fit(model, extra):
    agree(learning_curve, model, X[:, 2:5], y, **extra)
    patch, fits = counting(type(model))
    with patch:
        curve = learning_curve(model, X[:, 2:5], y, return_times=True, **extra)
    assert not fits
    assert curve[3].shape == curve[4].shape == curve[1].shape


def test_learning_curve_sizes_are_checked():
    with pytest.warns(RuntimeWarning, match="duplicate"):
        agree(learning_curve, Ridge(), X, y, train_sizes=[20, 20, 30])
    with pytest.raises(ValueError, match="train_sizes"):
        learning_curve(Ridge(), X, y, train_sizes=[20, 500])


def test_incremental_learning_is_scikit_learns():
    model = SGDRegressor(random_state=0)
    agree(learning_curve, model, X, y, exploit_incremental_learning=True, cv=2)


@pytest.mark.parametrize(
    ("model", "scoring"), [(LogisticRegression(), None), (KNeighborsClassifier(1), "neg_log_loss")]
)
def test_a_nan_from_rows_sorted_by_class_is_explained(model, scoring):
    arguments = {"cv": 2, "train_sizes": [15, 75], "scoring": scoring}
    with warnings.catch_warnings(record=True, action="always") as heard:
        agree(learning_curve, model, *IRIS, **arguments)
    assert any("only 1 of the 3 classes" in str(each.message) for each in heard)
    with warnings.catch_warnings():
        warnings.simplefilter("error", FitFailedWarning)
        shuffled = learning_curve(model, *IRIS, **arguments, shuffle=True, random_state=0)
    assert np.isfinite(shuffled[2]).all()
