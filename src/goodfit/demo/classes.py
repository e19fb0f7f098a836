"""Topics on two classes with some wrong labels."""

from typing import Any

import numpy as np
from sklearn.datasets import make_moons
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

import goodfit
from goodfit.demo.example import Example
from goodfit.show.page import Chart, Field, Points

FLIPPED = 0.08


def _moons(rows: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    X, y = make_moons(rows, noise=0.2, random_state=seed)
    return X, y ^ (np.random.default_rng(seed).random(rows) < FLIPPED)


def _boundary(model: Any, name: str, X: np.ndarray, y: np.ndarray) -> Chart:
    across, up = (np.linspace(column.min() - 0.2, column.max() + 0.2, 100) for column in X.T)
    mesh = np.column_stack([each.ravel() for each in np.meshgrid(across, up)])
    regions = Field(across, up, model.predict(mesh).reshape(len(up), -1), ["one moon", "the other"])
    title = f"{name}: {model.score(X, y):.0%} right in training, {_score(model):.0%} on new rows"
    return Chart(title, "", "", [regions, Points(X[:, 0], X[:, 1], shade=y)])


def _score(model: Any) -> float:
    return float(model.score(*_moons(4000, seed=99)))


def boundaries() -> Example:
    X, y = _moons(120, seed=1)

    def model(degree: int) -> Any:
        logistic = LogisticRegression(C=1e6, solver="newton-cholesky", max_iter=1000)
        return make_pipeline(
            StandardScaler(), PolynomialFeatures(degree), StandardScaler(), logistic
        )

    names = {1: "Underfit", 3: "Good", 10: "Overfit"}
    fits = {degree: model(degree).fit(X, y) for degree in names}
    tuned = goodfit.sweep(
        model(3), X, y, {"polynomialfeatures__degree": [1, 2, 3, 5, 7, 10]}, cv=5, n_jobs=1
    )
    return Example(
        f"A straight boundary cannot part two moons and gets {_score(fits[1]):.0%} of new rows "
        f"right, while degree 3 follows them and gets {_score(fits[3]):.0%}. Degree 10 also bends "
        f"around the {FLIPPED:.0%} of labels that are wrong, and falls to {_score(fits[10]):.0%}.",
        [tuned.chart(), *(_boundary(fits[d], f"{names[d]}, degree {d}", X, y) for d in names)],
    )


def neighbours() -> Example:
    X, y = _moons(300, seed=2)
    tuned = goodfit.sweep(KNeighborsClassifier(1), X, y, n_jobs=1)
    best = tuned.best["n_neighbors"]
    fits = {k: KNeighborsClassifier(k).fit(X, y) for k in (1, best, 200)}
    return Example(
        f"With one neighbour every training row is its own answer, wrong labels too, and "
        f"{_score(fits[1]):.0%} of new rows come out right. A vote of {best} outvotes the wrong "
        f"labels ({_score(fits[best]):.0%}), and a vote of 200 outvotes the pattern "
        f"({_score(fits[200]):.0%}).",
        [tuned.chart(), *(_boundary(fit, f"k={k}", X, y) for k, fit in fits.items())],
    )
