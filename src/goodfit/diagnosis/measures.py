"""The figures that people read beside the loss: RMSE and R², or accuracy and AUC."""

import numpy as np
from sklearn.metrics import roc_auc_score

from goodfit.core.data import Array, Data


def familiar(data: Data, index: Array, said: Array) -> dict[str, float]:
    """From predicted values or probabilities for the rows at `index`."""
    target = data.target[index]
    weights = None if data.weights is None else data.weights[index]
    if data.classes is None:
        error = np.average((said - target) ** 2, axis=0, weights=weights)
        centre = np.average(target, axis=0, weights=weights)
        spread = np.average((target - centre) ** 2, axis=0, weights=weights)
        unexplained = np.mean(error / np.where(spread > 0, spread, np.nan))
        return {"RMSE": float(np.sqrt(error.mean())), "R²": float(1 - unexplained)}
    found = {"accuracy": float(np.average(said.argmax(axis=1) == target, weights=weights))}
    if len(data.classes) == 2 and len(np.unique(target)) == 2:
        found["AUC"] = float(roc_auc_score(target, said[:, 1], sample_weight=weights))
    return found
