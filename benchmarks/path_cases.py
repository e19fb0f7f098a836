"""The models, tables and specialists that paths.py measures."""

from collections.abc import Callable
from dataclasses import dataclass, field

import lightgbm
import numpy as np
from scipy.signal import lfilter
from scipy.special import expit
from sklearn import datasets, ensemble, linear_model, neighbors, svm, tree
from sklearn.base import is_classifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler, scale

from goodfit import PolynomialRegression

COLUMNS = {
    "independent": lambda rng, shape: rng.uniform(-2, 2, shape),
    "correlated": lambda rng, shape: lfilter([0.8], [1, -0.6], rng.normal(size=shape)),
    "skewed": lambda rng, shape: rng.gamma(2, rng.uniform(0.3, 1.5, shape[1]), shape),
}


def with_target(X, rng, classes):
    """Ten columns matter, and one of them in a curve."""
    used = scale(X[:, rng.permutation(X.shape[1])[:10]])
    signal = used @ rng.normal(size=used.shape[1]) / 2 + np.sin(2 * used[:, 0])
    noise = rng.random(len(X)) if classes else rng.normal(size=len(X))
    return X, (noise < expit(signal)).astype(int) if classes else signal + noise


def drawn(rows, columns):
    def tables(model):
        for seed, (name, draw) in enumerate(COLUMNS.items(), 100):
            rng = np.random.default_rng(seed)
            yield name, *with_target(draw(rng, (rows, columns)), rng, is_classifier(model))

    return f"{rows:,} × {columns:,}", tables


def real(*names):
    def tables(_):
        for name in names:
            yield name.replace("_", " "), *getattr(datasets, f"load_{name}")(return_X_y=True)

    return ", ".join(names).replace("_", " "), tables


def tied(model):
    """From few ties to nearly all."""
    rng, classes = np.random.default_rng(100), is_classifier(model)
    X, y = datasets.load_digits(return_X_y=True)
    yield "digits", X, y if classes else y.astype(float)
    yield "one decimal", *with_target(rng.normal(size=(1500, 8)).round(1), rng, classes)
    yield "counts", *with_target(rng.poisson(2, (1500, 5)).astype(float), rng, classes)


def lasso_cv(model, X, y, grid, splits):
    stop = {"tol": model.tol, "max_iter": model.max_iter}
    linear_model.LassoCV(alphas=grid["alpha"], cv=splits, **stop).fit(X, y)


def logistic_cv(model, X, y, grid, splits):
    linear_model.LogisticRegressionCV(Cs=grid["C"], cv=splits, refit=False).fit(X, y)


def adelie_path(model, X, y, grid, splits):
    import adelie

    for train, _ in splits:
        fit = adelie.grpnet(
            np.asfortranarray(X[train]),
            adelie.glm.gaussian(y[train]),
            lmda_path=np.array(grid["alpha"]),
            early_exit=False,
            progress_bar=False,
        )
        np.mean((fit.betas @ X.T + fit.intercepts[:, None] - y) ** 2, axis=1)


@dataclass
class Case:
    model: object
    grid: dict | Callable  # or a function of the table; empty for a learning curve
    tables: tuple  # a description, and a function of the model that yields (name, X, y)
    specialists: dict = field(default_factory=dict)  # that score the same values on the same folds
    search: bool = False  # GridSearchCV, in place of a curve
    exact: bool = True
    slow: bool = False  # run only when it is named


def lasso_alphas(least):
    def grid(X, y):
        top = np.abs(X.T @ (y - y.mean())).max() / len(y)
        return {"alpha": list(top * np.geomspace(1, least, 50))}

    return grid


def pruning_alphas(X, y):
    return {"ccp_alpha": list(y.var() * np.geomspace(1e-5, 0.03, 30))}


def scaled(model):
    return make_pipeline(StandardScaler(), model)


RIDGE, ALPHAS = linear_model.Ridge(), {"alpha": np.logspace(-3, 4, 50)}
LASSO, LASSOS = linear_model.Lasso(), {"LassoCV": lasso_cv, "adelie": adelie_path}
LOGISTIC, STRENGTHS = linear_model.LogisticRegression(), np.logspace(-3, 3, 13)
TREE, DEPTHS = tree.DecisionTreeRegressor(random_state=0), {"max_depth": range(1, 21)}
DEGREES, ROUNDS, KS = range(1, 16), range(5, 51, 5), {"n_neighbors": range(1, 51)}
REAL, TIED = real("digits", "breast_cancer", "wine"), ("tied values", tied)
CASES = {
    "ridge": Case(RIDGE, ALPHAS, drawn(20_000, 100)),
    "wide ridge": Case(RIDGE, ALPHAS, drawn(500, 2000)),
    "degree": Case(
        make_pipeline(PolynomialFeatures(), linear_model.LinearRegression()),
        {"polynomialfeatures__degree": DEGREES},
        drawn(20_000, 1),
    ),
    "PolynomialRegression": Case(PolynomialRegression(), {"degree": DEGREES}, drawn(20_000, 1)),
    "lasso": Case(LASSO, lasso_alphas(1e-3), drawn(5000, 300), LASSOS),
    "wide lasso": Case(LASSO, lasso_alphas(1e-2), drawn(200, 3000)),
    "wide lasso, converged": Case(
        linear_model.Lasso(tol=1e-7, max_iter=100_000),
        lasso_alphas(1e-2),
        drawn(200, 3000),
        LASSOS,
        slow=True,
    ),
    "logistic": Case(
        LOGISTIC,
        {"C": np.logspace(-4, 3, 20)},
        drawn(10_000, 50),
        {"LogisticRegressionCV": logistic_cv},
    ),
    "logistic search": Case(
        scaled(LOGISTIC), {"logisticregression__C": STRENGTHS}, REAL, search=True
    ),
    "logistic search, unscaled": Case(LOGISTIC, {"C": STRENGTHS}, REAL, search=True),
    "SVM": Case(svm.SVC(), {"C": np.logspace(-2, 2, 10)}, drawn(1500, 20)),
    "SVM search": Case(
        scaled(svm.SVC()),
        {"svc__C": [0.1, 1, 10, 100], "svc__gamma": [1e-3, 0.01, 0.1]},
        REAL,
        search=True,
    ),
    "kNN": Case(neighbors.KNeighborsRegressor(), KS, drawn(4000, 10)),
    "kNN, large": Case(neighbors.KNeighborsRegressor(), KS, drawn(10_000, 10), slow=True),
    "kNN, tied classes": Case(neighbors.KNeighborsClassifier(), KS, TIED),
    "kNN, tied quantities": Case(neighbors.KNeighborsRegressor(), KS, TIED),
    "pruning": Case(TREE, pruning_alphas, drawn(5000, 20)),
    "tree depth": Case(TREE, DEPTHS, drawn(5000, 20), exact=False),
    "forest depth": Case(
        ensemble.RandomForestRegressor(10, random_state=0), DEPTHS, drawn(1500, 10), exact=False
    ),
    "forest size": Case(
        ensemble.RandomForestClassifier(random_state=0), {"n_estimators": ROUNDS}, drawn(1500, 10)
    ),
    "boosting": Case(
        ensemble.HistGradientBoostingRegressor(random_state=0),
        {"max_iter": ROUNDS},
        drawn(5000, 20),
    ),
    "LightGBM": Case(
        lightgbm.LGBMRegressor(n_jobs=1, verbose=-1), {"n_estimators": ROUNDS}, drawn(5000, 20)
    ),
    "learning curve": Case(RIDGE, {}, drawn(20_000, 100)),
    "no path": Case(TREE, {"min_samples_leaf": range(1, 21)}, drawn(300, 5)),
}
