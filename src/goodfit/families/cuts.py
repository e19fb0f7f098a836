"""Simpler models that can be read from a fitted one: fewer rounds, a cut tree, more neighbours."""

from copy import copy
from itertools import islice
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from goodfit.core.data import Array
from goodfit.core.outputs import as_array, outputs_of, unwrapped
from goodfit.core.pipelines import steps_of
from goodfit.core.wrappers import comes_from
from goodfit.families.kinds.boosting import ADAPTIVE, CLASSIC, HISTOGRAM
from goodfit.families.kinds.forest import FORESTS
from goodfit.families.kinds.tree import TREES
from goodfit.families.round_numbers import round_counts
from goodfit.families.solvers.grown import Grown

CUTS = ("rounds", "max_depth", "min_samples_split", "n_neighbors")
MOST_NEIGHBOURS = 200


def cuts_of(model: Any) -> dict[str, list[int]]:
    """The values worth trying, for each way in which `model` can be cut."""
    final = steps_of(unwrapped(model))[-1][1]
    if isinstance(final, TREES + FORESTS):
        trees = [each.tree_ for each in getattr(final, "estimators_", [final])]
        depth, rows = max(each.max_depth for each in trees), trees[0].n_node_samples[0]
        sizes = round_counts(5, max(rows // 2, 5))[::-2]
        return {"max_depth": round_counts(1, depth - 1), "min_samples_split": sizes}
    if isinstance(final, KNeighborsClassifier | KNeighborsRegressor):
        return {"n_neighbors": round_counts(1, min(final.n_samples_fit_ // 2, MOST_NEIGHBOURS))}
    rounds = _rounds_of(final)
    return {"rounds": round_counts(1, rounds - 1)} if rounds > 1 else {}


def cut_outputs(model: Any, X: Any, cut: str, values: list[int]) -> list[Array]:
    """What `outputs_of` would give at each of these values. Rounds must be in rising order."""
    *early, final = (step for _, step in steps_of(unwrapped(model)))
    X = X.copy() if early and hasattr(X, "copy") else X
    for step in early:
        X = step.transform(X) if hasattr(step, "transform") else X
    if cut == "rounds":
        return _after_rounds(final, X, values)
    if cut == "n_neighbors":
        return [outputs_of(copy(final).set_params(n_neighbors=each), X) for each in values]
    members = getattr(final, "estimators_", [final])
    leaves = final.apply(X).reshape(-1, len(members)).T
    total = sum(_cut_tree(*each, cut, values) for each in zip(members, leaves, strict=True))
    return [as_array(each) for each in np.divide(total, len(members))]


def _cut_tree(tree: Any, leaves: Array, cut: str, values: list[int]) -> Array:
    """(values, rows, outputs)"""
    grown = Grown([tree])
    if cut == "max_depth":
        collapsed = tree.tree_.compute_node_depths()[:, None] > values
    else:
        collapsed = tree.tree_.n_node_samples[:, None] < values
    return grown.values[grown.stand_ins(collapsed)[leaves].T]


def _rounds_of(booster: Any) -> int:
    """Those that it predicts with, or 0 if it is no booster."""
    if isinstance(booster, HISTOGRAM):
        return int(booster.n_iter_)
    if isinstance(booster, CLASSIC + ADAPTIVE):
        return len(booster.estimators_)
    if comes_from("lightgbm", booster):
        native = getattr(booster, "booster_", booster)
        return int(
            native.best_iteration if native.best_iteration > 0 else native.current_iteration()
        )
    if comes_from("xgboost", booster):
        if not hasattr(booster, "get_booster"):
            return int(booster.num_boosted_rounds())
        rounds = booster.get_booster().num_boosted_rounds()
        return int(getattr(booster, "best_iteration", rounds - 1)) + 1
    return int(booster.tree_count_) if comes_from("catboost", booster) else 0


def _after_rounds(booster: Any, X: Any, counts: list[int]) -> list[Array]:
    if isinstance(booster, HISTOGRAM + CLASSIC + ADAPTIVE):
        staged = booster.staged_predict_proba if is_classifier(booster) else booster.staged_predict
        stages = enumerate(islice(staged(X), counts[-1]), 1)
        return [outputs.copy() for count, outputs in stages if count in counts]
    if comes_from("lightgbm", booster):
        return [outputs_of(booster, X, num_iteration=count) for count in counts]
    if comes_from("xgboost", booster):
        return [outputs_of(booster, X, iteration_range=(0, count)) for count in counts]
    return [outputs_of(booster, X, ntree_end=count) for count in counts]
