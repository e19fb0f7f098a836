"""Topics on how models are trained and tested."""

from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.datasets import make_friedman1
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import goodfit
from goodfit.demo.example import Example, measure, slider
from goodfit.demo.sine import NEW_ROWS, fit_line, noisy_sine, points, sine_chart
from goodfit.show.page import Chart, Line
from goodfit.show.words import number


def early_stopping() -> Example:
    rows = noisy_sine(60, seed=1)
    fits = {
        rounds: GradientBoostingRegressor(n_estimators=rounds, max_depth=2, random_state=0).fit(
            *rows
        )
        for rounds in (1, 3, 5, 10, 20, 30, 50, 100, 200, 500)
    }
    curve = measure("rounds", fits, rows, NEW_ROWS)
    frame = sine_chart("The fit after this many rounds", [points(rows)])
    return Example(
        f"Each round of boosting lowers the training error, but on new rows the error is lowest "
        f"after about {curve.values[curve.best]} rounds, at {number(curve.held_out[curve.best])}, "
        f"and has risen to {number(curve.held_out[-1])} after {max(fits)}. Stopping at the lowest "
        "point is a cure that costs nothing.",
        [slider(curve, frame, [[fit_line(fit)] for fit in fits.values()])],
    )


def memorised_id() -> Example:
    rng = np.random.default_rng(0)
    patient = np.arange(80).repeat(8)
    visits = pd.DataFrame({"patient": patient, "pulse": rng.normal(70, 9, len(patient))})
    ill = rng.integers(2, size=80)[patient]
    tree, depths = DecisionTreeClassifier(), {"max_depth": [1, 2, 4, 8, 12, 16, 24, 32]}
    sweeps = (
        goodfit.sweep(tree, visits, ill, depths, scoring="accuracy", groups=groups, n_jobs=1)
        for groups in (None, rng.permutation(80)[patient])
    )
    shuffled, by_patient = (100 * (1 - each.to_frame()["error"]) for each in sweeps)
    lines = [
        Line(depths["max_depth"], shuffled, "other visits of the same patients", "train"),
        Line(depths["max_depth"], by_patient, "new patients", "held_out"),
        _chance(depths["max_depth"]),
    ]
    return Example(
        f"Who is ill here is a coin toss, yet shuffled cross-validation gives a deep tree "
        f"{shuffled.iloc[-1]:.0f}% right, because it memorises each patient's number and meets "
        f"that patient again. On new patients it gets {by_patient.iloc[-1]:.0f}%, so goodfit looks "
        "for such columns and splits by them.",
        [Chart("A memorised ID fools shuffled splits", "depth of the tree", "% right", lines)],
    )


def tuning_on_the_test_set() -> Example:
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(3160, 100)), rng.integers(2, size=3160)
    train, test, fresh = slice(100), slice(100, 160), slice(160, None)
    scores = []
    for _ in range(200):
        columns = X[:, rng.choice(X.shape[1], 5, replace=False)]
        model = LogisticRegression().fit(columns[train], y[train])
        scores.append([model.score(columns[rows], y[rows]) for rows in (test, fresh)])
    on_test, on_fresh = 100 * np.array(scores).T
    tries = np.arange(1, len(scores) + 1)
    # Averaged over the order of trying, since one order may meet a lucky model at once.
    orders = rng.permuted(np.tile(tries - 1, (200, 1)), axis=1)
    ranking = np.argsort(on_test, kind="stable")
    kept = ranking[np.maximum.accumulate(orders, axis=1)]
    lines = [
        Line(tries, on_test[kept].mean(axis=0), "on the test rows that chose it", "train"),
        Line(tries, on_fresh[kept].mean(axis=0), "on fresh rows", "held_out"),
        _chance(tries.tolist()),
    ]
    title = "The more you try, the more the winner flatters"
    return Example(
        f"The labels are coin tosses, yet the best of {len(tries)} models scores "
        f"{on_test.max():.0f}% on the test rows that chose it, and {on_fresh[ranking[-1]]:.0f}% on "
        "fresh ones. Choosing is a kind of fitting, so goodfit corrects its winner's error for "
        "the choice.",
        [
            Chart(
                title, "models tried (log scale)", "% right, for the best so far", lines, log_x=True
            )
        ],
    )


def network() -> Example:
    from goodfit.nets import NetRegressor

    X, y = make_friedman1(200, noise=4, random_state=0)
    net = NetRegressor(hidden=(128, 128), epochs=150, early_stopping=False, random_state=0)
    penalties = {"l2": [0.0, 0.001, 0.01, 0.03, 0.1, 0.3, 1.0]}
    scoring = "neg_root_mean_squared_error"
    curve = goodfit.sweep(net, X, y, penalties, scoring=scoring, cv=5, n_jobs=1).curve
    curve = replace(curve, param="penalty", own=None, simplest=curve.best)
    picture = slider(curve, None, [[] for _ in curve.values])
    errors = replace(picture.charts[0], x_label="penalty, from strong on the left to none")
    return Example(
        f"With no penalty, a wide network all but memorises 200 noisy rows: it errs by "
        f"{number(curve.train[-1])} on them and by {number(curve.held_out[-1])} on new ones. Of "
        f"seven L2 penalties on its weights, {curve.values[curve.best]:g} does best, with "
        f"{number(curve.held_out[curve.best])}.",
        [replace(picture, charts=[errors])],
    )


def _chance(x: list[int]) -> Line:
    return Line([x[0], x[-1]], [50, 50], "a coin toss", "truth", dashed=True)
