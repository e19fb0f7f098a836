"""Refit-heavy diagnoses on one core and on two Dask workers, and the most that workers can gain.

python benchmarks/cluster.py
"""

import time
from unittest import mock

import joblib
import numpy as np
from distributed import Client, LocalCluster
from sklearn.datasets import make_friedman1
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor

import goodfit
from goodfit.engine.workers import Workers

BOOSTER, FOREST = GradientBoostingRegressor(random_state=0), RandomForestRegressor(random_state=0)
GRID = {"subsample": [0.3, 0.5, 0.7], "min_samples_leaf": [1, 5, 15]}  # no path serves these
CASES = {
    "Boosting, 2,500 rows": (BOOSTER, 2500, {}),
    "Boosting, 1,000 rows, ten folds, a grid": (BOOSTER, 1000, {"grid": GRID, "cv": 10}),
    "Forest, 2,500 rows": (FOREST, 2500, {}),
}
PLENTY = 1000  # workers


def timed(model, rows, given, clock=time.perf_counter, **options):
    X, y = make_friedman1(rows, 15, noise=1, random_state=0)
    started = clock()
    report = goodfit.diagnose(model, X, y, **given, **options)
    return clock() - started, report.to_dict()


def on_two_workers(*case):
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        client.run(warm_up)
        with joblib.parallel_config(backend="dask"):
            return timed(*case)


def on_plenty(*case):
    """The work is dealt out as for many workers, whose tasks are then timed in turn.

    Returns the client's own seconds, each stage's task times, and the report.
    """
    stages = []

    def in_turn(workers, waiting):
        stages.append([])
        for number, work in list(waiting.items()):
            started = time.process_time()
            results = work.run(workers.data)
            stages[-1].append(time.process_time() - started)
            yield number, results

    with mock.patch.multiple(Workers, _share_out=in_turn, _seconds_alone=np.inf):
        seconds, report = timed(*case, time.process_time, n_jobs=PLENTY)
    return seconds - sum(map(sum, stages)), stages, report


def warm_up():
    """Imports are paid once per process, not per run."""
    goodfit.diagnose(BOOSTER, *make_friedman1(30), cv=2, n_jobs=1)


if __name__ == "__main__":
    print(
        "| Diagnosis | One core (s) | Two workers | Same report | Tasks; stages | "
        "Longest task (s) | On the client | Most with any workers |"
    )
    print("|---" * 8 + "|")
    warm_up()
    for name, case in CASES.items():
        alone, local = timed(*case, n_jobs=1)
        seconds, on_two = on_two_workers(*case)
        serial, stages, on_many = on_plenty(*case)
        tasks = np.concatenate(stages)
        print(
            f"| {name} | {alone:.0f} | {alone / seconds:.2f}× | {local == on_two == on_many} | "
            f"{len(tasks)}; {len(stages)} | {tasks.max():.1f} | {serial / alone:.0%} | "
            f"{alone / (serial + sum(map(max, stages))):.1f}× |"
        )
