"""From the `scoring` argument, or else the model's own objective, to a loss."""

from dataclasses import replace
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
    brier,
    by_class,
    deviance,
    huber,
    log_loss,
    misranked,
    on_scale,
    pinball,
    squared,
    unexplained,
    variance,
    wrong,
)
from goodfit.core.objective import Objective, objective_of
from goodfit.core.pipelines import cannot_fit, fit_fresh, target_transformer
from goodfit.core.predictions import Margins, PredictionBlock, Values
from goodfit.core.stand_in import Scorer, score_with

# Metrics of one class against the other, which scikit-learn takes to be the label 1.
_OF_ONE_CLASS = {
    "average_precision": (metrics.average_precision_score, ("decision_function", "predict_proba")),
    "f1": (metrics.f1_score, "predict"),
    "jaccard": (metrics.jaccard_score, "predict"),
    "precision": (metrics.precision_score, "predict"),
    "recall": (metrics.recall_score, "predict"),
}


SQUARED_ERROR = Loss("squared error", squared, target_power=2, quadratic=True, smooth=True)
ABSOLUTE_ERROR = Loss("absolute error", absolute, target_power=1)


def choose_loss(model: Any, data: Data, scoring: Any, trained_on: Data | None = None) -> Loss:
    """`trained_on` is for test rows: a class that only they hold must not rescale the loss."""
    if scoring is None:
        usual = choose_loss(model, data, usual_scoring(model, data), trained_on)
        try:
            objective = objective_of(model, trained_on or data)
        except (ValueError, TypeError) as error:
            raise cannot_fit(model, error) from error
        if not objective.reason:
            return usual
        follow = _of_regressor if data.classes is None else _of_classifier
        return replace(follow(objective, usual, data, trained_on or data), reason=objective.reason)
    if isinstance(scoring, str):
        _check_suits(scoring, data)
        return _with_row_losses(scoring, data, trained_on or data) or _named(scoring, data)
    if not callable(scoring):
        raise InputError(f"scoring={scoring!r} is not one metric. Pass a name or a scorer.")
    scored = _custom(model, data, scoring)
    return Loss("loss", scored, complement_of="score" * (scored.perfect == 1))


def usual_scoring(model: Any, data: Data) -> str:
    """For a model with no objective of its own, and for a study that needs a squared distance."""
    if data.classes is None:
        return "neg_mean_squared_error"
    return "neg_brier_score" if hasattr(model, "predict_proba") else "accuracy"


def _of_regressor(objective: Objective, usual: Loss, data: Data, trained_on: Data) -> Loss:
    level, loss = objective.level, usual
    if objective.kind == "quantile" and level == 0.5:
        loss = ABSOLUTE_ERROR
    elif objective.kind == "quantile":
        loss = Loss("pinball loss", partial(pinball, level), target_power=1)
    elif objective.kind == "huber":
        loss = Loss("Huber loss", partial(huber, level), smooth=True)
    elif objective.kind == "deviance":
        name = {1.0: "Poisson", 2.0: "gamma"}.get(level, "Tweedie")
        loss = Loss(f"{name} deviance", partial(deviance, level), smooth=True)
    if objective.rescaler is None:
        return loss
    transform = target_transformer(objective.rescaler, trained_on.rows()).transform
    per_row = partial(on_scale, transform, loss.per_row)
    return Loss(f"transformed {loss.name}", per_row, smooth=loss.smooth)


def _of_classifier(objective: Objective, usual: Loss, data: Data, trained_on: Data) -> Loss:
    known, given = np.asarray(trained_on.classes).tolist(), np.asarray(objective.class_weights)
    weight_of = dict(zip(known, given.tolist(), strict=True))
    weights = [weight_of.get(label, 1.0) for label in np.asarray(data.classes).tolist()]
    per_row = partial(by_class, np.array(weights), usual.per_row)
    return Loss(
        f"weighted {usual.name}", per_row, smooth=usual.smooth, class_weights=tuple(weights)
    )


def is_for_quantities(scoring: str) -> bool:
    return any(word in scoring for word in ("error", "deviance", "variance", "r2"))


def _check_suits(scoring: str, data: Data) -> None:
    if scoring not in metrics.get_scorer_names():
        raise unknown_name("metric", scoring, metrics.get_scorer_names())
    if data.classes is None:
        if not is_for_quantities(scoring):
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
    scorer, negated = metrics.get_scorer(scoring), scoring.startswith("neg_")
    name = scoring.removeprefix("neg_").replace("_", " ")
    labels = [] if data.classes is None else data.classes.tolist()
    if scoring in _OF_ONE_CLASS and len(labels) == 2 and 1 not in labels:
        metric, method = _OF_ONE_CLASS[scoring]
        scorer = metrics.make_scorer(metric, response_method=method, pos_label=labels[1])
        name += f" of {labels[1]!r}"
    return Loss(
        name if negated else f"shortfall in {name}",
        Scored(scorer, 1 - negated),
        worst=1 if scoring.startswith((*_OF_ONE_CLASS, "roc_auc")) else np.inf,
        needs_many_rows=not scoring.startswith("neg_mean_"),
        complement_of="" if negated else name,
        starts_low=scoring.startswith((*_OF_ONE_CLASS, "matthews")),
    )


def _with_row_losses(scoring: str, data: Data, trained_on: Data) -> Loss | None:
    if data.classes is None:
        spread = variance(data.target, data.weights)
        unexplained_share = partial(unexplained, np.where(spread > 0, spread, 1))
        root = replace(SQUARED_ERROR, name="RMSE", power=0.5)
        return {
            "neg_mean_squared_error": SQUARED_ERROR,
            "neg_root_mean_squared_error": root if data.y.ndim == 1 else None,
            "neg_mean_absolute_error": ABSOLUTE_ERROR,
            "r2": Loss(
                "unexplained variance",
                unexplained_share,
                quadratic=True,
                smooth=True,
                complement_of="R²",
            ),
        }.get(scoring)
    classes = len(np.asarray(trained_on.classes))
    mass = np.bincount(data.target, data.weights, len(data.classes))
    balance = mass.sum() / np.count_nonzero(mass) / np.where(mass > 0, mass, 1)
    rowwise = partial(Loss, needs_every_class=False)
    brier_score = rowwise(
        "Brier score", partial(brier, classes=classes), quadratic=True, smooth=True
    )
    auc = Loss("shortfall in AUC", misranked, worst=1, needs_many_rows=True, complement_of="AUC")
    return {
        "accuracy": rowwise(
            "error rate", wrong, worst=1, counts_mistakes=True, complement_of="accuracy"
        ),
        "balanced_accuracy": Loss(
            "balanced error rate",
            partial(by_class, balance, wrong),
            worst=1,
            complement_of="balanced accuracy",
        ),
        "neg_brier_score": replace(brier_score, worst=1 if classes == 2 else 2),
        "neg_log_loss": rowwise("log loss", log_loss, smooth=True),
        "roc_auc": auc if len(data.classes) == 2 and data.weights is None else None,
    }.get(scoring)


def _custom(model: Any, data: Data, scorer: Scorer) -> Scored:
    """Find the best score that `scorer` can give, by handing it the truth as a prediction."""
    rows = data.rows()
    if data.classes is None:
        truth: PredictionBlock = Values(data.target[None])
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
