"""What is scored is what is returned."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import model_selection
from sklearn.base import clone, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import ElasticNet, Lasso, LinearRegression, LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor

import goodfit
from goodfit import InputError
from goodfit.diagnosis import sampling

pytestmark = pytest.mark.filterwarnings("ignore")

STRENGTHS, ALPHAS = {"C": [0.01, 1, 1e3]}, {"alpha": [1e-3, 0.1, 10]}
MODELS = {
    "lbfgs": (LogisticRegression(), STRENGTHS),
    "newton-cg": (LogisticRegression(solver="newton-cg"), STRENGTHS),
    "liblinear": (LogisticRegression(solver="liblinear", random_state=0), STRENGTHS),
    "saga": (LogisticRegression(solver="saga", random_state=0), STRENGTHS),
    "ridge": (Ridge(), ALPHAS),
    "lasso": (Lasso(), ALPHAS),
    "elastic net": (ElasticNet(), ALPHAS),
    "least squares": (LinearRegression(), {"fit_intercept": [True, False]}),
    "neighbours": (KNeighborsClassifier(), {"n_neighbors": [1, 5, 15]}),
    "kernel": (SVR(), {"C": [0.1, 10]}),
    "boosting": (
        GradientBoostingRegressor(n_estimators=9, random_state=0),
        {"n_estimators": [3, 9]},
    ),
}


def awkward_problem(name, seed):
    """A table whose columns may be correlated, tied, far from zero or of very unlike sizes."""
    rng, (final, grid) = np.random.default_rng([seed, *name.encode()]), MODELS[name]
    X = rng.normal(size=(120, 4))
    X += rng.choice([0, 5]) * X[:, :1]
    X /= X.std(axis=0)
    y = 2 * X[:, 1] - X[:, 2] + rng.normal(size=120)
    X = X.round() if rng.random() < 0.25 else X
    X = (X + rng.choice([0, 4])) * 10.0 ** (rng.choice([0, 2, 7]) * np.array([1, 0, 0.2, -0.1]))
    front = [[], [], [StandardScaler()], [SimpleImputer(), PolynomialFeatures(2)]][rng.integers(4)]
    if not front and name in ("ridge", "lasso", "lbfgs"):
        X = [sparse.csr_array(X), X.astype(np.float32), X][rng.integers(3)]
    model = make_pipeline(*front, final)
    grid = {f"{model.steps[-1][0]}__{param}": values for param, values in grid.items()}
    return model, grid, X, y > np.median(y) if is_classifier(model) else y


def error_of(model, X, y):
    scoring = "neg_brier_score" if is_classifier(model) else "neg_mean_squared_error"
    return -model_selection.cross_val_score(model, X, y, cv=FOLDS, scoring=scoring).mean()


FOLDS = model_selection.KFold(3, shuffle=True, random_state=0)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("name", MODELS)
def test_a_search_scores_what_scikit_learn_fits(name, seed):
    model, grid, X, y = awkward_problem(name, seed)
    scoring = "neg_brier_score" if is_classifier(model) else "neg_mean_squared_error"
    ours, theirs = (
        each.GridSearchCV(model, grid, cv=FOLDS, scoring=scoring).fit(X, y)
        for each in (goodfit, model_selection)
    )
    scores = [each.cv_results_["mean_test_score"] for each in (ours, theirs)]
    np.testing.assert_allclose(*scores, rtol=0.005)
    assert -ours.best_score_ == pytest.approx(error_of(ours.best_estimator_, X, y), rel=0.005)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", MODELS)
def test_a_diagnosis_scores_what_scikit_learn_fits(name, seed):
    model, _, X, y = awkward_problem(name, seed)
    report = goodfit.diagnose(model, X, y, cv=FOLDS, rivals=bool(seed), n_jobs=1)
    assert report.error.value == pytest.approx(error_of(model, X, y), rel=0.005)
    # The reported error adds the luck of the choice to the measured one.
    best = error_of(report.best_estimator, X, y)
    assert 0.995 * best <= report.best_error.value <= 1.3 * best


def table(rows=200, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 3)), columns=list("abc"))
    return X, (X.a + X.b + 0.5 * rng.normal(size=rows)).to_numpy()


def diagnose(model, X, y, **options):
    return goodfit.diagnose(model, X, y, **{"cv": 3, "n_jobs": 1} | options)


def test_a_stall_without_a_warning_is_named_and_cured():
    X, y = table(1300)
    X = X.assign(c=np.exp(17 + X.c), a=50 + 10 * X.a)
    report = diagnose(LogisticRegression(), X[:300], y[:300] > 0, rivals=False)
    (finding,) = (each for each in report.findings if each.kind == "not_converged")
    assert (report.verdict, finding.columns) == ("underfit", ("c",))
    assert report.best_estimator.score(X[300:], y[300:] > 0) > 0.85


@pytest.mark.parametrize(
    ("model", "grid", "container"),
    [
        (
            KNeighborsRegressor(metric="cosine", algorithm="ball_tree"),
            {"n_neighbors": [2, 4]},
            np.array,
        ),
        (KNeighborsRegressor(leaf_size=0), {"n_neighbors": [2, 4]}, np.array),
        (
            RandomForestRegressor(oob_score=True, bootstrap=False),
            {"n_estimators": [2, 4]},
            np.array,
        ),
        (Ridge(solver="svd"), {"alpha": [1, 2]}, sparse.csr_array),
        (Ridge(solver="cholesky"), {"alpha": [1, 2]}, sparse.csr_array),
        (Lasso(selection="sorted"), {"alpha": [1, 2]}, np.array),
    ],
)
def test_what_scikit_learn_refuses_gets_no_score(model, grid, container):
    X, y = table()
    with pytest.raises(InputError, match="cannot be fitted"):
        goodfit.sweep(model, container(X.to_numpy()), y, grid, n_jobs=1)


def picks(final):
    return make_pipeline(make_column_transformer((SimpleImputer(), ["a", "b"])), final)


@pytest.mark.parametrize(
    "model",
    [
        picks(KNeighborsRegressor(1)),
        TransformedTargetRegressor(picks(KNeighborsRegressor(1))),
        model_selection.GridSearchCV(picks(Ridge()), {"ridge__alpha": [1e4]}, cv=2),
    ],
)
def test_every_remedy_sees_and_accepts_what_the_model_does(model):
    X, y = table()
    X = X.assign(c=y + 0.6 * X.c)
    remedies = diagnose(model, X, y).remedies
    assert sum(not remedy.cures for remedy in remedies) > 4
    for remedy in remedies:
        fitted = clone(remedy.estimator).fit(X, y)
        np.testing.assert_array_equal(fitted.predict(X), fitted.predict(X.assign(c=0)))
        assert np.isfinite(fitted.predict(X.assign(a=np.nan))).all()


def test_rivals_accept_gaps_and_stay_bounded_on_wild_rows():
    X, y = table()
    for remedy in diagnose(DecisionTreeRegressor(), X, y).remedies:
        if not remedy.cures:
            said = remedy.estimator.fit(X, y).predict(X.assign(a=1e6, b=np.nan))
            assert np.abs(said).max() < 3 * np.abs(y).max()


def test_one_wild_cell_is_named_and_clipped():
    X, y = table()
    X.loc[7, "a"] = -999
    report = diagnose(Ridge(), X, y, cv=None)
    (finding,) = (each for each in report.findings if each.kind == "outlier")
    assert (finding.columns, finding.rows) == (("a",), (7,))
    assert not report.has("no_signal")
    assert report.best_error.value < 0.3 * y.var()
    assert any("clipping" in each.description and each.gain > 0.99 for each in report.remedies)


def test_long_tails_and_rare_flags_are_not_wild():
    rng = np.random.default_rng(0)
    X = np.c_[rng.lognormal(0, 1, (500, 20)), rng.random(500) < 0.004, rng.poisson(0.1, 500)]
    np.testing.assert_array_equal(goodfit.Clip().fit_transform(X), X)


@pytest.mark.parametrize(
    "wrap", [lambda model: model, make_pipeline, lambda model: CalibratedClassifierCV(model)]
)
def test_a_frozen_model_is_refused_at_any_depth(wrap):
    X, y = table()
    with pytest.raises(InputError, match="FrozenEstimator"):
        diagnose(wrap(FrozenEstimator(LogisticRegression().fit(X, y > 0))), X, y > 0)


@pytest.mark.parametrize("options", [{"time_budget": 600}, {}])
def test_changing_the_table_afterwards_changes_nothing(options, monkeypatch):
    monkeypatch.setattr(sampling, "MOST_ROWS", 500 if options else 100)
    X, y = table()
    inputs, target = X.to_numpy(copy=True), y.copy()
    report = diagnose(Ridge(1e3), inputs, target, rivals=False, **options)
    inputs *= 100
    target[:] = 0
    assert report.best_estimator.score(X.to_numpy(), y) > 0.8


@pytest.mark.parametrize("cv", [model_selection.KFold(3), model_selection.ShuffleSplit(2)])
def test_a_splitter_that_trains_on_the_future_is_refused(cv):
    X, y = table()
    with pytest.raises(InputError, match="later than those it scores"):
        diagnose(Ridge(), X, y, time=np.arange(200), cv=cv)


@pytest.mark.parametrize("name", ["groups", "time", "sample_weight"])
def test_a_series_in_another_order_is_refused(name):
    X, y = table()
    with pytest.raises(InputError, match=f"{name} has the index of X in another order"):
        diagnose(Ridge(), X[::-1], y[::-1], **{name: pd.Series(np.arange(200) // 4)})


def test_code_keeps_set_output():
    X, y = table()
    chosen = make_column_transformer(("passthrough", ["a", "b"]))
    model = make_pipeline(SimpleImputer(), chosen, Ridge()).set_output(transform="pandas")
    report, names = diagnose(model, X, y), {}
    exec(report.to_dict()["best_estimator"], names)
    np.testing.assert_allclose(
        names["model"].fit(X, y).predict(X), report.best_estimator.predict(X)
    )


def test_code_starts_a_warm_model_afresh():
    X, y = table()
    model = RandomForestRegressor(5, max_depth=1, warm_start=True, random_state=0).fit(X, y)
    fix, names = diagnose(model, X, y, rivals=False).quick_fix, {"model": model}
    exec(fix.code, names)
    np.testing.assert_array_equal(
        names["model"].fit(X, y).predict(X), fix.estimator.fit(X, y).predict(X)
    )


class Brittle(DecisionTreeRegressor):
    """Fails on all the rows at any depth but its own."""

    def fit(self, X, y):
        if self.max_depth is not None and len(X) == 200:
            raise KeyError("depth")
        return super().fit(X, y)


def test_a_winner_that_cannot_be_fitted_gives_way():
    X, y = table()
    report = diagnose(Brittle(max_depth=None), X, y + 3 * table(seed=1)[1], rivals=False)
    assert report.verdict == "overfit"
    assert len(report.best_estimator.predict(X)) == 200


def test_nothing_but_an_input_error_leaves_a_diagnosis():
    class Secretive(Ridge):
        def get_params(self, deep=True):
            raise RuntimeError("none of your business")

    with pytest.raises(InputError, match="none of your business"):
        diagnose(Secretive(), *table())
