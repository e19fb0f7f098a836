"""The figures that people read beside the loss: RMSE and R², or accuracy and AUC."""

from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from goodfit.core.data import Array, Data
from goodfit.core.estimate import Estimate
from goodfit.core.losses import Loss, variance


def familiar(
    model: Any,
    data: Data,
    index: Array,
    said: Array,
    loss: Loss | None = None,
    error: Estimate | None = None,
) -> dict[str, float]:
    """From what `model` said of the rows at `index`. Bare labels rank nothing, so give no AUC.

    An `error` has seen every repeat and is corrected for the choice, so where its `loss` is one
    of these figures, they are made to agree with it.
    """
    name = loss.name if loss and error else None
    target = data.target[index]
    weights = None if data.weights is None else data.weights[index]
    if data.classes is None:
        squared = np.average((said - target) ** 2, axis=0, weights=weights)
        spread = variance(target, weights)
        if error and name in ("squared error", "RMSE") and squared.any():
            squared *= error.value ** (1 + (name == "RMSE")) / squared.mean()
        unexplained = np.mean(squared / np.where(spread > 0, spread, np.nan))
        return {"RMSE": float(np.sqrt(squared.mean())), "R²": float(1 - unexplained)}
    found = {"accuracy": float(np.average(said.argmax(axis=1) == target, weights=weights))}
    if hasattr(model, "predict_proba") and len(data.classes) == 2 and len(np.unique(target)) == 2:
        found["AUC"] = float(roc_auc_score(target, said[:, 1], sample_weight=weights))
    if error and (same := {"error rate": "accuracy", "1 - AUC": "AUC"}.get(name or "")):
        found[same] = 1 - error.value
    return found
