"""Where each path stops, and the corners that random tables seldom reach."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import model_selection
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import ElasticNet, Lasso, LinearRegression, LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, SplineTransformer, StandardScaler, scale
from sklearn.tree import DecisionTreeRegressor

from goodfit import PolynomialRegression, validation_curve
from goodfit.core.pipelines import fit_fresh
from goodfit.core.splits import draw_splits
from goodfit.core.validate import study_data
from goodfit.engine.plan import Rules, plan
from goodfit.engine.run import run
from goodfit.engine.sweep import Status
from goodfit.engine.workers import Workers
from goodfit.families.registry import axes_of
from goodfit.studies import evaluation
from goodfit.studies.scoring import Score, Scores

rng = np.random.default_rng(0)
X = rng.normal(size=(120, 4))
y = X[:, 0] + rng.normal(size=120)


def agree(model, inputs, target, name, values, atol=1e-8, **options):
    arguments = {"param_name": name, "param_range": values, "cv": 3} | options
    ours = validation_curve(model, inputs, target, **arguments)
    theirs = model_selection.validation_curve(model, inputs, target, **arguments)
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=atol)


def reasons(model, name, values, exact=True):
    return {job.reason for job in plan(model, [{name: each} for each in values], Rules(exact))}


def test_a_seeded_tree_is_cut_only_on_request():
    seeded = DecisionTreeRegressor(random_state=0)
    assert "exact=False" in reasons(seeded, "max_depth", [1, 2]).pop()
    assert reasons(seeded, "max_depth", [1, 2], exact=False) == {""}
    assert reasons(DecisionTreeRegressor(), "max_depth", [1, 2]) == {""}


def test_epochs_short_of_the_stop_on_tol_are_unconverged():
    model = MLPRegressor(hidden_layer_sizes=3, tol=10, n_iter_no_change=3, random_state=0)
    data, rules = study_data(model, X, y)[0], Rules(exact=False)
    jobs = plan(model, [{"max_iter": 2}, {"max_iter": 99}], rules)
    scores = Scores({"score": Score.of(None, model)}, weighted=False, with_training=False)
    sweep = run(jobs, draw_splits(data, 0.3, 0), scores, Workers(data, 1), rules)
    assert sweep.status[:, 0].tolist() == [Status.UNCONVERGED, Status.DONE]
    assert not sweep.refitted.any()


@pytest.mark.parametrize("model", [Ridge(tol=1e-14), Lasso(tol=1e-13, max_iter=10**5)])
def test_one_hot_columns_beside_one_with_a_large_offset(model):
    towns = np.arange(300)[:, None] % 41
    inputs = sparse.hstack([OneHotEncoder().fit_transform(towns), rng.normal(2000, 1, (300, 1))])
    target = inputs @ rng.normal(size=42) + rng.normal(size=300)
    weights = {"sample_weight": rng.uniform(0.5, 2, 300)}
    agree(model, inputs, target, "alpha", [0.01, 1], atol=1e-6, params=weights)


def test_one_huge_cell_in_a_held_out_fold():
    inputs = X.copy()
    inputs[0, 1] = 1e8
    cv = list(model_selection.KFold(3).split(X))
    arguments = {"param_name": "alpha", "param_range": [0.1, 10], "cv": cv}
    np.testing.assert_allclose(
        validation_curve(Ridge(), inputs, y, **arguments)[0][:, 0],
        validation_curve(Ridge(), X, y, **arguments)[0][:, 0],
        rtol=1e-12,
    )


def test_a_column_that_is_constant_in_one_fold():
    inputs = np.column_stack([X, np.where(np.arange(120) < 10, 7.0, 0.1)])
    agree(make_pipeline(StandardScaler(), Ridge()), inputs, y, "ridge__alpha", [1e-3, 10])


def test_copied_columns():
    model = Lasso(tol=1e-13, max_iter=10**5)
    agree(model, np.column_stack([X, X, -X[:, 0]]), y, "alpha", [1e-3, 0.1], atol=1e-7)


def test_an_elastic_net_that_keeps_far_more_columns_than_rows():
    model, wide = ElasticNet(l1_ratio=0.01, tol=1e-11, max_iter=10**5), rng.normal(size=(30, 700))
    agree(model, wide, y[:30], "alpha", [0.5, 30], atol=1e-6)


@pytest.mark.parametrize("rows", [90, 4500])
def test_separable_classes(rows):
    inputs = np.random.default_rng(1).normal(size=(rows, 4))
    model = LogisticRegression(solver="newton-cholesky", tol=1e-13)
    strengths, labels = np.logspace(-2, 4, 14), inputs.sum(axis=1) > 0
    cv = [next(model_selection.KFold(3).split(inputs))]
    agree(model, inputs, labels, "C", strengths, atol=1e-6, scoring="neg_log_loss", cv=cv)


@pytest.mark.parametrize("columns", [2, 20])
@pytest.mark.parametrize("model", [KNeighborsRegressor(), KNeighborsClassifier(weights="distance")])
def test_ties_that_rounding_decides(model, columns):
    inputs = scale(rng.integers(0, 2, (203, columns)) * 1.0)
    agree(model, inputs, rng.integers(0, 3, 203), "n_neighbors", [1, 2, 9, 70])


@pytest.mark.parametrize(
    ("model", "name", "values"),
    [
        (Ridge(), "alpha", [0.1, 10]),
        (LinearRegression(), "fit_intercept", [False]),
        (PolynomialRegression(), "degree", [1, 2]),
    ],
)
def test_leave_one_out_with_weights(model, name, values):
    options = {"cv": model_selection.LeaveOneOut(), "scoring": "neg_mean_squared_error"}
    weights = {"sample_weight": np.arange(26.0) % 3}
    agree(model, X[:26, :2], y[:26], name, values, params=weights, **options)


def test_many_splits_are_taken_a_share_at_a_time(monkeypatch):
    arguments = {"param_name": "alpha", "param_range": [1, 9], "cv": model_selection.LeaveOneOut()}
    inputs, target = np.vstack([X, X**2]), np.append(y, y)
    together = validation_curve(Ridge(), inputs, target, **arguments)
    monkeypatch.setattr(evaluation, "MOST_POSITIONS", 1)
    np.testing.assert_allclose(validation_curve(Ridge(), inputs, target, **arguments), together)


def test_lightgbm_with_categories_gaps_and_a_log_link():
    lightgbm = pytest.importorskip("lightgbm")
    frame = pd.DataFrame({"a": np.where(y > 1, np.nan, X[:, 0]), "b": pd.Categorical(X[:, 1] > 0)})
    model = lightgbm.LGBMRegressor(objective="poisson", n_jobs=1, verbose=-1)
    agree(model, frame, np.exp(y), "n_estimators", [1, 6])
    assert (
        "earlier trees"
        in reasons(model.set_params(boosting_type="dart"), "n_estimators", [1, 6]).pop()
    )


def test_catboost_is_refitted_while_it_picks_its_learning_rate():
    model = pytest.importorskip("catboost").CatBoostRegressor(n_estimators=5)
    assert "learning rate" in reasons(model, "n_estimators", [1, 6], exact=False).pop()


def test_catboost_prints_nothing_and_leaves_no_files(tmp_path, monkeypatch, capfd):
    model = pytest.importorskip("catboost").CatBoostRegressor(iterations=3, thread_count=1)
    monkeypatch.chdir(tmp_path)
    fit_fresh(model, study_data(model, X, y)[0].rows())
    assert not list(tmp_path.iterdir())
    assert not capfd.readouterr().out
    assert "allow_writing_files" not in model.get_params()


@pytest.mark.parametrize(
    "make",
    [
        lambda: make_pipeline(PCA(2), LinearRegression()),
        lambda: make_pipeline(PCA(0.9), LinearRegression()),
        lambda: make_pipeline(SelectKBest(f_regression, k=2), LinearRegression()),
        lambda: make_pipeline(SplineTransformer(), LinearRegression()),
        PolynomialRegression,
        lambda: pytest.importorskip("lightgbm").LGBMRegressor(n_estimators=2, n_jobs=1),
        lambda: pytest.importorskip("xgboost").XGBRegressor(n_estimators=2, n_jobs=1),
        lambda: pytest.importorskip("catboost").CatBoostRegressor(
            n_estimators=2, max_depth=2, learning_rate=0.1, thread_count=1
        ),
    ],
)
def test_the_ends_of_every_span_can_be_fitted(make):
    model = make()
    rows, tried = study_data(model, X, y)[0].rows(), 0
    for name, axis in axes_of(model).items():
        span = list(axis.span(model[0] if hasattr(model, "steps") else model, rows))
        for value in span[:1] + span[-1:]:
            assert np.isfinite(fit_fresh(model, rows, {name: value}).predict(X)).all()
            tried += 1
    assert tried >= 2


def test_none_stands_for_the_librarys_default():
    depth = axes_of(pytest.importorskip("xgboost").XGBRegressor())["max_depth"]
    assert depth.flexibility(3) < depth.flexibility(None) < depth.flexibility(8)
