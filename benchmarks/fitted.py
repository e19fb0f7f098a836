"""A million predictions beside reading them, and fitted searches beside their own time and truth."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import loguniform
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestClassifier
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeClassifier
from worlds import WORLDS

import goodfit
from goodfit.cli.audit_table import audit_table
from goodfit.diagnosis.options import Options
from goodfit.tables.options import ReadOptions

ROWS = 1_000_000


def timed(function, *arguments, **named):
    """The result, and the processor time of all threads."""
    started = time.process_time()
    return function(*arguments, **named), time.process_time() - started


def a_million():
    rng = np.random.default_rng(0)
    signal, noise = rng.normal(size=(2, ROWS))
    tables = {
        "quantities": {"y": signal + noise, "p": 2 * signal},
        "probabilities": {"y": 1 * (rng.random(ROWS) < expit(signal)), "p": expit(3 * signal)},
    }
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "predictions.csv"))
        for name, columns in tables.items():
            pd.DataFrame(columns).assign(part=rng.choice(["train", "test"], ROWS)).to_csv(
                path, index=False
            )
            jobs = [
                (audit_table, path, ReadOptions(), "y", ["p"], "part", None, Options(0)),
                (goodfit.read_table, path),
                (pd.read_csv, path),
            ]
            audit, ours, pandas = (min(timed(*job)[1] for _ in range(3)) for job in jobs)
            print(
                f"{name}: {audit / ours:.1f} times read_table, {audit / pandas:.1f} times read_csv"
            )


def trees(seed):
    space = {"max_features": range(1, 10), "max_depth": range(1, 6), "random_state": range(100)}
    return RandomizedSearchCV(DecisionTreeClassifier(), space, n_iter=100, random_state=seed)


def search_time():
    boosting = {"learning_rate": loguniform(0.02, 0.3), "max_leaf_nodes": range(3, 32)}
    forest = {"max_depth": [3, 6, None], "max_features": [2, 5], "min_samples_leaf": [1, 5]}
    kernel = {"C": np.logspace(-1, 2, 7), "gamma": np.logspace(-3, 0, 7)}
    cases = {
        "100 trees": (trees(0), "plane", 150),
        "49 SVMs": (GridSearchCV(SVR(), kernel), "hinges", 800),
        "12 forests": (GridSearchCV(RandomForestClassifier(50), forest), "corner", 600),
        "20 boosters": (
            RandomizedSearchCV(
                HistGradientBoostingRegressor(), boosting, n_iter=20, random_state=0
            ),
            "hinges",
            1000,
        ),
    }
    for name, (search, world, rows) in cases.items():
        X, y = WORLDS[world].draw(rows, 0)
        own = timed(search.fit, X, y)[1]
        print(
            f"{name}: {timed(goodfit.diagnose, search, X, y, n_jobs=1)[1] / own:.1f} times the search"
        )


def search_honesty(seeds=12):
    """The scores, less the pick's accuracy on fresh rows."""
    for name, signal in (("some signal", True), ("random labels", False)):
        found = []
        for seed in range(seeds):
            X, y = WORLDS["plane"].draw(5_120, seed)
            y = y if signal else np.random.default_rng(seed).integers(0, 2, len(y))
            search = trees(seed).fit(X[:120], y[:120])
            tuning = goodfit.diagnose(search, X[:120], y[:120], rivals=False, n_jobs=1).tuning
            truth = search.score(X[120:], y[120:])
            found.append((tuning.best_score - truth, tuning.honest_score - truth, tuning.overfit))
        best, honest, reported = np.mean(found, axis=0)
        print(f"{name}: best_score_ {best:+.3f}, honest {honest:+.3f}, reported in {reported:.0%}")


if __name__ == "__main__":
    a_million()
    search_time()
    search_honesty()
