"""Seeded reports, held to what they were. Run this file with Python to renew them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes, load_wine, make_moons
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import goodfit

FOLDER = Path(__file__).with_name("snapshots")


def wave(rows, columns=2):
    rng = np.random.default_rng(rows)
    X = rng.uniform(size=(rows, columns))
    return X, np.sin(6 * X[:, 0]) + 0.3 * rng.normal(size=rows)


def plane(rows):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 3))
    return X, X[:, 0] + rng.normal(size=rows)


def subjects():
    rng, who = np.random.default_rng(0), np.arange(40).repeat(6)
    X = pd.DataFrame(rng.normal(size=(40, 3))[who] + 0.05 * rng.normal(size=(240, 3)))
    return X.add_prefix("x").assign(patient=who), rng.normal(size=40)[who] + X[0]


MOONS = make_moons(150, noise=0.25, random_state=0)
ALONE = {"rivals": False}
CASES = {
    "overfit": (DecisionTreeRegressor(), load_diabetes(return_X_y=True), {"cv": 4}),
    "underfit": (LogisticRegression(), MOONS, {}),
    "good": (Ridge(), plane(200), {}),
    "classes": (
        make_pipeline(StandardScaler(), LogisticRegression()),
        load_wine(return_X_y=True),
        {"cv": 3},
    ),
    "few_rows": (Ridge(), plane(15), {}),
    "rounds": (HistGradientBoostingRegressor(max_iter=3), wave(200), {"cv": 3} | ALONE),
    "rounding": (
        make_pipeline(PolynomialFeatures(8), LinearRegression()),
        (200 + 300 * wave(90, 1)[0], wave(90, 1)[1]),
        ALONE,
    ),
    "subjects": (KNeighborsRegressor(1), subjects(), ALONE),
    "test_rows": (KNeighborsClassifier(1), MOONS, {"test": 0.3, "scoring": "roc_auc", "cv": 3}),
    "f1": (
        DecisionTreeClassifier(),
        MOONS,
        {"scoring": "f1", "grid": {"criterion": ["entropy"]}} | ALONE,
    ),
    "labels": (LinearSVC(C=1e-3), MOONS, {"sample_weight": np.arange(150) % 3, "cv": 3}),
    "forward": (
        Ridge(),
        wave(120),
        {"time": np.arange(120), "scoring": "neg_root_mean_squared_error"},
    ),
}


def report_of(name):
    model, (X, y), options = CASES[name]
    return goodfit.diagnose(model, X, y, n_jobs=1, **options).to_dict()


def assert_same(found, wanted, path="report"):
    if isinstance(wanted, dict):
        assert found.keys() == wanted.keys(), path
        for key in wanted:
            assert_same(found[key], wanted[key], f"{path}.{key}")
    elif isinstance(wanted, list):
        assert len(found) == len(wanted), path
        for place, pair in enumerate(zip(found, wanted, strict=True)):
            assert_same(*pair, f"{path}[{place}]")
    elif isinstance(wanted, float):  # other processors round otherwise, which solvers magnify
        assert found == pytest.approx(wanted, rel=1e-3, abs=1e-4), path
    else:
        assert found == wanted, path


@pytest.mark.parametrize("name", CASES)
def test_the_report_is_as_it_was(name):
    assert_same(report_of(name), json.loads((FOLDER / f"{name}.json").read_text("utf-8")))


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name in CASES:
        (FOLDER / f"{name}.json").write_text(json.dumps(report_of(name)) + "\n", "utf-8")
