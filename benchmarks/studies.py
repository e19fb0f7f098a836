"""Forecasts, and bias and variance, against the truth of simulated worlds; speed beside mlxtend.

    python benchmarks/studies.py [--part accuracy speed] [--worlds unseen tuned] [--seed 100]

The forecast's constants were fitted on the `tuned` worlds, with other seeds. The `unseen` worlds
had no say in them. Each case is a world, 200 or 1,000 rows, and a model at a random setting.
"""

import argparse
import time
import warnings
from itertools import product

import numpy as np
import pandas as pd
from sklearn import ensemble, linear_model, neighbors, tree
from sklearn.base import clone
from sklearn.metrics import brier_score_loss, mean_squared_error
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits
from worlds import WORLDS, World, fading, normal, uniform

import goodfit


def skewed(columns):
    return lambda rng, rows: rng.gamma(2, 1, (rows, columns))


def flags(columns):
    return lambda rng, rows: (rng.random((rows, columns)) < 0.25).astype(float)


UNSEEN = {
    "ripple": World(uniform(2), lambda X: np.cos(4 * np.hypot(*X.T)), 0.4),
    "prices": World(skewed(12), lambda X: np.sqrt(X[:, :4]).prod(axis=1), 1.5, heavy_tails=True),
    "genes": World(normal(120, 0.15), lambda X: X[:, :10].sum(axis=1) / 4, 0.7),
    "basket": World(flags(30), lambda X: 2 * fading(30)(X) + X[:, 0] * X[:, 1], 0.6),
    "tiles": World(uniform(3), lambda X: 3 * np.sign(np.sin(4 * X[:, 0]) * X[:, 1])),
    "clinic": World(skewed(15), lambda X: X[:, :5].sum(axis=1) - 12),
    "words": World(flags(60), lambda X: 1.2 * (X[:, :10].sum(axis=1) - X[:, 10:20].sum(axis=1))),
    "shells": World(normal(4), lambda X: 1.5 * np.outer((X**2).sum(axis=1) - 3.5, [-1, 0, 1])),
}


def models(world, rng):
    """One model of each kind, at a setting drawn from far too simple to far too flexible."""
    kind = "Classifier" if world.noise is None else "Regressor"
    if world.noise is None:
        linear = linear_model.LogisticRegression(C=10 ** rng.uniform(-3, 2), max_iter=1000)
    elif rng.random() < 0.5:
        linear = linear_model.Ridge(10 ** rng.uniform(-1, 3.5))
    else:
        linear = linear_model.Lasso(10 ** rng.uniform(-3, -0.5), max_iter=5000)
    nearest = getattr(neighbors, f"KNeighbors{kind}")(round(10 ** rng.uniform(0, 1.8)))
    depth = rng.choice([1, 2, 3, 5, 8, 12, None])
    if rng.random() < 0.5:
        many = getattr(ensemble, f"RandomForest{kind}")(30, max_features=0.3)
    else:
        many = getattr(ensemble, f"HistGradientBoosting{kind}")(max_iter=rng.choice([10, 30, 60]))
    return {
        "linear": make_pipeline(StandardScaler(), linear),
        "nearest neighbours": make_pipeline(StandardScaler(), nearest),
        "tree": getattr(tree, f"DecisionTree{kind}")(max_depth=depth, random_state=0),
        "forest or boosting": many.set_params(random_state=0),
    }


def true_loss(model, X, y, fresh):
    fitted = clone(model).fit(X, y)
    if hasattr(fitted, "predict_proba"):
        return brier_score_loss(fresh[1], fitted.predict_proba(fresh[0]))
    return mean_squared_error(fresh[1], fitted.predict(fresh[0]))


def judged(estimate, truth):
    return {
        "miss": abs(estimate.value - truth),
        "no change": abs(1 - truth),
        "covered": estimate.low <= truth <= estimate.high,
        "width": estimate.high - estimate.low,
    }


def forecasts(model, world, rows, seed):
    (X, y), fresh = world.draw(16 * rows, seed), world.draw(5_000, seed + 1)
    said = goodfit.forecast(model, X[:rows], y[:rows], n_jobs=1)
    now = true_loss(model, X[:rows], y[:rows], fresh)
    for times in (4, 16) if rows < 1_000 else (4,):
        then = true_loss(model, X[: times * rows], y[: times * rows], fresh)
        yield {"times": times} | judged(said.ratio_at(times * rows), then / now)


def parts(model, world, rows, seed):
    said = goodfit.bias_variance(model, *world.draw(rows, seed), n_jobs=1)
    points = world.draw(500, seed + 1)[0]
    sets = (world.draw(said.rows, seed + 2 + number) for number in range(30))
    variance = np.var([clone(model).fit(*each).predict(points) for each in sets], 0, ddof=1).mean()
    return {
        "miss": abs(said.variance.value / variance - 1),
        "covered": said.variance.low <= variance <= said.variance.high,
        "bound holds": said.noise_at_most.high >= world.noise**2,
        "bound": said.noise_at_most.value / world.noise**2,
    }


def show(title, table, summaries):
    groups = [*table.groupby("model", sort=False), ("all", table)]
    print(f"\n| {title} | cases | {' | '.join(summaries)} |\n|---|---|{'---|' * len(summaries)}")
    for name, cases in groups:
        cells = [format(cases[key].agg(how), spec) for key, how, spec in summaries.values()]
        print(f"| {name} | {len(cases)} | {' | '.join(cells)} |", flush=True)


def accuracy(name, worlds, seed):
    rng, ahead, split = np.random.default_rng(seed), [], []
    for world, rows in product(worlds.values(), (200, 1_000)):
        for kind, model in models(world, rng).items():
            case = model, world, rows, int(rng.integers(2**31))
            ahead += [{"model": kind} | each for each in forecasts(*case)]
            if world.noise is not None:
                split.append({"model": kind} | parts(*case))
    for times, table in pd.DataFrame(ahead).groupby("times"):
        summaries = {
            "mean miss": ("miss", "mean", ".3f"),
            'miss of "no change"': ("no change", "mean", ".3f"),
            "covered": ("covered", "mean", ".0%"),
            "median width": ("width", "median", ".2f"),
        }
        show(f"Forecast at {times}× the rows, {name} worlds", table, summaries)
    summaries = {
        "variance, median miss": ("miss", "median", ".0%"),
        "covered": ("covered", "mean", ".0%"),
        "noise bound holds": ("bound holds", "mean", ".0%"),
        "bound over the noise, median": ("bound", "median", ".2f"),
    }
    show(f"Bias and variance, {name} worlds", pd.DataFrame(split), summaries)


def speed(draws=200):
    """Both hold out a tenth of the rows for each draw. mlxtend refits for every draw and k."""
    from mlxtend.evaluate import bias_variance_decomp

    X, y = World(normal(10), fading(10), 1.0).draw(3_000, 0)
    model, rows = neighbors.KNeighborsRegressor(), (X[300:], y[300:], X[:300], y[:300])
    print("\n| Bias and variance, kNN, 3,000 × 10, 200 draws | Over mlxtend |\n|---|---|")
    for label, values in (("ten values of k", list(range(5, 51, 5))), ("one k", [5])):
        started = time.process_time()
        goodfit.bias_variance(model, X, y, {"n_neighbors": values}, draws=draws, cv=10, n_jobs=1)
        ours, started = time.process_time() - started, time.process_time()
        for k in values:
            bias_variance_decomp(clone(model).set_params(n_neighbors=k), *rows, "mse", draws)
        print(f"| {label} | {(time.process_time() - started) / ours:,.0f}× |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    suites = {"unseen": UNSEEN, "tuned": WORLDS}
    parser.add_argument("--part", nargs="+", default=["accuracy", "speed"])
    parser.add_argument("--worlds", nargs="+", choices=suites, default=list(suites))
    parser.add_argument("--seed", type=int, default=100)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        for name in options.worlds if "accuracy" in options.part else ():
            accuracy(name, suites[name], options.seed)
        if "speed" in options.part:
            speed()
