"""Time and memory of `diagnose` on large and awkward tables, and how well a budget holds.

python benchmarks/large.py [NAME ...]

Each table runs in a process of its own. Memory is the peak of that process and its workers
together, with shared pages counted once; it is read from /proc, so this needs Linux.
"""

import json
import select
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import goodfit

RNG = np.random.default_rng(0)


def dense(rows, columns=50):
    X = RNG.normal(size=(rows, columns))
    return X, X[:, :5].sum(axis=1) + X[:, 0] * X[:, 1] + RNG.normal(size=rows)


def sparse_table():
    X = sparse.random_array((100_000, 50_000), density=0.001, format="csr", rng=RNG)
    return Ridge(), X, X @ RNG.normal(size=50_000) + 2 * RNG.normal(size=100_000)


def many_classes():
    y = RNG.integers(100, size=20_000)
    return (
        LogisticRegression(),
        0.6 * RNG.normal(size=(100, 30))[y] + RNG.normal(size=(20_000, 30)),
        y,
    )


def text_column(common=0):
    X, y = dense(200_000, 5)
    frame = pd.DataFrame(X).add_prefix("x")
    numbers = np.arange(len(y)) % 100_000
    if common:  # the repeats go to a few values, which then earn a flag each
        numbers[100_000:] %= common
    frame["product"] = pd.Series(RNG.permutation(numbers)).map("item {}".format)
    return make_pipeline(goodfit.TableEncoder(), Ridge()), frame, y


TABLES = {
    "10k": ("10,000 × 50, ridge", lambda: (Ridge(), *dense(10_000)), None),
    "100k": ("100,000 × 50, ridge", lambda: (Ridge(), *dense(100_000)), None),
    "1m": ("1,000,000 × 50, ridge", lambda: (Ridge(), *dense(1_000_000)), None),
    "narrow": ("100,000 × 16, ridge", lambda: (Ridge(), *dense(100_000, 16)), None),
    "wide": ("200 × 20,000, ridge", lambda: (Ridge(), *dense(200, 20_000)), None),
    "sparse": ("sparse 100,000 × 50,000, ridge", sparse_table, None),
    "classes": ("20,000 × 30, 100 classes, logistic", many_classes, None),
    "text": ("200,000 rows, 100,000 texts, ridge", text_column, None),
    "skewed": ("The same, with 40 common texts", lambda: text_column(40), None),
    "budget10": (
        "100,000 × 50, forest, 10 s budget",
        lambda: (RandomForestRegressor(), *dense(100_000)),
        10,
    ),
    "budget20": (
        "1,000,000 × 50, boosting, 20 s budget",
        lambda: (HistGradientBoostingRegressor(), *dense(1_000_000)),
        20,
    ),
}


def megabytes(X):
    if sparse.issparse(X):
        return (X.data.nbytes + X.indices.nbytes) / 1e6
    return (X.memory_usage(deep=True).sum() if hasattr(X, "columns") else X.nbytes) / 1e6


def diagnose_one(name):
    _, make, budget = TABLES[name]
    model, X, y = make()
    started = time.perf_counter()
    report = goodfit.diagnose(model, X, y, time_budget=budget)
    if not budget:
        _ = report.best_estimator
    found = {
        "seconds": time.perf_counter() - started,
        "verdict": report.verdict,
        "data": megabytes(X),
    }
    print(json.dumps(found), flush=True)  # the peak is read up to here
    started = time.perf_counter()
    if not budget:
        cross_val_score(model, X, y)
    print(time.perf_counter() - started)


def resident_megabytes(pid):
    with suppress(OSError, StopIteration):
        lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
        own = next(int(line.split()[1]) for line in lines if line.startswith("Pss:")) / 1e3
        tasks = Path(f"/proc/{pid}/task").glob("*/children")
        return own + sum(
            resident_megabytes(each) for task in tasks for each in task.read_text().split()
        )
    return 0


def watch(name):
    command = [sys.executable, __file__, "--one", name]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        peak = 0
        while not select.select([process.stdout], [], [], 0.1)[0]:
            peak = max(peak, resident_megabytes(process.pid))
        found, plain = json.loads(process.stdout.readline()), float(process.stdout.readline())
    label, _, budget = TABLES[name]
    against = f"{found['seconds'] / (budget or plain):.{2 if budget else 0}f}× "
    against += "the budget" if budget else "one cross-validation"
    allowed = 3 * found["data"] + 1000
    cells = (label, found["verdict"], f"{found['seconds']:.1f}", against, f"{peak:,.0f}")
    print(f"| {' | '.join(cells)} | {peak / allowed:.2f} |")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--one"]:
        diagnose_one(sys.argv[2])
    else:
        print("| Table | Verdict | Seconds | Which is | Peak MB | Share of 3× data + 1 GB |")
        print("|---|---|---|---|---|---|")
        for each in sys.argv[1:] or TABLES:
            watch(each)
