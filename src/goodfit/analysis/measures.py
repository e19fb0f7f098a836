"""The figures that people read beside the loss: RMSE and R², or accuracy and AUC."""

import numpy as np

from goodfit.core import metrics
from goodfit.core.choose_loss import choose_loss
from goodfit.core.data import Array, Data, Rows
from goodfit.core.estimate import Estimate
from goodfit.core.losses import Loss, Scored
from goodfit.core.predictions import as_block


def measures_of(rows: Rows, predictions: Array, ranks: bool = True) -> dict[str, float]:
    """`ranks` is false for bare labels, which give no AUC."""
    block, weights = as_block(predictions[None], rows.data), rows.weights
    if rows.data.classes is None:
        rmse = np.sqrt(-metrics.squared(1, block, rows, weights)[0])
        return {"RMSE": float(rmse), "R²": float(metrics.r2(block, rows, weights)[0])}
    found = {"accuracy": float(metrics.accuracy(block, rows, weights)[0])}
    if ranks and np.isfinite(auc := metrics.auc(block, rows, weights)).all():
        found["AUC"] = float(auc[0])
    return found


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
    return measures | ({loss.complement_of: 1 - error.value} if loss.complement_of else {})
