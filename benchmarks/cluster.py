"""A refit-heavy diagnosis on one and two Dask workers, and the sizes of its tasks.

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
from goodfit.engine import run as engine
from goodfit.engine.workers import Workers

X, y = make_friedman1(1000, 15, noise=1, random_state=0)
MODEL = GradientBoostingRegressor(random_state=0)
GRID = {"subsample": [0.3, 0.5, 0.7], "min_samples_leaf": [1, 5, 15]}  # no path serves these


def timed(**options):
    started = time.perf_counter()
    report = goodfit.diagnose(MODEL, X, y, grid=GRID, **options)
    return time.perf_counter() - started, report.to_dict()


def alone():
    """The local run, and the seconds of each task, stage by stage."""
    stages, run = [], Workers.run

    def timing(workers, tasks):
        stages.append([])
        started = time.perf_counter()
        for outcomes in run(workers, tasks):
            stages[-1].append(time.perf_counter() - started)
            yield outcomes
            started = time.perf_counter()

    def two_workers(*arguments):  # tasks are cut as they would be for a cluster
        return bundles(*arguments[:-1], 2)

    bundles = engine._bundles
    with (
        mock.patch.object(Workers, "run", timing),
        mock.patch.object(engine, "_bundles", two_workers),
    ):
        return *timed(n_jobs=1), [stage for stage in stages if stage]


def on_cluster(workers):
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=workers, **options) as cluster, Client(cluster) as client:
        client.run(lambda: goodfit.diagnose)  # imports are paid once per cluster, not per run
        with joblib.parallel_config(backend="dask"):
            return timed()


if __name__ == "__main__":
    seconds, local, stages = alone()
    print("| Workers | Seconds | Speed-up | Same report |\n|---|---|---|---|")
    print(f"| local, n_jobs=1 | {seconds:.1f} | 1.00× | |")
    for count in (1, 2):
        spent, report = on_cluster(count)
        print(f"| Dask, {count} | {spent:.1f} | {seconds / spent:.2f}× | {report == local} |")
    tasks = np.concatenate(stages)
    serial = seconds - tasks.sum()
    longest = sum(map(max, stages))
    print(
        f"\n{len(tasks)} tasks in {len(stages)} stages; median {np.median(tasks):.2f} s, longest "
        f"{tasks.max():.2f} s; {serial / seconds:.0%} of the time is outside them. With these "
        f"tasks, any number of workers gives at most {seconds / (serial + longest):.1f}×."
    )
