"""Each fast path beside scikit-learn and the fastest specialist: five folds, one thread.

    python benchmarks/paths.py [--suite table small large tied] [--rows ridge kNN] [--full]
    python benchmarks/paths.py --suite tied --table data.csv --target price

`table` has the shapes that the targets are set for, `small` has 300 rows, `large` ten times the
rows, and `tied` real tables with many equal values. A specialist that is absent is left out.
"""

import argparse
import time
import tracemalloc
import warnings
from functools import partial

import numpy as np
import pandas as pd
from joblib import Memory
from path_cases import CASES
from sklearn import model_selection
from sklearn.base import clone, is_classifier
from sklearn.datasets import load_digits
from threadpoolctl import threadpool_limits

import goodfit

FOLDS = 5
SAMPLED = {"table": 5, "small": 5, "large": 2, "tied": 5}  # values on which scikit-learn is timed


def seconds(call, patience=0.6):
    """The least processor time of as many calls as fit in `patience` seconds, and the result."""
    times = []
    while sum(times) < patience:
        started = time.process_time()
        result = call()
        times.append(time.process_time() - started)
    return min(times), result


def curve(library, case, model, X, y, values, splits, **extra):
    """(training and test, values, splits) scores."""
    if case.param is None:
        return np.array(library.learning_curve(model, X, y, train_sizes=values, cv=splits)[1:])
    grid = {"param_name": case.param, "param_range": values}
    return np.array(library.validation_curve(model, X, y, **grid, cv=splits, **extra))


def reference(name, X, y, values, splits):
    """scikit-learn's time with its default tolerance, and its scores once tightly converged."""
    case = CASES[name]
    run = partial(curve, model_selection, case, X=X, y=y, values=values, splits=splits)
    taken, scores = seconds(lambda: run(model=case.model), patience=0.3)
    return taken, run(model=clone(case.model).set_params(**case.tight)) if case.tight else scores


def specialists(name, X, y, values, splits):
    times = {}
    for label, run in CASES[name].specialists.items():
        try:
            times[label] = seconds(partial(run, X, y, values, splits), patience=0.3)[0]
        except ImportError:
            continue
    return times


def measure(name, X, y, suite, options):
    case = CASES[name]
    values = case.values(X, y)
    folds = model_selection.check_cv(FOLDS, y, classifier=is_classifier(case.model))
    splits = list(folds.split(X, y))
    run = partial(curve, goodfit, case, case.model, X, y, values, splits, exact=case.exact)
    tracemalloc.start()
    taken, scores = seconds(run, patience=1e-9)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    if taken < 4:  # tracing slows a short run noticeably
        taken = min(taken, seconds(run)[0])
    count = len(values) if options.full else min(SAMPLED[suite], len(values))
    centres = (np.arange(count) + 0.5) * len(values) / count - 0.5
    # Rounding all one way would favour the dear or the cheap end of the axis.
    chosen = np.where(centres < centres.mean(), np.ceil(centres), np.floor(centres)).astype(int)
    used = FOLDS if options.full else 1
    cached = Memory(options.cache, verbose=0).cache
    theirs, expected = cached(reference)(name, X, y, [values[i] for i in chosen], splits[:used])
    theirs *= len(values) / count * FOLDS / used
    rivals = (
        {}
        if suite == "large" and not options.full
        else cached(specialists)(name, X, y, values, splits)
    )
    best = min(rivals, key=rivals.get, default=None)
    target = case.target or 0.9 * sum(values) / max(values)
    return [
        name,
        f"{X.shape[0]:,} × {X.shape[1]:,}, {len(values)}",
        f"{taken:.3f}",
        f"{theirs / taken:.1f}×",
        f"{target:.3g}×" if suite == "table" and case.target != 0 else "",
        f"{rivals[best] / taken:.1f}× {best}" if best else "",
        f"{np.abs(scores[:, chosen, :used] - expected).max():.0e}",
        f"{peak / 1e6:.0f} of {3 * X.nbytes / 1e6 + 500:.0f}",
    ]


def real_table(options):
    """A table's numeric columns and its target. By default, the digits that scikit-learn ships."""
    if options.table is None:
        return load_digits(return_X_y=True)
    table = pd.read_csv(options.table).select_dtypes("number").dropna()
    table = table.sample(min(len(table), 10_000), random_state=0)
    return table.drop(columns=options.target).to_numpy(float), table[options.target].to_numpy()


def table_for(case, suite, options):
    rows, columns = case.shape
    if suite != "tied":
        return case.draw({"table": rows, "small": 300, "large": 10 * rows}[suite], columns)
    X, y = real_table(options)
    X = X[:, np.sort(np.argsort(-X.var(axis=0))[:columns])]
    return X, (y > np.median(y)).astype(int) if is_classifier(case.model) else y.astype(float)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--suite", nargs="+", choices=SAMPLED, default=list(SAMPLED))
    parser.add_argument("--rows", nargs="+", choices=CASES, metavar="NAME")
    parser.add_argument("--full", action="store_true", help="time everything; takes hours")
    parser.add_argument("--table", help="a CSV file for the tied suite")
    parser.add_argument("--target", help="its target column")
    parser.add_argument("--cache", help="a folder that keeps the peers' times between runs")
    options = parser.parse_args()
    heads = "Path|Rows × columns, values|Seconds|Over scikit-learn|Target|Over the best specialist"
    heads += "|Largest difference|Peak MB of arrays"
    for suite in options.suite:
        print(f"\n## {suite}\n")
        if not options.full:
            print(
                f"scikit-learn ran on one fold and {SAMPLED[suite]} evenly spread values. Its time "
                "is scaled up from those, and the difference is measured on them.\n"
            )
        print(f"| {heads.replace('|', ' | ')} |\n{'|---' * 8}|")
        usual = [name for name, case in CASES.items() if options.full or suite in case.suites]
        for name in options.rows or usual:
            if CASES[name].model is not None:
                row = measure(name, *table_for(CASES[name], suite, options), suite, options)
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main()
