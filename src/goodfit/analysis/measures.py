"""The figures that people read beside the loss: RMSE and R², or accuracy, AUC and the like."""

import warnings
from contextlib import suppress
from typing import Any

import numpy as np
from sklearn.metrics import average_precision_score
from sklearn.pipeline import Pipeline

from goodfit.core import metrics
from goodfit.core.choose_loss import choose_loss
from goodfit.core.data import Array, Data, Rows
from goodfit.core.estimate import Estimate
from goodfit.core.losses import Loss, Scored
from goodfit.core.predictions import Thresholded, as_block
from goodfit.core.splits import evenly

RARE = 0.25  # of the rows


def measures_for(model: Any, rows: Rows, predictions: Array) -> dict[str, float]:
    return measures_of(rows, predictions, hasattr(model, "predict_proba"), threshold_of(model))


def measures_of(
    rows: Rows, predictions: Array, ranks: bool = True, threshold: float | None = None
) -> dict[str, float]:
    """`ranks` is false for bare labels, which give no AUC."""
    block, weights = as_block(predictions[None], rows.data), rows.weights
    if rows.data.classes is None:
        rmse = np.sqrt(-metrics.squared(1, block, rows, weights)[0])
        return {"RMSE": float(rmse), "R²": float(metrics.r2(block, rows, weights)[0])}
    two = len(rows.data.classes) == 2
    if two and threshold is not None:
        block = Thresholded(predictions, np.array([[threshold]]))
    found = {"accuracy": float(metrics.accuracy(block, rows, weights)[0])}
    if ranks and np.isfinite(auc := metrics.auc(block, rows, weights)).all():
        found["AUC"] = float(auc[0])
    positive = positive_class(rows)
    if two and (truth := rows.target == positive).any():
        flagged, masses = block.predict()[0] == positive, rows.masses
        hits = masses @ (truth & flagged)
        found["recall"] = float(hits / (masses @ truth or 1))
        found["precision"] = float(hits / (masses @ flagged or 1))
        if ranks:
            found["average precision"] = float(
                average_precision_score(truth, predictions[:, positive], sample_weight=weights)
            )
    return found


def positive_class(rows: Rows) -> int:
    """Of two, the one that recall and precision are about: the later, unless the other is rare."""
    return int(np.mean(rows.target == 0) >= RARE)


def baseline(train: Data, scored: Rows, loss: Loss) -> tuple[float, dict[str, float]]:
    """The error and the measures of always guessing the mean, or the share of each class."""
    data, guess = scored.data, np.average(train.target, axis=0, weights=train.weights)
    if train.classes is not None and data.classes is not None:
        places = data.classes.searchsorted(train.classes)[train.target]
        guess = np.bincount(places, train.weights, len(data.classes)) / train.rows().mass
    rows = data.rows(evenly(scored.index, 20_000))
    guesses, error = np.broadcast_to(guess, (len(rows), *np.shape(guess))), np.nan
    # A scorer may need a real model, or have no value for a constant.
    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        losses = loss.in_chunks(None).per_row(as_block(guesses[None], data), rows)[0]
        error = float(np.average(losses, weights=rows.weights) ** loss.power)
    return error, measures_of(rows, guesses)


def threshold_of(model: Any) -> float | None:
    """The probability of the later class from which one of scikit-learn's wrappers predicts it."""
    final = model[-1] if isinstance(model, Pipeline) else model
    threshold = getattr(final, "best_threshold_", getattr(final, "threshold", None))
    by_proba = getattr(final, "response_method", None) in ("auto", "predict_proba")
    if not (by_proba and isinstance(threshold, float) and hasattr(final, "predict_proba")):
        return None
    label, classes = getattr(final, "pos_label", None), getattr(final, "classes_", [None])
    return 1 - threshold if label is not None and label == classes[0] else threshold


def row_loss(loss: Loss, data: Data) -> Loss:
    """`loss` if each row has one of its own, and else the squared error or the Brier score."""
    if not (loss.needs_many_rows or isinstance(loss.per_row, Scored)):
        return loss
    usual = "neg_mean_squared_error" if data.classes is None else "neg_brier_score"
    return choose_loss(None, data, usual)


def agreeing_with(error: Estimate, loss: Loss, measures: dict[str, float]) -> dict[str, float]:
    """An error has seen every repeat and allows for the choice, so its own measure follows it."""
    if loss.target_power == 2 and measures["RMSE"]:
        factor = error.value ** (1 / loss.power) / measures["RMSE"] ** 2
        return {"RMSE": measures["RMSE"] * factor**0.5, "R²": 1 - (1 - measures["R²"]) * factor}
    if loss.complement_of == "R²" and measures["R²"] < 1:
        factor = error.value / (1 - measures["R²"])
        return {"RMSE": measures["RMSE"] * factor**0.5, "R²": 1 - error.value}
    return measures | ({loss.complement_of: 1 - error.value} if loss.complement_of else {})
