"""Segments beside sliceline's slices, and what segments and memorised columns add in time."""

import argparse
import time
from collections import Counter
from itertools import product
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor
from worlds import WORLDS

import goodfit
from goodfit.diagnosis import weak_spots
from goodfit.search import left_out, race, schedule

RULES = {
    "a level": lambda X: X.region == 5,
    "a tail": lambda X: X.x1 > 1.3,
    "a level and a cut": lambda X: (X.region == 2) & (X.x2 > 0),
    "two cuts": lambda X: (X.x1 > 0.5) & (X.x3 < -0.3),
    "a band": lambda X: X.x2.between(0.2, 0.6),
}
KINDS = ("normal noise", "heavy tails", "classes")


def table(rows, kind, rule, seed):
    """In the planted rows the noise is 2.5 times as large, or a label is a coin toss."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 9)), columns=[f"x{i}" for i in range(9)])
    X = X.assign(region=rng.integers(0, 8, rows), flag=rng.integers(0, 2, rows))
    weak = RULES[rule](X).to_numpy() if rule else np.zeros(rows, bool)
    if kind == "classes":
        flipped = rng.random(rows) < np.where(weak, 0.5, 0.05)
        return LogisticRegression(), X, (X.flag + flipped) % 2, weak
    noise = rng.standard_t(5, rows) if kind == "heavy tails" else rng.normal(size=rows)
    return Ridge(), X, X.x0 + np.where(weak, 2.5, 1) * noise, weak


def by_sliceline(X, losses):
    """Its best slice of up to two conditions, on quintiles, at its default weight of size."""
    from sliceline import Slicefinder

    binned = X.apply(lambda c: c if c.nunique() < 10 else pd.qcut(c, 5, labels=False)).to_numpy()
    found = {}
    for alpha in (0.6, 0.95):
        finder = Slicefinder(alpha=alpha, k=1, max_l=2, min_sup=0.02, verbose=False).fit(
            binned, losses
        )
        any_found = len(finder.top_slices_)
        found[f"sliceline, alpha={alpha}"] = (
            finder.transform(binned)[:, 0] > 0 if any_found else None
        )
    return found


def found_by_each(model, X, y):
    report = goodfit.diagnose(model, X, y, cv=3, rivals=False, n_jobs=1)
    predicted = report.predictions.get("model_proba_1", report.predictions.model)
    ours = np.isin(np.arange(len(X)), report.segments[0].rows) if report.segments else None
    return {"goodfit": ours} | by_sliceline(X, ((y - predicted) ** 2).to_numpy())


def accuracy(seeds):
    """A segment counts as found if it and the planted one share half of their union."""
    found, alarms, planted, even = Counter(), Counter(), 0, 0
    for rows, kind, seed in product((2_000, 5_000), KINDS, range(seeds)):
        for place, rule in enumerate([*RULES, *[None] * len(RULES)]):
            model, X, y, weak = table(rows, kind, rule, [seed, rows, place, KINDS.index(kind)])
            planted, even = planted + bool(rule), even + (not rule)
            for name, inside in found_by_each(model, X, y).items():
                alarms[name] += not rule and inside is not None
                if rule and inside is not None:
                    found[name] += (inside & weak).sum() >= 0.5 * (inside | weak).sum()
    print(f"{'':24}{f'found, of {planted}':>16}{f'reported, of {even} even':>26}")
    for name in alarms:
        print(f"{name:24}{found[name] / planted:16.0%}{alarms[name] / even:26.1%}")


def added_time():
    """Processor time in the segments and the screen of columns, and in racing what it proposes."""
    spent = Counter()

    def timed(function):
        def run(*arguments, **keywords):
            started = time.process_time()
            try:
                return function(*arguments, **keywords)
            finally:
                spent["added"] += time.process_time() - started

        return run

    def measure_apart(self, candidates, *rest, measure=race.Race._measure):
        if extra := [each for each in candidates if each.group == left_out.LEFT_OUT]:
            timed(measure)(self, extra, *rest)
            spent["raced"] += 1
        return measure(self, candidates, *rest)

    models = [
        Ridge(),
        DecisionTreeRegressor(),
        KNeighborsRegressor(),
        RandomForestRegressor(50),
        HistGradientBoostingRegressor(),
    ]
    tables = [("survey", 500), ("spread", 2_000)]
    for rivals, model, (world, rows) in product((True, False), models, tables):
        spent.clear()
        with (
            patch.object(weak_spots, "segments", timed(weak_spots.segments)),
            patch.object(schedule, "left_out", timed(left_out.left_out)),
            patch.object(race.Race, "_measure", measure_apart),
        ):
            started = time.process_time()
            goodfit.diagnose(model, *WORLDS[world].draw(rows, 0), rivals=rivals, n_jobs=1)
            rest = time.process_time() - started - spent["added"]
        raced = " (a column left out)" if spent["raced"] else ""
        case = f"{type(model).__name__:30}{rows:6,} rows, {rivals=!s:5}"
        print(f"{case} +{spent['added'] / rest:.1%}{raced}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=4, help="each gives 60 tables")
    parser.add_argument("--only", choices=("accuracy", "time"))
    options = parser.parse_args()
    if options.only != "time":
        accuracy(options.seeds)
    if options.only != "accuracy":
        added_time()
