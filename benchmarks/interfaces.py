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
from mlxtend.evaluate import bias_variance_decomp
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_friedman1
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import (
    KFold,
    cross_val_score,
    learning_curve,
    train_test_split,
    validation_curve,
)
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, SplineTransformer
from sklearn.tree import DecisionTreeRegressor
from skops import io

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


def seconds_once(work, *arguments, **options):
    started = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - started


def seconds(work, *arguments, **options):
    """The least of a few runs, or the one run of a slow call."""
    times = []
    while len(times) < 5 and sum(times) < 2:
        times.append(seconds_once(work, *arguments, **options))
    return min(times)


def process(*words):
    return seconds(subprocess.run, words, check=True, stdout=subprocess.DEVNULL)


def studies(X, y):
    tree, folds = DecisionTreeRegressor(random_state=0), KFold(5)
    for name, model in {"ridge": Ridge(), "kNN": KNeighborsRegressor(), "tree": tree}.items():
        curve = goodfit.sweep(model, X, y, cv=folds).curve
        axis = {"param_name": curve.param, "param_range": curve.values}
        yield (
            f"`sweep`, {name}",
            seconds(goodfit.sweep, model, X, y, cv=folds),
            "`validation_curve`",
            seconds(validation_curve, model, X, y, **axis, n_jobs=-1),
        )
        yield (
            f"`forecast`, {name}",
            seconds(goodfit.forecast, model, X, y),
            "`learning_curve`",
            seconds(learning_curve, model, X, y, n_jobs=-1),
        )
    ours, plain = seconds(goodfit.bias_variance, tree, X, y), seconds(cross_val_score, tree, X, y)
    yield "`bias_variance`, tree", ours, "`cross_val_score`", plain
    draws = goodfit.bias_variance(tree, X, y).draws
    X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
    theirs = seconds(bias_variance_decomp, tree, X_train, y_train, X_test, y_test, "mse", draws)
    yield "`bias_variance`, tree", ours, "mlxtend with as many fits", theirs
    yield "`capacity`, tree", seconds(goodfit.capacity, tree, X, y), "`cross_val_score`", plain


def estimators(X, y):
    yield (
        "`PolynomialRegression.fit`",
        seconds(goodfit.PolynomialRegression(3).fit, X[:, :4], y),
        "the usual pipeline",
        seconds(make_pipeline(PolynomialFeatures(3), LinearRegression()).fit, X[:, :4], y),
    )
    yield (
        "`Splines.fit_transform`",
        seconds(goodfit.Splines().fit_transform, X),
        "`SplineTransformer`",
        seconds(SplineTransformer(4, knots="quantile").fit_transform, X),
    )
    frame = pd.DataFrame(X).add_prefix("x")
    texts = ["x0", "x1", "x2"]
    frame[texts] = (frame[texts] * 20).astype(int).astype(str)
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    usual = make_column_transformer((one_hot, texts), remainder=SimpleImputer(add_indicator=True))
    yield (
        "`TableEncoder.fit_transform`",
        seconds(goodfit.TableEncoder().fit_transform, frame),
        "a `ColumnTransformer`",
        seconds(usual.fit_transform, frame),
    )


def without_refit(X, y):
    X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
    tree = DecisionTreeRegressor(random_state=0).fit(X_train, y_train)
    plain = "`cross_val_score`", seconds(cross_val_score, tree, X, y)
    sides = {"train": (X_train, y_train), "held_out": (X_test, y_test)}
    yield "`diagnose_fitted`, tree", seconds(goodfit.diagnose_fitted, tree, **sides), *plain
    sides = {side: (target, tree.predict(inputs)) for side, (inputs, target) in sides.items()}
    yield "`diagnose_predictions`", seconds(goodfit.diagnose_predictions, **sides), *plain


def files(X, y, folder):
    reports, tree = [], DecisionTreeRegressor()
    spent = seconds(lambda: reports.append(goodfit.diagnose(tree, X, y)))
    saving = min(seconds_once(report.save, folder / "r.html") for report in reports)
    yield "`diagnose`, tree", spent, "`cross_val_score`", seconds(cross_val_score, tree, X, y)
    yield "`save` as HTML", saving, "its diagnosis", spent
    table, model = folder / "table.csv", folder / "model.skops"
    pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv(table, index=False)
    check = (COMMAND, "check", table, "--target", "y", "--model", "tree")
    plain = "a script with a grid of 24 trees", process(sys.executable, "-c", PLAIN_CHECK, table)
    yield "`goodfit check --model tree`", process(*check), *plain
    yield "The same with `--save`", process(*check, "--save", model), *plain
    yield (
        "`goodfit predict`",
        process(COMMAND, "predict", model, table),
        "a script with skops and pandas",
        process(sys.executable, "-c", PLAIN_PREDICT, model, table),
    )
    yield (
        "`load_model`",
        seconds(goodfit.load_model, model),
        "`skops.io.load`",
        seconds(lambda: io.load(model, trusted=io.get_untrusted_types(file=model))),
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    list(studies(*make_friedman1(100)))  # imports and workers are not what is timed
    columns = []
    for rows in (500, 20_000):
        X, y = make_friedman1(rows, 12, noise=1, random_state=np.random.RandomState(rows))
        with tempfile.TemporaryDirectory() as scratch:
            parts = studies(X, y), estimators(X, y), without_refit(X, y), files(X, y, Path(scratch))
            columns.append([row for part in parts for row in part])
    print("| Call | Peer | Time over the peer's, 500 rows | 20,000 rows |\n|---|---|---|---|")
    for small, large in zip(*columns, strict=True):
        ratios = (f"{ours / theirs:.2f} ({ours:.3f} s)" for _, ours, _, theirs in (small, large))
        print(f"| {small[0]} | {small[2]} | {' | '.join(ratios)} |")
