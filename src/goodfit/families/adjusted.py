"""A fitted model with a remedy that needs no refit."""

from copy import copy
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, clone
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if

from goodfit.core.data import Array
from goodfit.core.outputs import outputs_of
from goodfit.core.predictions import from_log_odds
from goodfit.families.cuts import CUTS, cut_outputs

LEAST_PROBABILITY = 1e-12  # so that a certain model has finite log-odds


class Adjusted(BaseEstimator):
    """A fitted model with its outputs cut, rescaled or corrected. The model is never changed.

    Parameters
    ----------
    model : object
        Anything with `predict_proba` or `predict`, or a function of X. If None, the inputs of
        `predict` are a model's outputs.
    classes : list, optional
        For a classifier, the class of each column of its outputs.
    gives : {"predictions", "logits", "labels"}, default="predictions"
        What its outputs are. A classifier's predictions are probabilities.
    rounds, max_depth, min_samples_split, n_neighbors : int, optional
        Read a booster, a tree, a forest or nearest neighbours at one of these settings.
    centre : float or list, default=0.0
        The mean prediction, or each class's mean probability.
    slope : float, default=1.0
        Multiplies each prediction's distance from `centre`.
    temperature : float, default=1.0
        Divides the log-odds' distance from those of `centre`.
    offset : float or list, default=0.0
        Added to a prediction, or to each class's log-probability.
    threshold : float, default=0.5
        The probability from which the later of two classes is predicted. The probabilities move
        with it, so that they agree with `predict`.
    residuals : estimator, optional
        A regressor, which `fit` fits to what the model leaves unexplained.
    step : float, default=1.0
        The share of that regressor's prediction that is added.

    See Also
    --------
    diagnose_fitted : Finds the remedy, and gives one of these as `best_estimator`.

    Examples
    --------
    >>> Adjusted(lambda X: X[:, 0], centre=1, slope=0.5).predict(np.array([[3.0], [0.0]]))
    array([2. , 0.5])
    """

    def __init__(
        self,
        model: Any,
        *,
        classes: Any = None,
        gives: str = "predictions",
        rounds: int | None = None,
        max_depth: int | None = None,
        min_samples_split: int | None = None,
        n_neighbors: int | None = None,
        centre: Any = 0.0,
        slope: float = 1.0,
        temperature: float = 1.0,
        offset: Any = 0.0,
        threshold: float = 0.5,
        residuals: Any = None,
        step: float = 1.0,
    ) -> None:
        self.model = model
        self.classes = classes
        self.gives = gives
        self.rounds = rounds
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.n_neighbors = n_neighbors
        self.centre = centre
        self.slope = slope
        self.temperature = temperature
        self.offset = offset
        self.threshold = threshold
        self.residuals = residuals
        self.step = step

    @property
    def classes_(self) -> Array:
        if self.classes is None:
            raise AttributeError("A regressor has no classes.")
        return np.sort(self.classes)

    def fit(self, X: Any, y: Any) -> Self:
        """Fit `residuals`, if there are any. Nothing else learns."""
        if self.residuals is not None:
            left = self.unexplained(np.asarray(y), self._after_cut(X))
            self.residuals_ = clone(self.residuals).fit(X, left)
        return self

    def unexplained(self, y: Array, outputs: Array) -> Array:
        truth = y if self.classes is None else y.reshape(-1, 1) == self.classes_
        return truth.reshape(outputs.shape) - outputs

    def predict(self, X: Any) -> Array:
        outputs = self.outputs(X)
        return outputs if self.classes is None else self.classes_[outputs.argmax(axis=1)]

    @available_if(lambda self: self.classes is not None and self.gives != "labels")
    def predict_proba(self, X: Any) -> Array:
        return self.outputs(X)

    def outputs(self, X: Any) -> Array:
        """Values, or a probability for each of `classes_`."""
        correction = 0 if self.residuals is None else self.residuals_.predict(X)
        return self.adjust(self._after_cut(X), correction)

    def read(self, raw: Array) -> Array:
        """The model's own outputs, in the form that `outputs` gives."""
        if self.classes is None:
            return raw.astype(float)
        if self.gives == "labels":
            return (raw[:, None] == self.classes_).astype(float)
        raw = raw.astype(float)
        if self.gives == "logits":
            raw = from_log_odds(raw[None])[0]
        proba = np.column_stack([1 - raw, raw]) if raw.ndim == 1 else raw
        return proba[:, np.argsort(self.classes)]

    def adjust(self, outputs: Array, correction: Array | float = 0) -> Array:
        """Apply all but a cut to outputs that have been `read`."""
        centre = np.asarray(self.centre)
        if self.slope != 1 or np.any(correction):
            outputs = centre + self.slope * (outputs - centre) + self.step * correction
            if self.classes is not None:
                outputs = np.maximum(outputs, LEAST_PROBABILITY)
                outputs /= outputs.sum(axis=1, keepdims=True)
        if self.classes is None:
            return outputs + self.offset
        offset = np.asarray(self.offset)
        if self.threshold != 0.5:
            offset = offset + np.log([self.threshold, 1 - self.threshold])
        if self.temperature == 1 and not offset.any():
            return outputs
        logs, middle = (np.log(np.maximum(each, LEAST_PROBABILITY)) for each in (outputs, centre))
        return softmax(middle + (logs - middle) / self.temperature + offset, axis=1)

    def _after_cut(self, X: Any) -> Array:
        if cut := next((name for name in CUTS if getattr(self, name) is not None), None):
            return self.read(cut_outputs(self.model, X, cut, [getattr(self, cut)])[0])
        return self.read(outputs_of(self.model, X))

    def __sklearn_clone__(self) -> Self:
        """A clone shares the fitted model, as that of a FrozenEstimator does."""
        return copy(self)

    def __sklearn_is_fitted__(self) -> bool:
        return self.residuals is None or hasattr(self, "residuals_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.estimator_type = "regressor" if self.classes is None else "classifier"
        return tags
