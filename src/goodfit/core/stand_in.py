"""Lets any scikit-learn scorer score predictions that a path has already made."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from goodfit.core.data import Array, Rows, take
from goodfit.core.predictions import PredictionBlock

Scorer = Callable[..., float]


class StandIn(BaseEstimator):
    """Answers as a fitted estimator would, for the one `X` whose answers it holds."""

    def __init__(
        self, answer: Callable[[str], Array], block: PredictionBlock, rows: Rows, X: Any
    ) -> None:
        self.answer = answer
        self.block = block
        self.rows = rows
        self.X = X

    @property
    def classes_(self) -> Array:
        if self.rows.data.classes is None:
            raise AttributeError("A regressor has no classes.")
        return self.rows.data.classes[self.block.seen]

    def __getattr__(self, method: str) -> Callable[[Any], Array]:
        if method not in _OUTPUTS or not self.block.offers(method):
            raise AttributeError(method)

        def respond(X: Any) -> Array:
            if X is not self.X:
                raise LookupError("The scorer asked about other rows than it was given.")
            return self.answer(method)

        respond.__name__ = method  # scorers choose by the method's name
        return respond

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.estimator_type = "regressor" if self.rows.data.classes is None else "classifier"
        return tags


_OUTPUTS = {"predict": "predict", "predict_proba": "proba", "decision_function": "decision"}


def score_with(
    scorer: Scorer,
    block: PredictionBlock,
    rows: Rows,
    weighted: bool,
    among: Array | None = None,
    settings: Array | None = None,
) -> Array:
    """The scores of `settings` on the rows at positions `among`. Each is all, by default."""
    among = np.arange(len(rows)) if among is None else among
    X, y = take(rows.data.X, rows.index[among]), rows.y[among]
    extra = {"sample_weight": rows.weights[among]} if weighted and rows.weights is not None else {}

    @cache
    def outputs(method: str) -> Array:
        values = getattr(block, _OUTPUTS[method])()[:, among]
        labelled = method == "predict" and rows.data.classes is not None
        return np.asarray(rows.data.classes)[values] if labelled else values

    def stand_in(setting: int) -> StandIn:
        return StandIn(lambda method: outputs(method)[setting], block, rows, X)

    settings = np.arange(len(outputs("predict"))) if settings is None else settings
    return np.array([scorer(stand_in(int(setting)), X, y, **extra) for setting in settings], float)
