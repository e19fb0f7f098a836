"""Losses per row: zero is perfect, and the mean over rows is the error."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import kl_div
from scipy.stats import rankdata

from goodfit.core.data import Array, Rows, columnwise, take
from goodfit.core.predictions import Live, PredictionBlock, Values
from goodfit.core.stand_in import Scorer, score_with

RowLoss = Callable[[PredictionBlock, Rows], Array]  # (settings, rows)


@dataclass(frozen=True)
class Loss:
    name: str
    per_row: RowLoss
    power: float = 1.0  # the error is the mean to this power: 0.5 for a root mean square
    worst: float = np.inf
    needs_many_rows: bool = False  # it means nothing on a single row
    needs_every_class: bool = True  # in each fold, since it compares the classes
    target_power: int = 0  # the loss of a row is in the target's units to this power
    quadratic: bool = False  # a squared distance, which splits into bias and variance
    smooth: bool = False  # a small change in a prediction changes it little
    counts_mistakes: bool = False
    complement_of: str = ""  # the familiar measure that it is one minus, such as "accuracy"
    starts_low: bool = False  # that measure is near 0 for a useless model, as average precision is
    class_weights: tuple[float, ...] = ()
    reason: str = ""  # why it was chosen, if it follows the model's own objective

    @property
    def needs_model(self) -> bool:
        """Whether its scorer looks inside the fitted model, so that predictions do not suffice."""
        return isinstance(self.per_row, Scored) and self.per_row.needs_model

    def in_chunks(self, chunks: Array | None) -> "Loss":
        if not isinstance(self.per_row, Scored):
            return self
        return replace(self, per_row=replace(self.per_row, chunks=chunks))


@dataclass(frozen=True)
class Scored:
    """A metric without row losses. It scores the rows together and shares the result out.

    Where the rows span several `chunks`, each chunk gets its jackknife pseudo-value, so that
    the spread between chunks carries the metric's uncertainty.
    """

    scorer: Scorer
    perfect: float
    needs_model: bool = False
    chunks: Array | None = None  # for each row of the table

    def __call__(self, block: PredictionBlock, rows: Rows) -> Array:
        whole = self._loss(block, rows, np.arange(len(rows)))[:, None]
        if self.chunks is None:
            return whole.repeat(len(rows), axis=1)
        found, chunk = np.unique(self.chunks[rows.index], return_inverse=True)
        if len(found) == 1:
            return whole.repeat(len(rows), axis=1)
        others = [np.flatnonzero(chunk != left) for left in range(len(found))]
        without = np.stack([self._loss(block, rows, kept) for kept in others], axis=1)
        without = np.where(np.isfinite(without), without, whole)
        pull = ((1 - len(found)) * without)[:, chunk]
        return whole + pull - np.average(pull, axis=1, weights=rows.weights, keepdims=True)

    def _loss(self, block: PredictionBlock, rows: Rows, among: Array) -> Array:
        if not self.needs_model:
            return self.perfect - score_with(self.scorer, block, rows, True, among)
        assert isinstance(block, Live)
        score = self.scorer(block.estimator, take(rows.X, among), rows.y[among])
        return self.perfect - np.array([score], float)


def squared(block: PredictionBlock, rows: Rows) -> Array:
    return _over_targets((block.predict() - rows.target) ** 2)


def absolute(block: PredictionBlock, rows: Rows) -> Array:
    return _over_targets(np.abs(block.predict() - rows.target))


def pinball(quantile: float, block: PredictionBlock, rows: Rows) -> Array:
    shortfall = rows.target - block.predict()
    return _over_targets(np.maximum(quantile * shortfall, (quantile - 1) * shortfall))


def huber(bend: float, block: PredictionBlock, rows: Rows) -> Array:
    size = np.abs(block.predict() - rows.target)
    return _over_targets(np.where(size <= bend, size**2 / 2, bend * (size - bend / 2)))


def deviance(power: float, block: PredictionBlock, rows: Rows) -> Array:
    """Tweedie's, for a power from 1. A prediction of 0 or less counts as a tiny one."""
    y, mean = rows.target, np.maximum(block.predict(), 1e-10 * rows.data.target.max())
    if power == 1:
        half = kl_div(y, mean)
    elif power == 2:
        half = np.log(mean / y) + y / mean - 1
    else:
        low, high = 1 - power, 2 - power
        half = y**high / (low * high) - y * mean**low / low + mean**high / high
    return _over_targets(2 * half)


def on_scale(
    transform: Callable[[Array], Array], loss: RowLoss, block: PredictionBlock, rows: Rows
) -> Array:
    """`loss` between the transformed prediction and the transformed target."""
    rescaled = Rows(rows.data, rows.index)
    rescaled.target = columnwise(transform, rows.target[None])[0]
    predicted = block.predict()
    known = np.isfinite(predicted)  # a transformer refuses the rest
    values = columnwise(transform, np.where(known, predicted, rows.target))
    return loss(Values(np.where(known, values, np.nan)), rescaled)


def by_class(weights: Array, loss: RowLoss, block: PredictionBlock, rows: Rows) -> Array:
    return loss(block, rows) * weights[rows.target]


def unexplained(spread: Array, block: PredictionBlock, rows: Rows) -> Array:
    """1 - R², pooled: every split is held to the variance of the whole target."""
    return _over_targets((block.predict() - rows.target) ** 2 / spread)


def wrong(block: PredictionBlock, rows: Rows) -> Array:
    return (block.predict() != rows.target).astype(float)


def brier(block: PredictionBlock, rows: Rows, classes: int | None = None) -> Array:
    """Halved for two `classes`, which by default are those of the rows."""
    proba = _proba(block, rows)
    total = np.einsum("src,src->sr", proba, proba) - 2 * _of_truth(proba, rows) + 1
    return np.maximum(total, 0) / (2 if (classes or proba.shape[-1]) == 2 else 1)


def log_loss(block: PredictionBlock, rows: Rows) -> Array:
    tiny = np.finfo(float).eps
    return -np.log(np.clip(_of_truth(_proba(block, rows), rows), tiny, 1 - tiny))


def misranked(block: PredictionBlock, rows: Rows) -> Array:
    """1 - AUC, shared out by each row's influence on it (DeLong's placement values)."""
    has_margin = block.offers("decision_function")
    score = block.decision() if has_margin else _proba(block, rows)[..., 1]
    positive = rows.target == 1
    if positive.all() or not positive.any():
        return np.full(score.shape, np.nan)
    beaten = rankdata(score, axis=1)  # becomes the number of the other class that rank lower
    for side in (positive, ~positive):
        beaten[:, side] -= rankdata(score[:, side], axis=1)
    share = np.where(positive, 1 - beaten / (~positive).sum(), beaten / positive.sum())
    mean = share[:, positive].mean(axis=1, keepdims=True)
    return mean + (share - mean) / np.where(positive, positive.mean(), 1 - positive.mean())


def _proba(block: PredictionBlock, rows: Rows) -> Array:
    assert rows.data.classes is not None
    return block.proba_of_all(len(rows.data.classes))


def _of_truth(proba: Array, rows: Rows) -> Array:
    return proba[:, np.arange(len(rows)), rows.target]


def _over_targets(losses: Array) -> Array:
    return losses if losses.ndim == 2 else losses.mean(axis=2)


def variance(target: Array, weights: Array | None) -> Array:
    if weights is None:
        centred = target - target.sum(axis=0) / len(target)
        return np.vecdot(centred.T, centred.T) / len(target)
    return weights @ (target - weights @ target / weights.sum()) ** 2 / weights.sum()
