"""Refit-heavy diagnoses on one core and on two Dask workers, and the sizes of their tasks.

python benchmarks/cluster.py
"""

import time
from unittest import mock

import joblib
import numpy as np
from distributed import Client, LocalCluster
from sklearn.datasets import make_friedman1
from sklearn.ensemble import GradientBoostingRegressor

import goodfit
from goodfit.engine.workers import Workers

MODEL = GradientBoostingRegressor(random_state=0)
GRID = {"subsample": [0.3, 0.5, 0.7], "min_samples_leaf": [1, 5, 15]}  # no path serves these
CASES = {
    "1,000 rows, ten folds, a grid": (1000, GRID),
    "2,500 rows, five folds, a grid": (2500, GRID),
    "2,500 rows, five folds": (2500, None),
}


def timed(rows, grid, **options):
    X, y = make_friedman1(rows, 15, noise=1, random_state=0)
    started = time.perf_counter()
    report = goodfit.diagnose(MODEL, X, y, grid=grid, **options)
    return time.perf_counter() - started, report.to_dict()


def on_two_workers(rows, grid):
    """The seconds, the report, the seconds outside all tasks, and each stage's task times."""
    stages, spans, run = [], [], Workers.run

    def timing(workers, tasks):
        started, seconds = time.perf_counter(), []
        for outcomes in run(workers, tasks):
            seconds.append(sum(each.fit_seconds + each.score_seconds for each in outcomes))
            yield outcomes
        spans.append(time.perf_counter() - started)
        stages.append(seconds)

    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        client.run(lambda: goodfit.diagnose)  # imports are paid once per cluster, not per run
        with joblib.parallel_config(backend="dask"), mock.patch.object(Workers, "run", timing):
            seconds, report = timed(rows, grid)
    return seconds, report, seconds - sum(spans), [stage for stage in stages if stage]


if __name__ == "__main__":
    print(
        "| Diagnosis | One core (s) | Two workers | Same report | Tasks; stages | "
        "Median; longest task (s) | On the client | Most with any workers |"
    )
    print("|---" * 8 + "|")
    goodfit.diagnose(MODEL, *make_friedman1(30), n_jobs=1)  # imports are not what is timed
    for name, case in CASES.items():
        alone, local = timed(*case, n_jobs=1)
        seconds, report, serial, stages = on_two_workers(*case)
        tasks = np.concatenate(stages)
        print(
            f"| {name} | {alone:.0f} | {alone / seconds:.2f}× | {report == local} | "
            f"{len(tasks)}; {len(stages)} | {np.median(tasks):.2f}; {tasks.max():.1f} | "
            f"{serial / alone:.0%} | {alone / (serial + sum(map(max, stages))):.1f}× |"
        )
