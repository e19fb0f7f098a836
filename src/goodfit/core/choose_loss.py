"""From the `scoring` argument to a loss."""

from functools import partial
from typing import Any

import numpy as np
from sklearn import metrics

from goodfit.core.data import Data
from goodfit.core.errors import InputError, unknown_name
from goodfit.core.losses import (
    Loss,
    Scored,
    absolute,
    balanced_wrong,
    brier,
    log_loss,
    misranked,
    squared,
    unexplained,
    variance,
    wrong,
)
from goodfit.core.pipelines import fit_fresh
from goodfit.core.predictions import Block, Margins, Values
from goodfit.core.stand_in import Scorer, score_with

# Metrics of one class against the other, which scikit-learn takes to be the label 1.
_OF_ONE_CLASS = {
    "average_precision": (metrics.average_precision_score, ("decision_function", "predict_proba")),
    "f1": (metrics.f1_score, "predict"),
    "jaccard": (metrics.jaccard_score, "predict"),
    "precision": (metrics.precision_score, "predict"),
    "recall": (metrics.recall_score, "predict"),
}


def choose_loss(model: Any, data: Data, scoring: Any) -> Loss:
    if scoring is None:
        if data.classes is None:
            return Loss("squared error", squared)
        return _named("neg_brier_score" if hasattr(model, "predict_proba") else "accuracy", data)
    if isinstance(scoring, str):
        _check_suits(scoring, data)
        return _named(scoring, data)
    if not callable(scoring):
        raise InputError(f"scoring={scoring!r} is not one metric. Pass a name or a scorer.")
    return Loss("loss", _custom(model, data, scoring))


def _check_suits(scoring: str, data: Data) -> None:
    if scoring not in metrics.get_scorer_names():
        raise unknown_name("metric", scoring, metrics.get_scorer_names())
    if data.classes is None:
        if not any(word in scoring for word in ("error", "deviance", "variance", "r2")):
            raise InputError(
                f"The metric {scoring} is for classes, and the target is a quantity. "
                "Use one such as neg_mean_absolute_error."
            )
    elif len(data.classes) > 2 and scoring in ("roc_auc", "f1", "jaccard", "precision", "recall"):
        raise InputError(
            f"The metric {scoring} is for two classes, and the target has {len(data.classes):,}. "
            f"Use {scoring}_{'ovr' if scoring == 'roc_auc' else 'macro'}."
        )


def _named(scoring: str, data: Data) -> Loss:
    if loss := _with_row_losses(scoring, data):
        return loss
    scorer, negated = metrics.get_scorer(scoring), scoring.startswith("neg_")
    name = scoring.removeprefix("neg_").replace("_", " ")
    labels = [] if data.classes is None else data.classes.tolist()
    if scoring in _OF_ONE_CLASS and len(labels) == 2 and 1 not in labels:
        metric, method = _OF_ONE_CLASS[scoring]
        scorer = metrics.make_scorer(metric, response_method=method, pos_label=labels[1])
        name += f" of {labels[1]!r}"
    return Loss(
        name if negated else f"1 - {name}",
        Scored(scorer, 1 - negated),
        worst=1 if scoring.startswith((*_OF_ONE_CLASS, "roc_auc")) else np.inf,
        needs_many_rows=not scoring.startswith("neg_mean_"),
    )


def _with_row_losses(scoring: str, data: Data) -> Loss | None:
    if data.classes is None:
        spread = variance(data.target, data.weights)
        return {
            "neg_mean_squared_error": Loss("squared error", squared),
            "neg_root_mean_squared_error": Loss("RMSE", squared, 0.5) if data.y.ndim == 1 else None,
            "neg_mean_absolute_error": Loss("absolute error", absolute),
            "r2": Loss("1 - R²", partial(unexplained, np.where(spread > 0, spread, 1))),
        }.get(scoring)
    classes = len(data.classes)
    mass = np.bincount(data.target, data.weights, classes)
    balance = mass.sum() / np.count_nonzero(mass) / np.where(mass > 0, mass, 1)
    rankable = classes == 2 and data.weights is None
    return {
        "accuracy": Loss("error rate", wrong, worst=1),
        "balanced_accuracy": Loss("balanced error rate", partial(balanced_wrong, balance), worst=1),
        "neg_brier_score": Loss(
            "Brier score", partial(brier, classes=classes), worst=1 if classes == 2 else 2
        ),
        "neg_log_loss": Loss("log loss", log_loss),
        "roc_auc": Loss("1 - AUC", misranked, worst=1, needs_many_rows=True) if rankable else None,
    }.get(scoring)


def _custom(model: Any, data: Data, scorer: Scorer) -> Scored:
    """Find the best score that `scorer` can give, by handing it the truth as a prediction."""
    rows = data.rows()
    if data.classes is None:
        truth: Block = Values(data.target[None])
    else:
        margin = np.where(data.target[:, None] == np.arange(len(data.classes)), 40.0, -40.0)
        margin = margin[:, 1] if len(data.classes) == 2 else margin
        truth = Margins(margin[None], np.arange(len(data.classes)))
    try:
        return Scored(scorer, round(float(score_with(scorer, truth, rows, True)[0]), 12))
    except (AttributeError, LookupError, TypeError):
        pass  # it looks inside the model, so only a real fit shows whether it counts up to 0 or 1
    try:
        score = scorer(fit_fresh(model, rows), rows.fresh_X(), rows.y)
    except Exception as error:
        raise InputError(f"scoring failed when called as scoring(model, X, y): {error}") from error
    if score > 1:
        raise InputError("scoring gave more than 1. Scale it so that its best value is 0 or 1.")
    return Scored(scorer, float(score > 0), needs_model=True)
