"""Topics on two classes with some wrong labels."""

from typing import Any

import numpy as np
from sklearn.datasets import make_moons
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from goodfit.demo.example import Example, Rows, measure, slider
from goodfit.show.page import Chart, Field, Points, Slider
from goodfit.show.words import number
from goodfit.studies.sweep.axis_curve import AxisCurve

FLIPPED = 0.08


def _moons(rows: int, seed: int) -> Rows:
    X, y = make_moons(rows, noise=0.2, random_state=seed)
    return X, y ^ (np.random.default_rng(seed).random(rows) < FLIPPED)


def _regions(param: str, fits: dict[int, Any], rows: Rows) -> tuple[AxisCurve, Slider]:
    X, y = rows
    across, up = (np.linspace(column.min() - 0.2, column.max() + 0.2, 100) for column in X.T)
    mesh = np.column_stack([each.ravel() for each in np.meshgrid(across, up)])
    fields = [
        [Field(across, up, fit.predict(mesh).reshape(len(up), -1), ["upper moon", "lower moon"])]
        for fit in fits.values()
    ]
    title = "Training rows, over the model's answers"
    frame = Chart(title, "first input", "second input", [Points(X[:, 0], X[:, 1], shade=y)])
    curve = measure(param, fits, rows, _moons(4000, seed=99))
    return curve, slider(curve, frame, fields)


def boundaries() -> Example:
    rows = _moons(120, seed=1)

    def model(degree: int) -> Any:
        logistic = LogisticRegression(C=1e6, solver="newton-cholesky", max_iter=1000)
        return make_pipeline(
            StandardScaler(), PolynomialFeatures(degree), StandardScaler(), logistic
        )

    fits = {degree: model(degree).fit(*rows) for degree in (1, 2, 3, 4, 5, 7, 10)}
    curve, picture = _regions("degree", fits, rows)
    wrong = [number(each) for each in curve.held_out]
    return Example(
        f"A straight boundary, of degree 1, cannot part two moons and gets {wrong[0]}% of new "
        f"rows wrong, while degree {curve.values[curve.best]} follows them and gets "
        f"{wrong[curve.best]}% wrong. Degree {max(fits)} also bends around the "
        f"{FLIPPED:.0%} of labels that are mistaken, and gets {wrong[-1]}% wrong.",
        [picture],
    )


def neighbours() -> Example:
    rows = _moons(300, seed=2)
    fits = {k: KNeighborsClassifier(k).fit(*rows) for k in (201, 101, 51, 25, 11, 5, 3, 1)}
    curve, picture = _regions("neighbours", fits, rows)
    wrong = [number(each) for each in curve.held_out]
    return Example(
        f"With one neighbour every training row is its own answer, mistaken labels too, and "
        f"{wrong[-1]}% of new rows come out wrong. A vote of {curve.values[curve.best]} "
        f"outvotes the mistaken labels ({wrong[curve.best]}% wrong), and a vote of {max(fits)} "
        f"outvotes the pattern ({wrong[0]}%).",
        [picture],
    )
