"""Topics on how models are trained and tested."""

import numpy as np
import pandas as pd
from sklearn.datasets import make_friedman1
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import goodfit
from goodfit.demo.example import Example
from goodfit.show.page import Chart, Line


def early_stopping() -> Example:
    X, y = make_friedman1(1200, noise=5, random_state=0)
    model = GradientBoostingRegressor(
        n_estimators=300, learning_rate=0.2, max_depth=2, random_state=0
    )
    model.fit(X[:200], y[:200])
    errors = (np.array(list(model.staged_predict(X))) - y) ** 2
    log = {"loss": errors[:, :200].mean(axis=1), "val_loss": errors[:, 200:].mean(axis=1)}
    best = int(log["val_loss"].argmin())
    return Example(
        f"Each round of boosting lowers the training error, but on held-out rows it is lowest "
        f"after {best + 1} rounds, at {log['val_loss'][best]:.1f}, and ends at "
        f"{log['val_loss'][-1]:.1f}. Stopping at that point is a cure that costs nothing.",
        [goodfit.diagnose_log(log).chart()],
    )


def memorised_id() -> Example:
    rng = np.random.default_rng(0)
    patient = np.arange(80).repeat(8)
    visits = pd.DataFrame({"patient": patient, "pulse": rng.normal(70, 9, len(patient))})
    ill = rng.integers(2, size=80)[patient]
    tree, depths = DecisionTreeClassifier(), {"max_depth": [1, 2, 4, 8, 12, 16, 24, 32]}
    shuffled, by_patient = (
        1
        - goodfit.sweep(
            tree, visits, ill, depths, scoring="accuracy", groups=groups, n_jobs=1
        ).to_frame()["error"]
        for groups in (None, rng.permutation(80)[patient])
    )
    lines = [
        Line(depths["max_depth"], shuffled, "other visits of the same patients", "train"),
        Line(depths["max_depth"], by_patient, "new patients", "held_out"),
    ]
    return Example(
        f"Who is ill here is a coin toss, yet shuffled cross-validation gives a deep tree "
        f"{shuffled.iloc[-1]:.0%}, because it memorises each patient's number and meets that "
        f"patient again. On new patients it gets {by_patient.iloc[-1]:.0%}, so goodfit looks for "
        "such columns and splits by them.",
        [Chart("A memorised ID fools shuffled splits", "max_depth", "accuracy", lines)],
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
    on_test, on_fresh = np.array(scores).T
    tries = np.arange(1, len(scores) + 1)
    kept = [on_test[:count].argmax() for count in tries]
    lines = [
        Line(tries, on_test[kept], "on the test rows that chose it", "train"),
        Line(tries, on_fresh[kept], "on fresh rows", "held_out"),
    ]
    title = "The more you try, the more the winner flatters"
    return Example(
        f"The labels are coin tosses, yet the best of {len(tries)} models scores "
        f"{on_test.max():.0%} on the test rows that chose it, and {on_fresh[kept[-1]]:.0%} on "
        "fresh ones. Choosing is a kind of fitting, so goodfit corrects its winner's error for "
        "the choice.",
        [Chart(title, "models tried", "accuracy", lines, log_x=True)],
    )


def network() -> Example:
    from goodfit.nets import NetRegressor

    X, y = make_friedman1(200, noise=4, random_state=0)
    net = NetRegressor(hidden=(128, 128), epochs=150, early_stopping=False, random_state=0)
    tuned = goodfit.sweep(
        net, X, y, {"l2": [0.0, 0.001, 0.01, 0.03, 0.1, 0.3, 1.0]}, cv=5, n_jobs=1
    )
    curve = tuned.curve
    return Example(
        f"A wide network all but memorises 200 noisy rows: it errs by {curve.train[-1]:.1f} on "
        f"them and by {curve.held_out[-1]:.1f} on new ones. Of seven L2 penalties, trained side "
        f"by side as one stack, {tuned.best['l2']:g} does best, with "
        f"{curve.held_out[curve.best]:.1f}.",
        [tuned.chart()],
    )
