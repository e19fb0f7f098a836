import pickle
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection
from sklearn.datasets import load_diabetes
from sklearn.decomposition import PCA
from sklearn.exceptions import FitFailedWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, RidgeClassifier
from sklearn.metrics import fbeta_score, make_scorer, r2_score
from sklearn.model_selection import GroupKFold, LeaveOneOut, cross_val_predict, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.estimator_checks import check_estimator

from goodfit import GridSearchCV, InputError, PolynomialRegression

X, y = (part[:120] for part in load_diabetes(return_X_y=True, as_frame=True))
WEIGHTS = {"sample_weight": np.arange(120) % 4 + 0.5}
ALPHAS = {"alpha": [0.001, 0.01, 0.1, 1, 10]}
NEIGHBOURS = {"n_neighbors": [1, 5, 21]}


def agree(model, grid, inputs=X, target=y, params=None, atol=1e-8, **options):
    ours, theirs = (
        kind(model, grid, **{"cv": 3} | options).fit(inputs, target, **params or {})
        for kind in (GridSearchCV, model_selection.GridSearchCV)
    )
    assert list(ours.cv_results_) == list(theirs.cv_results_)
    for key, expected in theirs.cv_results_.items():
        found = ours.cv_results_[key]
        assert getattr(found, "dtype", None) == getattr(expected, "dtype", None), key
        if key.startswith("param"):
            assert repr(list(found)) == repr(list(expected))
        elif not key.endswith("_time"):
            np.testing.assert_allclose(found, expected, rtol=1e-8, atol=atol, err_msg=key)
    fitted = [{name for name in vars(each) if name.endswith("_")} for each in (ours, theirs)]
    assert fitted[0] == fitted[1]
    for name in fitted[0] - {"cv_results_", "refit_time_", "best_score_"}:
        assert repr(getattr(ours, name)) == repr(getattr(theirs, name))
    return ours


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "search",
    [
        GridSearchCV(Ridge(), {"alpha": [0.1, 1]}, cv=2, error_score="raise"),
        GridSearchCV(LogisticRegression(), {"C": [0.1, 1]}, cv=2, error_score="raise"),
    ],
)
def test_is_a_scikit_learn_estimator(search):
    check_estimator(search)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"refit": False, "return_train_score": True},
        {"refit": lambda results: 1},
        {"scoring": ["r2", "neg_max_error"], "refit": "r2", "return_train_score": True},
        {"scoring": {"a": "r2", "b": make_scorer(r2_score)}, "refit": False},
        {"scoring": lambda model, X, y: {"a": model.predict(X).mean()}, "refit": "a"},
    ],
)
def test_options(options):
    agree(Ridge(), ALPHAS | {"fit_intercept": [True, False]}, **options)


def test_a_list_of_grids_that_swap_steps():
    model = Pipeline([("scale", StandardScaler()), ("model", Ridge())])
    grids = [
        {"scale": ["passthrough", PCA(3)], "model__alpha": [0.1, 10]},
        {"model": [KNeighborsRegressor()], "model__n_neighbors": [2, 9], "model__p": [1, 2]},
        {"model": [LinearRegression(), DecisionTreeRegressor(random_state=0)]},
    ]
    search = agree(model, grids)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(search)).predict(X), search.predict(X))


def test_polynomial_features_before_logistic_regression():
    model = make_pipeline(StandardScaler(), PolynomialFeatures(), LogisticRegression(tol=1e-10))
    grid = {"polynomialfeatures__degree": [1, 2], "logisticregression__C": [0.01, 1]}
    agree(model, grid, X.iloc[:, 2:5], y > 140, scoring="neg_log_loss", atol=1e-6)


def test_a_list_of_texts():
    texts = [f"word{int(each) // 50} word{place % 7}" for place, each in enumerate(y)]
    model = make_pipeline(TfidfVectorizer(), RidgeClassifier(tol=1e-12))
    agree(model, {"ridgeclassifier__alpha": [0.1, 30]}, texts, y > 140)


def test_early_steps_are_fitted_once_a_split():
    model = make_pipeline(PCA(3), DecisionTreeRegressor(random_state=0))
    grid = {"decisiontreeregressor__min_samples_leaf": [1, 5, 9]}
    with mock.patch.object(
        PCA, "fit_transform", autospec=True, side_effect=PCA.fit_transform
    ) as fit:
        GridSearchCV(model, grid, cv=3, refit=False).fit(X, y)
    assert fit.call_count == 3


@pytest.mark.filterwarnings("ignore:The scoring")
@pytest.mark.parametrize(
    "scoring",
    [
        None,
        "neg_mean_absolute_error",
        "neg_median_absolute_error",
        "neg_max_error",
        lambda model, X, y: model.predict(X).mean(),
    ],
)
def test_weights_reach_the_scorers_that_take_them(scoring):
    agree(Ridge(), ALPHAS, params=WEIGHTS, scoring=scoring, return_train_score=True)


def test_weighted_classification_scores():
    names = [
        "accuracy",
        "balanced_accuracy",
        "f1",
        "f1_macro",
        "recall_weighted",
        "roc_auc",
        "neg_log_loss",
    ]
    scoring = dict(zip(names, names, strict=True)) | {"f2": make_scorer(fbeta_score, beta=2)}
    model, grid = DecisionTreeClassifier(random_state=0), {"max_leaf_nodes": [3, 9]}
    agree(model, grid, X, y > 140, WEIGHTS, scoring=scoring, refit="f1")


def test_weights_for_a_pipelines_step_do_not_reach_the_scorer():
    params = {"ridge__sample_weight": WEIGHTS["sample_weight"]}
    agree(make_pipeline(StandardScaler(), Ridge()), {"ridge__alpha": [1, 50]}, params=params)


def test_nests_inside_cross_validation():
    ours, theirs = (
        cross_val_score(kind(KNeighborsClassifier(), NEIGHBOURS, cv=3), X, y > 140, cv=3)
        for kind in (GridSearchCV, model_selection.GridSearchCV)
    )
    np.testing.assert_array_equal(ours, theirs)


def test_groups_stay_apart_inside_a_pipeline():
    groups = np.arange(120) // 2
    twins, target = X.iloc[groups], y.iloc[groups]
    search = GridSearchCV(KNeighborsRegressor(), NEIGHBOURS, cv=GroupKFold(3))
    make_pipeline(StandardScaler(), search).fit(twins, target, gridsearchcv__groups=groups)
    assert search.cv_results_["mean_test_score"][0] < 0.2  # a twin in training would give 1


@pytest.mark.filterwarnings("ignore:One or more")
@pytest.mark.parametrize(
    ("model", "grid", "cause"),
    [
        (
            DecisionTreeRegressor(max_leaf_nodes=4, random_state=0),
            {"max_depth": [-1, 1]},
            "max_depth",
        ),
        (Ridge(), {"alpha": [-1, 0.1, 1]}, "alpha"),
        (Ridge(), {"tol": [-1, 1e-4], "alpha": [0.1, 1]}, "tol"),
    ],
)
def test_an_invalid_value_ranks_last_and_keeps_its_error(model, grid, cause):
    agree_quietly = pytest.warns(FitFailedWarning, match=f"The '{cause}' parameter")
    with agree_quietly:
        ranks = GridSearchCV(model, grid).fit(X, y).cv_results_["rank_test_score"]
    assert ranks[0] == ranks.max() > 1
    with agree_quietly:
        agree(model, grid)
    with pytest.raises(ValueError, match=f"The '{cause}' parameter"):
        GridSearchCV(model, grid, error_score="raise").fit(X, y)


def test_raises_if_every_fit_fails():
    with pytest.raises(ValueError, match=r"(?s)All the 25 fits failed.*NaN"):
        GridSearchCV(Ridge(), ALPHAS).fit(X.mask(X > 0.05), y)


@pytest.mark.parametrize("model", [Ridge(), Ridge(solver="lsqr", tol=1e-12)])
def test_leave_one_out_chooses_by_pooled_weighted_r2(model):
    inputs, target, params = X[:24], y[:24], {"sample_weight": WEIGHTS["sample_weight"][:24]}
    search = GridSearchCV(model, {"alpha": [100, 0.1]}, cv=LeaveOneOut()).fit(
        inputs, target, **params
    )
    said = cross_val_predict(Ridge(0.1), inputs, target, cv=LeaveOneOut(), params=params)
    assert search.best_params_ == {"alpha": 0.1}
    assert search.best_score_ == pytest.approx(r2_score(target, said, **params))
    assert search.score(X, y) == pytest.approx(search.best_estimator_.score(X, y))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("refit", [True, "simplest"])
def test_never_chooses_among_nan_scores(refit):
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 3]}, scoring="roc_auc")
    search.set_params(cv=LeaveOneOut(), refit=refit)
    with pytest.raises(InputError, match="NaN"):
        search.fit(X[:8], y[:8] > 140)
    assert not hasattr(search.set_params(refit=False).fit(X[:8], y[:8] > 140), "best_params_")


@pytest.mark.parametrize(
    ("model", "name", "values", "simpler"),
    [
        (Ridge(), "alpha", np.logspace(-4, 1, 16), 1),
        (Ridge(solver="lsqr"), "alpha", np.logspace(1, -4, 11), 1),
        (PolynomialRegression(), "degree", [3, 0, 2, 1], -1),
    ],
)
def test_simplest_is_the_last_within_one_standard_error(model, name, values, simpler):
    search = GridSearchCV(model, {name: values}, refit="simplest").fit(X[["bmi", "s5"]], y)
    scores = pd.DataFrame(search.cv_results_).filter(regex=r"^split").set_index(np.array(values))
    means = scores.mean(axis=1)
    close = means.index[means >= means.max() - scores.sem(axis=1)[means.idxmax()]]
    expected = max(close, key=lambda value: simpler * value)
    assert search.best_params_[name] == getattr(search.best_estimator_, name) == expected
    assert search.best_score_ == pytest.approx(means[expected])
    assert search.refit == "simplest"


def test_simplest_needs_one_metric():
    with pytest.raises(InputError, match="one metric"):
        GridSearchCV(Ridge(), ALPHAS, scoring=["r2", "neg_max_error"], refit="simplest").fit(X, y)
