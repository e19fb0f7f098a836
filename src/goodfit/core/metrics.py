"""scikit-learn's common scores, for many settings at once.

A metric gives NaN wherever scikit-learn has a special rule, warns or refuses. The caller then asks
the real scorer, so that none of those rules is repeated here.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from goodfit.core import losses
from goodfit.core.data import Array, Rows
from goodfit.core.losses import variance
from goodfit.core.predictions import PredictionBlock

Metric = Callable[
    [PredictionBlock, Rows, Array | None], Array
]  # given the scorer's weights, if it has any
RowLoss = Callable[[PredictionBlock, Rows], Array]


def r2(block: PredictionBlock, rows: Rows, weights: Array | None) -> Array:
    spread = variance(rows.target, weights)
    unexplained = block.squared_error(rows, weights is not None) / np.where(spread, spread, np.nan)
    return 1 - unexplained.mean(axis=1)


def squared(power: float, block: PredictionBlock, rows: Rows, weights: Array | None) -> Array:
    return -(block.squared_error(rows, weights is not None) ** power).mean(axis=1)


def negated(loss: RowLoss, block: PredictionBlock, rows: Rows, weights: Array | None) -> Array:
    return -np.average(loss(block, rows), axis=1, weights=weights)


def accuracy(block: PredictionBlock, rows: Rows, weights: Array | None) -> Array:
    right = block.predict() == rows.target
    if weights is None:
        return np.array([np.count_nonzero(each) for each in right]) / len(rows)
    return (right * weights).sum(axis=1) / weights.sum()


def of_probabilities(
    loss: RowLoss, block: PredictionBlock, rows: Rows, weights: Array | None
) -> Array:
    if not _all_classes_met(block, rows) or block.proba().dtype != float:
        return np.array(np.nan)
    return negated(loss, block, rows, weights)


def brier(block: PredictionBlock, rows: Rows, weights: Array | None) -> Array:
    if len(block.seen) == 2 and np.asarray(rows.data.classes).dtype.kind in "OUS":
        return np.array(np.nan)  # two labels that are text leave the positive one unnamed
    return of_probabilities(losses.brier, block, rows, weights)


def auc(block: PredictionBlock, rows: Rows, weights: Array | None) -> Array:
    if len(block.seen) != 2 or not _all_classes_met(block, rows):
        return np.array(np.nan)
    scores = block.decision() if block.offers("decision_function") else block.proba()[..., 1]
    weights = np.ones(len(rows)) if weights is None else weights
    (low, low_weights), (high, high_weights) = (
        (scores[:, side], weights[side]) for side in (rows.target == 0, rows.target == 1)
    )
    areas = []
    for negatives, positives in zip(low, high, strict=True):
        order, asked = negatives.argsort(), positives.argsort()
        ranked, below = negatives[order], np.append(0, low_weights[order].cumsum())
        under, up_to = (ranked.searchsorted(positives[asked], side) for side in ("left", "right"))
        areas.append((below[under] + below[up_to]) @ high_weights[asked] / 2)
    return _ratio(np.array(areas), low_weights.sum() * high_weights.sum())


def balanced_accuracy(block: PredictionBlock, rows: Rows, weights: Array | None) -> Array:
    hits, _, true = _counts(block, rows, weights)
    return (hits[:, true > 0] / true[true > 0]).mean(axis=1)


_FROM_COUNTS: dict[str, Callable[[Array, Array, Array], Array]] = {
    "precision": lambda hits, assigned, true: _ratio(hits, assigned),
    "recall": lambda hits, assigned, true: _ratio(hits, true),
    "f1": lambda hits, assigned, true: _ratio(2 * hits, assigned + true),
    "jaccard": lambda hits, assigned, true: _ratio(hits, assigned + true - hits),
}


def from_counts(
    name: str, average: str, block: PredictionBlock, rows: Rows, weights: Array | None
) -> Array:
    hits, assigned, true = _counts(block, rows, weights)
    if average == "micro":
        return _FROM_COUNTS[name](hits.sum(axis=1), assigned.sum(axis=1), true.sum())
    scores, met = _FROM_COUNTS[name](hits, assigned, true), assigned + true > 0
    if average == "weighted":
        return np.where(met, scores, 0) @ true / true.sum()
    if average == "macro":  # a class counts even if all its rows weigh nothing
        return (
            scores.mean(axis=1, where=met)
            if weights is None or weights.all()
            else met[:, 0] * np.nan
        )
    labels = np.asarray(rows.data.classes).tolist()
    return (
        scores[:, labels.index(1)]
        if len(block.seen) == len(labels) == 2 and 1 in labels
        else np.array(np.nan)
    )


def _counts(
    block: PredictionBlock, rows: Rows, weights: Array | None
) -> tuple[Array, Array, Array]:
    """For each class, the weight of the rows rightly given it, given it, and truly in it."""
    classes = len(np.asarray(rows.data.classes))
    weights = np.ones(len(rows)) if weights is None else weights
    predicted = block.predict()
    hits = [np.bincount(each, weights * (each == rows.target), classes) for each in predicted]
    assigned = [np.bincount(each, weights, classes) for each in predicted]
    return np.array(hits), np.array(assigned), np.bincount(rows.target, weights, classes)


def _all_classes_met(block: PredictionBlock, rows: Rows) -> bool:
    return len(block.seen) == len(rows.seen) == len(np.asarray(rows.data.classes))


def _ratio(above: Array, below: Array) -> Array:
    return above / np.where(below, below, np.nan)


REGRESSION: dict[str, Metric] = {
    "r2": r2,
    "neg_mean_squared_error": partial(squared, 1),
    "neg_root_mean_squared_error": partial(squared, 0.5),
    "neg_mean_absolute_error": partial(negated, losses.absolute),
}
CLASSIFICATION: dict[str, Metric] = {
    "accuracy": accuracy,
    "balanced_accuracy": balanced_accuracy,
    "neg_log_loss": partial(of_probabilities, losses.log_loss),
    "neg_brier_score": brier,
    "roc_auc": auc,
}
CLASSIFICATION |= {
    f"{name}_{average}".removesuffix("_binary"): partial(from_counts, name, average)
    for name in _FROM_COUNTS
    for average in ("binary", "micro", "macro", "weighted")
}
