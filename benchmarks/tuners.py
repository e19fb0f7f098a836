"""goodfit against Optuna and AutoGluon, on real tables that shaped none of its settings.

Every entrant runs on one thread, sees the same rows, and is scored on fresh ones. AutoGluon pins
old libraries, so it runs in an environment of its own, whose Python is named by --autogluon.
"""

import argparse
import pickle
import subprocess
import sys
import time
import warnings

import lightgbm
import numpy as np
import optuna
import pandas as pd
from real_tables import UNSEEN, tables
from threadpoolctl import threadpool_limits

import goodfit

TRIALS = 60
AUTOGLUON = """
import os, pickle, sys, tempfile, time
import pandas as pd
from autogluon.tabular import TabularPredictor

train, fresh, texts, regression = pickle.load(sys.stdin.buffer)
answer, kinds = os.fdopen(os.dup(1), "wb"), dict.fromkeys(texts, "category")
os.dup2(2, 1)
train, fresh = (pd.DataFrame(each).astype(kinds) for each in (train, fresh))
kind, metric = ("regression", "mean_squared_error") if regression else ("binary", "log_loss")
started = time.process_time()
with tempfile.TemporaryDirectory() as folder:
    model = TabularPredictor("target", kind, metric, path=folder, verbosity=0).fit(
        train, presets="best_quality", time_limit=60, num_cpus=1, num_bag_folds=5,
        num_stack_levels=0, dynamic_stacking=False,
        ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
    )
    seconds = time.process_time() - started
    said = (model.predict if regression else model.predict_proba)(fresh)
pickle.dump((said.to_numpy().tolist(), seconds), answer)
answer.close()
"""


def booster(table, **settings):
    kind = lightgbm.LGBMRegressor if table.regression else lightgbm.LGBMClassifier
    return kind(n_jobs=1, verbose=-1, random_state=0, **settings)


def by_goodfit(table):
    started = time.process_time()
    report = goodfit.diagnose(booster(table), table.X, table.y, n_jobs=1, keep=list(table.X))
    best, seconds = report.best_estimator, time.process_time() - started
    fix = report.fix.estimator if report.fix else booster(table)
    return table.loss_of(fix.fit(table.X, table.y)), table.loss_of(best), seconds


def by_optuna(table):
    fixed = {"objective": "l2" if table.regression else "binary", "num_threads": 1, "verbose": -1}

    def cross_validated(trial):
        settings = {
            "num_leaves": trial.suggest_int("num_leaves", 2, 128, log=True),
            "min_child_samples": trial.suggest_int("min_child_samples", 2, 100, log=True),
            "learning_rate": trial.suggest_float("learning_rate", 0.02, 0.2, log=True),
            "reg_lambda": trial.suggest_float("reg_lambda", 1e-3, 100, log=True),
            "subsample": trial.suggest_float("subsample", 0.5, 1),
            "colsample_bytree": trial.suggest_float("colsample_bytree", 0.2, 1),
            "extra_trees": trial.suggest_categorical("extra_trees", [False, True]),
        }
        curves = lightgbm.cv(
            {**fixed, **settings, "subsample_freq": 1},
            lightgbm.Dataset(table.X, table.y),
            1500,
            stratified=not table.regression,
            callbacks=[lightgbm.early_stopping(30, verbose=False)],
        )
        means = next(iter(curves.values()))
        trial.set_user_attr("n_estimators", len(means))
        return means[-1]

    started = time.process_time()
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0))
    study.optimize(cross_validated, TRIALS)
    best = booster(table, subsample_freq=1, **study.best_params, **study.best_trial.user_attrs)
    best.fit(table.X, table.y)
    seconds = time.process_time() - started
    return table.loss_of(best), seconds


def by_autogluon(table, python):
    frames = [each.to_dict("list") for each in (table.X.assign(target=table.y), table.fresh_X)]
    job = pickle.dumps((*frames, list(table.X.select_dtypes("category")), table.regression))
    done = subprocess.run([python, "-c", AUTOGLUON], input=job, stdout=subprocess.PIPE, check=True)
    predictions, seconds = pickle.loads(done.stdout)
    return table.loss(np.array(predictions)), seconds


def compare(table, python):
    fix, best, seconds = by_goodfit(table)
    tuned, tuning_seconds = by_optuna(table)
    automatic, automatic_seconds = by_autogluon(table, python)
    return {
        "Fix over Optuna": fix / tuned,
        "Best over Optuna": best / tuned,
        "Best over AutoGluon": best / automatic,
        "Time over Optuna": seconds / tuning_seconds,
        "Time over AutoGluon": seconds / automatic_seconds,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--autogluon", default=sys.executable, help="a Python that has it")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    found = {}
    with threadpool_limits(1):
        for table in tables(UNSEEN):
            found[table.name] = compare(table, options.autogluon)
            print(table.name, found[table.name], file=sys.stderr, flush=True)
    ratios = pd.DataFrame(found).T
    ratios.loc["Geometric mean"] = np.exp(np.log(ratios).mean())
    print(ratios.round(3).to_string())
