"""Every study and command beside what a user would otherwise run, on small and large inputs.

python benchmarks/interfaces.py

The drop-ins are timed by paths.py, the reader by reading.py, and logs by logs.py.
"""

import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_friedman1
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import KFold, cross_val_score, learning_curve, validation_curve
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.tree import DecisionTreeRegressor

import goodfit

COMMAND = Path(sys.executable).with_name("goodfit")
PLAIN_CHECK = """
import sys, pandas as pd
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeRegressor
X = pd.read_csv(sys.argv[1])
grid = {"max_depth": [1, 2, 3, 4, 6, 8, 12, None], "min_samples_leaf": [1, 5, 20]}
GridSearchCV(DecisionTreeRegressor(), grid, n_jobs=-1).fit(X.drop(columns="y"), X["y"])
"""
PLAIN_PREDICT = """
import sys, pandas as pd, skops.io as io
model = io.load(sys.argv[1], trusted=io.get_untrusted_types(file=sys.argv[1]))
pd.Series(model.predict(pd.read_csv(sys.argv[2]).drop(columns="y"))).to_csv(sys.stdout)
"""


def seconds(work, *arguments, **options):
    started = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - started


def process(*words):
    return seconds(subprocess.run, words, check=True, stdout=subprocess.DEVNULL)


def functions(X, y):
    tree, folds = DecisionTreeRegressor(random_state=0), KFold(5)
    for model in (Ridge(), KNeighborsRegressor(), tree):
        curve = goodfit.sweep(model, X, y, cv=folds).curve
        axis = {"param_name": curve.param, "param_range": curve.values}
        yield (
            f"`sweep`, {type(model).__name__}",
            seconds(goodfit.sweep, model, X, y, cv=folds),
            "`validation_curve`",
            seconds(validation_curve, model, X, y, **axis, n_jobs=-1),
        )
    plain = seconds(learning_curve, tree, X, y, n_jobs=-1)
    yield "`forecast`", seconds(goodfit.forecast, tree, X, y), "`learning_curve`", plain
    plain = seconds(cross_val_score, tree, X, y)
    for study in (goodfit.bias_variance, goodfit.capacity):
        yield f"`{study.__name__}`", seconds(study, tree, X, y), "`cross_val_score`", plain
    yield (
        "`PolynomialRegression.fit`",
        seconds(goodfit.PolynomialRegression(3).fit, X[:, :4], y),
        "the usual pipeline",
        seconds(make_pipeline(PolynomialFeatures(3), LinearRegression()).fit, X[:, :4], y),
    )


def files(X, y, folder):
    reports, tree = [], DecisionTreeRegressor()
    spent = seconds(lambda: reports.append(goodfit.diagnose(tree, X, y)))
    yield "`save` as HTML", seconds(reports[0].save, folder / "r.html"), "its diagnosis", spent
    table, model = folder / "table.csv", folder / "model.skops"
    pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv(table, index=False)
    yield (
        "`goodfit check --model tree --save`",
        process(COMMAND, "check", table, "--target", "y", "--model", "tree", "--save", model),
        "a script with a grid of 24 trees",
        process(sys.executable, "-c", PLAIN_CHECK, table),
    )
    yield (
        "`goodfit predict`",
        process(COMMAND, "predict", model, table),
        "a script with skops and pandas",
        process(sys.executable, "-c", PLAIN_PREDICT, model, table),
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    list(functions(*make_friedman1(100)))  # imports and workers are not what is timed
    columns = []
    for rows in (500, 20_000):
        X, y = make_friedman1(rows, 12, noise=1, random_state=np.random.RandomState(rows))
        with tempfile.TemporaryDirectory() as scratch:
            columns.append([*functions(X, y), *files(X, y, Path(scratch))])
    print("| Call | Peer | Time over the peer's, 500 rows | 20,000 rows |\n|---|---|---|---|")
    for small, large in zip(*columns, strict=True):
        ratios = (f"{ours / theirs:.2f} ({ours:.2f} s)" for _, ours, _, theirs in (small, large))
        print(f"| {small[0]} | {small[2]} | {' | '.join(ratios)} |")
