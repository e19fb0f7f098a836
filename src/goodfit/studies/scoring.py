"""scikit-learn's `scoring` argument, applied to whatever the engine predicts."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import RegressorMixin, is_regressor
from sklearn.metrics import get_scorer, r2_score

from goodfit.core import metrics
from goodfit.core.data import Array, Rows
from goodfit.core.losses import variance
from goodfit.core.pipelines import final_step
from goodfit.core.predictions import Live, PredictionBlock
from goodfit.core.splits import Split
from goodfit.core.stand_in import Scorer, score_with
from goodfit.engine.plan import Job
from goodfit.engine.task import Outputs


@dataclass(frozen=True, eq=False)
class PooledR2:
    """R², which a single row lacks. One row is held to the variance of the whole target, so that
    the mean over leave-one-out splits is the R² of their pooled predictions.
    """

    variance: Array
    mean_weight: float

    def __call__(self, estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        if len(y) > 1:
            return float(r2_score(y, estimator.predict(X), sample_weight=sample_weight))
        error = (np.ravel(estimator.predict(X)) - np.ravel(y)) ** 2
        return float(self._of_one_row(error[None], sample_weight)[0])

    def metric(self, block: PredictionBlock, rows: Rows, weights: Array | None) -> Array:
        if len(rows) > 1:
            return metrics.r2(block, rows, weights)
        return self._of_one_row(block.squared_error(rows, False), weights)

    def _of_one_row(self, errors: Array, weights: Any) -> Array:
        share = 1 if weights is None else np.ravel(weights)[0] / self.mean_weight
        return 1 - share * (errors / self.variance).mean(axis=1)


def pooled(scoring: Any, estimator: Any, y: Any, weights: Any) -> Any:
    """`scoring`, with each R² in it made fit for single rows."""
    if isinstance(scoring, list | tuple) and len(set(scoring)) == len(scoring):
        scoring = dict(zip(scoring, scoring, strict=True))
    if isinstance(scoring, dict):
        return {name: pooled(each, estimator, y, weights) for name, each in scoring.items()}
    if scoring is None:
        is_r2 = getattr(type(final_step(estimator)), "score", None) is RegressorMixin.score
    else:
        is_r2 = scoring == "r2" or repr(scoring) == repr(get_scorer("r2"))
    if not (is_r2 and is_regressor(estimator)):
        return scoring
    weights = None if weights is None else np.asarray(weights, float)
    spread = variance(np.asarray(y, float), weights)
    return PooledR2(spread, 1 if weights is None else np.mean(weights)) if spread.all() else scoring


@dataclass(frozen=True)
class Score:
    """One scorer, and the quickest way to its result."""

    scorer: Scorer
    metric: metrics.Metric | None = None  # the same result, for many settings at once
    # A plain function expects the whole pipeline and the raw inputs, so it meets a stand-in.
    plain: bool = False

    @staticmethod
    def of(scoring: Any, estimator: Any) -> "Score":
        regression = is_regressor(estimator)
        known = metrics.REGRESSION if regression else metrics.CLASSIFICATION
        if isinstance(scoring, PooledR2):
            return Score(scoring, scoring.metric)
        if scoring is None:
            return Score(_own_score, known["r2" if regression else "accuracy"])
        if isinstance(scoring, str):
            return Score(get_scorer(scoring), known.get(scoring))
        return Score(scoring, plain=not isinstance(scoring, type(get_scorer("r2"))))

    def __call__(self, block: PredictionBlock, rows: Rows, weighted: bool) -> Array:
        weights = rows.weights if weighted else None
        if isinstance(block, Live) and not self.plain:
            return np.array([self.of_model(block.estimator, rows.fresh_X(), rows.y, weights)])
        found = self.metric(block, rows, weights) if self.metric else np.array(np.nan)
        if np.isfinite(found).all():
            return found
        scorer = self.scorer
        if scorer is _own_score:
            scorer = get_scorer("r2" if rows.data.classes is None else "accuracy")
        if not found.ndim:
            return score_with(scorer, block, rows, weighted)
        unclear = np.flatnonzero(~np.isfinite(found))
        found[unclear] = score_with(scorer, block, rows, weighted, settings=unclear)
        return found

    def of_model(self, model: Any, X: Any, y: Any, weights: Array | None) -> float:
        return float(
            self.scorer(model, X, y, **{} if weights is None else {"sample_weight": weights})
        )


def _own_score(model: Any, X: Any, y: Any, **weights: Array) -> float:
    return model.score(X, y, **weights)


@dataclass(frozen=True)
class Scores:
    """The reducer of the drop-ins. Its outputs are named as in `cv_results_`."""

    by_name: dict[str, Score]
    weighted: bool
    with_training: bool

    def held_out(self, block: PredictionBlock, rows: Rows) -> Outputs:
        return self._outputs("test", block, rows)

    def training_rows(self, job: Job, split: Split) -> Array | None:
        return split.train if self.with_training else None

    def training(self, block: PredictionBlock, rows: Rows) -> Outputs:
        return self._outputs("train", block, rows)

    def _outputs(self, side: str, block: PredictionBlock, rows: Rows) -> Outputs:
        return {
            f"{side}_{name}": score(block, rows, self.weighted)
            for name, score in self.by_name.items()
        }
