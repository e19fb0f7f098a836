"""Each fast path beside scikit-learn, on three unlike tables: five folds, one thread.

    python benchmarks/paths.py [--rows ridge kNN] [--each]

Both sides run in full, and are timed by the processor's clock. A specialist that is not installed
is left out. The slow rows of path_cases.py run only when they are named.
"""

import argparse
import time
import tracemalloc
import warnings
from collections import defaultdict
from contextlib import suppress
from functools import partial

import numpy as np
from path_cases import CASES
from sklearn import model_selection
from sklearn.base import is_classifier
from threadpoolctl import threadpool_limits

import goodfit

PATIENCE = 1.0  # seconds, for which a quick call is repeated
TRAIN_SIZES = np.linspace(0.1, 1, 10)


def seconds(call):
    """The least processor time of as many calls as fit in PATIENCE, and the result."""
    times = []
    while sum(times) < PATIENCE:
        started = time.process_time()
        result = call()
        times.append(time.process_time() - started)
    return min(times), result


def peak_bytes(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def scores(library, case, X, y, grid, splits, **options):
    if case.search:
        results = library.GridSearchCV(case.model, grid, cv=splits, **options).fit(X, y).cv_results_
        return np.array([results[key] for key in results if key.startswith("split")])
    if not grid:
        curve = library.learning_curve(case.model, X, y, train_sizes=TRAIN_SIZES, cv=splits)
        return np.array(curve[1:])
    ((name, values),) = grid.items()
    axis = {"param_name": name, "param_range": values}
    return np.array(library.validation_curve(case.model, X, y, **axis, cv=splits, **options))


def measure(case, X, y, grid):
    splits = list(model_selection.check_cv(5, y, classifier=is_classifier(case.model)).split(X, y))
    ours = partial(scores, goodfit, case, X, y, grid, splits, exact=case.exact)
    peak = peak_bytes(ours)
    taken, found = seconds(ours)
    theirs, expected = seconds(partial(scores, model_selection, case, X, y, grid, splits))
    figures = {"ratio": theirs / taken, "difference": np.abs(found - expected).max(), "peak": peak}
    for name, run in case.specialists.items():
        with suppress(ImportError):
            figures[name] = seconds(partial(run, case.model, X, y, grid, splits))[0] / taken
    return figures | {"seconds": taken}


def times(ratio):
    return f"{ratio:.{0 if ratio >= 20 else 1 if ratio >= 2 else 2}f}×"


def row(name, case, each):
    (description, tables), found = case.tables, defaultdict(list)
    for table, X, y in tables(case.model):
        grid = case.grid(X, y) if callable(case.grid) else case.grid
        for key, figure in measure(case, X, y, grid).items():
            found[key].append(figure)
        if each:
            print(f"    {table}: {times(found['ratio'][-1])} in {found['seconds'][-1]:.3f} s")
    specialists = (
        f"{times(np.median(found[label]))}, {times(min(found[label]))} `{label}`"
        for label in case.specialists
        if label in found
    )
    return [
        name,
        description,
        " × ".join(str(len(values)) for values in grid.values() or [TRAIN_SIZES]),
        times(np.median(found["ratio"])),
        times(min(found["ratio"])),
        "; ".join(specialists),
        f"{max(found['difference']):.0e}".replace("0e+00", "0"),
        f"{max(found['peak']) / 1e6:.0f}",
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    usual = [name for name, case in CASES.items() if not case.slow]
    parser.add_argument("--rows", nargs="+", choices=CASES, metavar="NAME", default=usual)
    parser.add_argument("--each", action="store_true", help="print each table's figures too")
    options = parser.parse_args()
    heads = "Path|Tables|Values|Median|Worst|Over specialists|Largest difference|Peak MB"
    print(f"| {heads.replace('|', ' | ')} |\n{'|---' * 8}|")
    for name in options.rows:
        print(f"| {' | '.join(row(name, CASES[name], options.each))} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main()
