"""Learn the boosters' shapes in families/kinds/portfolio.py.

Random shapes are fitted on real tables and simulated worlds, and scored on fresh rows at their best
number of rounds. Shapes are then picked one at a time, each the one that most lowers the
regret of the best picked so far (Salinas and Erickson, "TabRepo", 2023).
"""

import argparse
import pickle
import time
import warnings
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
from real_tables import LEARNING, Table, tables
from sklearn.model_selection import ParameterSampler
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from worlds import WORLDS

import goodfit

ROUNDS = [5, 10, 20, 30, 50, 70, 100, 150]
RATES = [0.05, 0.1, 0.2]
SPACES = {
    "lightgbm": {
        "num_leaves": [2, 3, 4, 6, 8, 12, 16, 32],
        "min_child_samples": [2, 3, 5, 10, 20, 40],
        "colsample_bytree": [0.3, 0.5, 0.7, 1.0],
        "subsample": [0.5, 0.7, 0.9],
        "reg_lambda": [0.1, 1.0, 3.0, 10.0],
        "extra_trees": [True, True, False],
        "cat_smooth": [10, 50],
        "min_data_per_group": [10, 100],
        "learning_rate": RATES,
    },
    "linear leaves": {
        "num_leaves": [2, 4, 8, 16],
        "min_child_samples": [10, 20, 40],
        "colsample_bytree": [0.5, 1.0],
        "subsample": [0.7],
        "reg_lambda": [1.0, 10.0],
        "linear_lambda": [1.0, 10.0, 100.0],
        "extra_trees": [True, False],
        "learning_rate": RATES,
    },
    "xgboost": {
        "max_depth": [1, 2, 3, 4, 6, 8],
        "min_child_weight": [1, 3, 10],
        "colsample_bynode": [0.15, 0.3, 0.5, 1.0],
        "subsample": [0.5, 0.7, 0.9],
        "reg_lambda": [1.0, 10.0, 30.0],
        "max_cat_to_onehot": [4, 64],
        "learning_rate": RATES,
    },
    "catboost": {
        "depth": [2, 4, 6],
        "l2_leaf_reg": [1.0, 3.0, 10.0],
        "rsm": [0.3, 0.6, 1.0],
        "random_strength": [0.3, 1.0, 3.0],
        "learning_rate": [0.1, 0.2],
    },
}
DRAWS = {"lightgbm": 56, "linear leaves": 14, "xgboost": 30, "catboost": 10}
SIMULATED = {"saddle": 300, "fading": 900, "hinges": 900, "cells": 300, "vote": 300, "corner": 900}


def learning_tables():
    yield from tables(LEARNING)
    for name, rows in SIMULATED.items():
        (X, y), (fresh_X, fresh_y) = WORLDS[name].draw(rows, 1), WORLDS[name].draw(1500, 2)
        yield Table(name, pd.DataFrame(X), y, pd.DataFrame(fresh_X), fresh_y)


def staged_predictions(space, shape, table):
    """The fresh rows' predictions at each of ROUNDS."""
    X, fresh, task = table.X, table.fresh_X, "Regressor" if table.regression else "Classifier"
    method, most = "predict" if table.regression else "predict_proba", ROUNDS[-1]
    if space in ("linear leaves", "catboost"):
        steps = make_pipeline(goodfit.TableEncoder(), goodfit.Clip(), StandardScaler())
        X, fresh = steps.fit_transform(X), steps.transform(fresh)
    if space == "xgboost":
        model = getattr(import_module("xgboost"), f"XGB{task}")(
            n_estimators=most, n_jobs=1, enable_categorical=True, **shape
        )
        predict = getattr(model.fit(X, table.y), method)
        return [predict(fresh, iteration_range=(0, rounds)) for rounds in ROUNDS]
    if space == "catboost":
        model = getattr(import_module("catboost"), f"CatBoost{task}")(
            most, thread_count=1, verbose=0, allow_writing_files=False, border_count=64, **shape
        )
        predict = getattr(model.fit(X, table.y), method)
        return [predict(fresh, ntree_end=rounds, thread_count=1) for rounds in ROUNDS]
    model = getattr(import_module("lightgbm"), f"LGBM{task}")(
        n_estimators=most,
        n_jobs=1,
        verbose=-1,
        subsample_freq=1,
        linear_tree=space != "lightgbm",
        **shape,
    )
    predict = getattr(model.fit(X, table.y), method)
    return [predict(fresh, num_iteration=rounds) for rounds in ROUNDS]


def measure(space):
    """The shapes, and their (shapes, tables, rounds) losses and (shapes, tables) seconds."""
    shapes, losses, seconds = (
        list(ParameterSampler(SPACES[space], DRAWS[space], random_state=0)),
        [],
        [],
    )
    for table in learning_tables():
        table = replace(table, fresh_X=table.fresh_X[:1500], fresh_y=table.fresh_y[:1500])
        for shape in shapes:
            started = time.process_time()
            losses.append([table.loss(each) for each in staged_predictions(space, shape, table)])
            seconds.append(time.process_time() - started)
    by_table = np.reshape(losses, (-1, len(shapes), len(ROUNDS)))
    return shapes, by_table.swapaxes(0, 1), np.reshape(seconds, (-1, len(shapes))).T


def pick(shapes, losses, seconds, count):
    """By the root of the regret, since more rounds later close most of a large one."""
    regret = np.log(losses.min(axis=2) / losses.min(axis=(0, 2)))
    best = np.full(regret.shape[1], np.inf)
    for _ in range(count):
        place = np.sqrt(np.minimum(regret, best) + 0.002).mean(axis=1).argmin()
        best = np.minimum(regret[place], best)
        print(f"{best.mean():.1%} behind, {seconds[place].mean():.2f} s: {shapes[place]}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("spaces", nargs="+", choices=SPACES)
    parser.add_argument("--cache", type=Path, help="a folder that keeps the losses between runs")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for space in options.spaces:
        stored = options.cache and options.cache / f"{space}.pickle"
        found = pickle.loads(stored.read_bytes()) if stored and stored.exists() else measure(space)
        if stored:
            stored.write_bytes(pickle.dumps(found))
        print(f"## {space}")
        pick(*found, count=8)
