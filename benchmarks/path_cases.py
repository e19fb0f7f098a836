"""The models, tables and specialists that paths.py measures."""

from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.util import find_spec

import numpy as np
from scipy.special import expit
from sklearn import ensemble, linear_model, neighbors, svm, tree
from sklearn.base import is_classifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

from goodfit import PolynomialRegression

if find_spec("lightgbm"):
    import lightgbm
else:
    lightgbm = None


@dataclass
class Case:
    model: object
    param: str | None  # None for a learning curve
    values: Callable
    shape: tuple
    target: float | None  # the speed-up to reach; None for 0.9 × the values' sum over the largest
    specialists: dict = field(default_factory=dict)
    tight: dict = field(default_factory=dict)  # what makes the estimator converge
    exact: bool = True
    suites: str = "table small large tied"  # where it runs by default

    def draw(self, rows, columns):
        rng = np.random.default_rng(0)
        if columns == 1:
            X = rng.uniform(-1, 1, (rows, 1))
            return X, np.sin(4 * X[:, 0]) + rng.normal(0, 0.3, rows)
        X = rng.normal(size=(rows, columns))
        X += 0.5 * rng.normal(size=(rows, 1))
        signal = X[:, :10] @ rng.normal(size=min(columns, 10)) / 2 + np.sin(2 * X[:, 0])
        if is_classifier(self.model):
            return X, (rng.random(rows) < expit(signal)).astype(int)
        return X, signal + rng.normal(size=rows)


def fixed(values):
    return lambda X, y: list(values)


def lasso_alphas(least):
    def values(X, y):
        top = np.abs(X.T @ (y - y.mean())).max() / len(y)
        return list(top * np.geomspace(1, least, 50))

    return values


def ridge_cv(X, y, values, splits):
    linear_model.RidgeCV(values).fit(X, y)  # leave-one-out, which is its quick way


def lasso_cv(X, y, values, splits):
    linear_model.LassoCV(alphas=values, cv=splits).fit(X, y)


def logistic_cv(X, y, values, splits):
    linear_model.LogisticRegressionCV(Cs=values, cv=splits, refit=False).fit(X, y)


def adelie_path(X, y, values, splits):
    import adelie

    binary = y.dtype.kind == "i"
    for train, _ in splits:
        family = adelie.glm.binomial if binary else adelie.glm.gaussian
        penalties = 1 / (np.array(values) * len(train)) if binary else np.array(values)
        fit = adelie.grpnet(
            np.asfortranarray(X[train]),
            family(y[train].astype(float)),
            alpha=float(not binary),
            lmda_path=np.sort(penalties)[::-1].copy(),
            early_exit=False,
            progress_bar=False,
        )
        said = fit.betas @ X.T + fit.intercepts[:, None]
        np.mean((said > 0) == y if binary else (said - y) ** 2, axis=1)


def neighbour_graph(X, y, values, splits):
    """One query a fold, and the estimator on its precomputed graph."""
    for train, test in splits:
        graph = neighbors.KNeighborsTransformer(n_neighbors=max(values)).fit(X[train])
        graphs = [graph.transform(X[rows]) for rows in (train, test)]
        model = neighbors.KNeighborsRegressor(metric="precomputed").fit(graphs[0], y[train])
        for k in values:
            for rows, each in zip((train, test), graphs, strict=True):
                model.set_params(n_neighbors=k).score(each, y[rows])


def lightgbm_cv(X, y, values, splits):
    params = {"objective": "l2", "num_threads": 1, "verbose": -1}
    lightgbm.cv(params, lightgbm.Dataset(X, y), max(values), folds=splits, eval_train_metric=True)


RIDGE = (linear_model.Ridge(), "alpha", fixed(np.logspace(-3, 4, 50)))
LASSO = {
    "specialists": {"LassoCV": lasso_cv, "adelie": adelie_path},
    "tight": {"tol": 1e-10, "max_iter": 100_000},
}
DEGREES, DEPTHS, ROUNDS = fixed(range(1, 16)), fixed(range(1, 21)), fixed(range(5, 51, 5))
TREE = tree.DecisionTreeRegressor(random_state=0)
QUICK = "table small tied"
CASES = {
    "ridge": Case(*RIDGE, (20_000, 100), 120, {"RidgeCV": ridge_cv}),
    "wide ridge": Case(*RIDGE, (500, 2000), 30, {"RidgeCV": ridge_cv}, suites="table small large"),
    "degree": Case(
        make_pipeline(PolynomialFeatures(), linear_model.LinearRegression()),
        "polynomialfeatures__degree",
        DEGREES,
        (20_000, 1),
        60,
    ),
    "PolynomialRegression": Case(PolynomialRegression(), "degree", DEGREES, (20_000, 1), 60),
    "lasso": Case(linear_model.Lasso(), "alpha", lasso_alphas(1e-3), (5000, 300), 60, **LASSO),
    "wide lasso": Case(
        linear_model.Lasso(), "alpha", lasso_alphas(1e-2), (200, 3000), 12, **LASSO, suites="table"
    ),
    "logistic": Case(
        linear_model.LogisticRegression(),
        "C",
        fixed(np.logspace(-4, 3, 20)),
        (10_000, 50),
        12,
        {"LogisticRegressionCV": logistic_cv, "adelie": adelie_path},
        {"tol": 1e-10, "solver": "newton-cholesky"},
    ),
    "kNN": Case(
        neighbors.KNeighborsRegressor(),
        "n_neighbors",
        fixed(range(1, 51)),
        (10_000, 10),
        400,
        {"precomputed graph": neighbour_graph},
        suites=QUICK,
    ),
    "pruning": Case(
        TREE,
        "ccp_alpha",
        lambda X, y: list(y.var() * np.geomspace(1e-5, 0.03, 30)),
        (10_000, 20),
        35,
        suites=QUICK,
    ),
    "tree depth": Case(TREE, "max_depth", DEPTHS, (10_000, 20), 10, exact=False),
    "forest depth": Case(
        ensemble.RandomForestRegressor(10, random_state=0),
        "max_depth",
        DEPTHS,
        (3000, 10),
        10,
        exact=False,
        suites=QUICK,
    ),
    "forest size": Case(
        ensemble.RandomForestClassifier(random_state=0),
        "n_estimators",
        ROUNDS,
        (3000, 10),
        None,
        suites=QUICK,
    ),
    "boosting": Case(
        ensemble.HistGradientBoostingRegressor(random_state=0), "max_iter", ROUNDS, (5000, 20), None
    ),
    "LightGBM": Case(
        lightgbm and lightgbm.LGBMRegressor(n_jobs=1, verbose=-1),
        "n_estimators",
        ROUNDS,
        (5000, 20),
        None,
        {"lgb.cv": lightgbm_cv},
    ),
    "SVM": Case(svm.SVC(), "C", fixed(np.logspace(-2, 2, 10)), (2000, 20), 0, suites=QUICK),
    "learning curve": Case(
        linear_model.Ridge(), None, fixed(np.linspace(0.1, 1, 10)), (20_000, 100), 8
    ),
    "no path": Case(TREE, "min_samples_leaf", fixed(range(1, 21)), (300, 5), 0.95, suites="table"),
}
