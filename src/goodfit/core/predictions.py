"""What several settings predict for the same rows. The first axis is always the setting."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from goodfit.core.data import Array, Data, Rows


class PredictionBlock(ABC):
    """Each kind of output is worked out only if a metric asks for it."""

    seen: Array  # for a classifier, the number of the class in each column of its outputs
    unconverged: Array | bool = False  # for each setting, where a path knows better than warnings

    @abstractmethod
    def predict(self) -> Array:
        """Predicted values, or class numbers: (settings, rows[, targets])."""

    def proba(self) -> Array:
        """(settings, rows, classes seen)."""
        raise AttributeError("This model gives no probabilities.")

    def decision(self) -> Array:
        """As `decision_function` gives it: (settings, rows[, classes seen])."""
        raise AttributeError("This model has no decision function.")

    def offers(self, method: str) -> bool:
        """Whether the estimator behind the block has this scikit-learn method."""
        return method == "predict"

    def proba_of_all(self, classes: int) -> Array:
        """Probabilities with a column for every class, seen or not."""
        proba = self.proba()
        if np.array_equal(self.seen, np.arange(classes)):
            return proba
        aligned = np.zeros((*proba.shape[:2], classes))
        aligned[..., self.seen] = proba
        return aligned

    def squared_error(self, rows: Rows, weighted: bool) -> Array:
        """The mean squared error: (settings, targets)."""
        residual = self.predict() - rows.target
        residual = residual.reshape(len(residual), len(rows), -1)
        if not weighted or rows.weights is None:
            return np.einsum("srt,srt->st", residual, residual) / len(rows)
        return np.einsum("srt,srt,r->st", residual, residual, rows.weights) / rows.weights.sum()


@dataclass
class Values(PredictionBlock):
    values: Array

    def predict(self) -> Array:
        return self.values


@dataclass
class Probabilities(PredictionBlock):
    values: Array
    seen: Array

    def predict(self) -> Array:
        return self.seen[self.values.argmax(axis=-1)]

    def proba(self) -> Array:
        return self.values

    def offers(self, method: str) -> bool:
        return method != "decision_function"


class Thresholded(Probabilities):
    """Of two classes, the later is predicted from a probability of `thresholds` up."""

    def __init__(self, proba: Array, thresholds: Array) -> None:
        shape = (len(thresholds), *proba.shape[-2:])
        super().__init__(np.broadcast_to(proba.astype(float), shape), np.arange(2))
        self.thresholds = thresholds  # (settings, 1) or (settings, rows)

    def predict(self) -> Array:
        return (self.values[..., 1] >= self.thresholds).astype(int)


@dataclass
class Margins(PredictionBlock):
    """Scores whose sign or maximum picks the class. If `logistic`, they are log-odds."""

    values: Array
    seen: Array
    logistic: bool = True

    def predict(self) -> Array:
        binary = self.values.ndim == 2
        return self.seen[(self.values > 0).view(np.int8) if binary else self.values.argmax(axis=-1)]

    def proba(self) -> Array:
        return from_log_odds(self.values) if self.logistic else super().proba()

    def decision(self) -> Array:
        return self.values

    def offers(self, method: str) -> bool:
        return self.logistic or method != "predict_proba"


class Live(PredictionBlock):
    """One really fitted estimator, asked about some rows."""

    def __init__(self, estimator: Any, rows: Rows) -> None:
        self.estimator = estimator
        self.rows = rows
        if rows.data.classes is not None:
            self.seen = self._numbers(estimator.classes_)

    @cached_property
    def _predicted(self) -> Array:
        predicted = np.asarray(self.estimator.predict(self.rows.fresh_X()))
        predicted = predicted.reshape(self.rows.target.shape)
        return (
            predicted.astype(float) if self.rows.data.classes is None else self._numbers(predicted)
        )[None]

    @cached_property
    def _proba(self) -> Array:
        return np.asarray(self.estimator.predict_proba(self.rows.fresh_X()), float)[None]

    def predict(self) -> Array:
        return self._predicted

    def proba(self) -> Array:
        return self._proba

    def decision(self) -> Array:
        return np.asarray(self.estimator.decision_function(self.rows.fresh_X()), float)[None]

    def offers(self, method: str) -> bool:
        return hasattr(self.estimator, method)

    def _numbers(self, labels: Any) -> Array:
        assert self.rows.data.classes is not None
        return np.searchsorted(self.rows.data.classes, np.asarray(labels))


def from_log_odds(margins: Array) -> Array:
    """Probabilities, from (settings, rows) margins for two classes or (settings, rows, classes)."""
    if margins.ndim == 3:
        return softmax(margins, axis=-1)
    positive = expit(margins)
    return np.stack([1 - positive, positive], axis=-1)


def from_outputs(outputs: Array, train: Rows) -> PredictionBlock:
    """From (settings, rows, outputs): a value for each target, or a share for each class seen."""
    if train.data.classes is not None:
        return Probabilities(outputs, train.seen)
    return Values(outputs[..., 0] if train.target.ndim == 1 else outputs)


def predictions_of(block: PredictionBlock, data: Data) -> Array:
    """Values, or a probability for every class. A bare label counts as certain."""
    if data.classes is None:
        return block.predict()
    if block.offers("predict_proba"):
        return block.proba_of_all(len(data.classes)).astype(np.float32)
    return (block.predict()[..., None] == np.arange(len(data.classes))).astype(np.float32)


def as_block(predictions: Array, data: Data) -> PredictionBlock:
    """The reverse of `predictions_of`."""
    if data.classes is None:
        return Values(predictions)
    return Probabilities(predictions.astype(float), np.arange(len(data.classes)))
