"""Ask a fitted model of any library for its outputs, without changing it."""

import sys
from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator

from goodfit.core.columns import has_columns
from goodfit.core.data import Array, dense
from goodfit.core.wrappers import comes_from

BATCH = 1024  # rows that a torch module is given at once


def outputs_of(model: Any, X: Any, **arguments: Any) -> Array:
    """Probabilities if the model has them, else its predictions. With no model, `X` holds them."""
    if model is None:
        return as_array(X)
    if has_columns(X) and hasattr(X, "copy"):
        X = X.copy()  # a step with copy=False would overwrite the user's table
    if hasattr(model, "predict_proba"):
        return as_array(model.predict_proba(X, **arguments))
    if hasattr(model, "inplace_predict") and not comes_from("xgboost", X):
        return as_array(model.inplace_predict(X, **arguments))  # its `predict` wants a DMatrix
    if hasattr(model, "predict"):
        quiet = {"verbose": 0} if is_network(model) and comes_from("keras", model) else {}
        return as_array(model.predict(X, **quiet, **arguments))
    return _forward(model, X) if is_network(model) else as_array(model(X))


def may_give_logits(model: Any) -> bool:
    """Whether its outputs for classes are logits by custom, where they are not probabilities."""
    return is_network(model) or comes_from("catboost", model)


def is_network(model: Any) -> bool:
    """A bare torch or Keras model."""
    return callable(model) and (comes_from("torch", model) or comes_from("keras", model))


def unwrapped(model: Any) -> Any:
    """The estimator that a fitted search or a FrozenEstimator hands its calls to."""
    if isinstance(model, FrozenEstimator):
        return unwrapped(model.estimator)
    return unwrapped(model.best_estimator_) if hasattr(model, "best_estimator_") else model


def as_array(values: Any) -> Array:
    """One column is made flat."""
    array = np.asarray(values.detach().cpu() if hasattr(values, "detach") else values)
    return array[:, 0] if array.shape[1:] == (1,) else array


def _forward(module: Any, X: Any) -> Array:
    """In evaluation mode, since training mode drops units and moves batch statistics."""
    torch = sys.modules["torch"]
    inputs = X if torch.is_tensor(X) else torch.tensor(np.asarray(dense(X)))
    if (weights := next(module.parameters(), None)) is not None:
        inputs = inputs.to(weights.dtype) if inputs.is_floating_point() else inputs
    modes = {part: part.training for part in module.modules()}
    try:
        module.eval()
        with torch.no_grad():
            batches = (each.to(getattr(weights, "device", "cpu")) for each in inputs.split(BATCH))
            return np.concatenate([as_array(module(each)) for each in batches])
    finally:
        for part, training in modes.items():
            part.training = training
