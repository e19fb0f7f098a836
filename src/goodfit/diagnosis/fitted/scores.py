"""Errors on all the held-out rows, of which the search may have used a sample."""

from typing import Any

import numpy as np

from goodfit.analysis.measures import agreeing_with, measures_of
from goodfit.core.choose_loss import choose_loss
from goodfit.core.data import Array, Data
from goodfit.core.errors import InputError
from goodfit.core.losses import Loss
from goodfit.core.objective import objective_of
from goodfit.core.predictions import Live, as_block, predictions_of
from goodfit.core.splits import Split
from goodfit.diagnosis.rescoring import Score
from goodfit.engine.fit_context import captured_warnings
from goodfit.families.cuts import CUTS
from goodfit.search.candidate import Candidate
from goodfit.search.fitted.model import FittedModel
from goodfit.search.fitted.search import FittedSearch
from goodfit.stats.validation import Validation


def loss_for(fitted: FittedModel, scoring: Any) -> Loss:
    base = fitted.unchanged
    has_objective = fitted.has_columns and objective_of(fitted.template, fitted.train.data).reason
    loss = choose_loss(
        fitted.template if has_objective else base,
        fitted.held_out.data,
        scoring,
        trained_on=fitted.train.data,
    )
    if loss.needs_model:
        raise InputError(
            "scoring looks inside the model, and only its predictions are at hand. Pass a metric "
            "of the targets and the predictions."
        )
    if base.gives == "labels" and (loss.smooth or loss.complement_of == "AUC"):
        raise InputError(
            f"The {loss.name} needs probabilities, and the predictions are labels. Give "
            "probabilities, or choose a metric such as accuracy."
        )
    return loss


def score(data: Data, loss: Loss, predictions: Array, ranks: bool, optimism: float = 0) -> Score:
    validation, rows = Validation.without_splits(data, loss), data.rows()
    with captured_warnings():
        losses = validation.loss.per_row(as_block(predictions[None], data), rows)
    if not np.isfinite(losses).all():
        raise InputError(
            f"The {loss.name} of these predictions is not a number. Check that both sets of rows "
            "hold every class, or choose another metric."
        )
    error = validation.pool([losses], [Split(rows.index[:0], rows.index)]).error(0, optimism)
    return Score(error, agreeing_with(error, loss, measures_of(rows, predictions, ranks)))


def held_out_predictions(candidate: Candidate, ready: Any, search: FittedSearch) -> Array:
    """The rows that set the remedy get what the other folds chose, and the rest the remedy."""
    fitted, side = search.fitted, search.fitted.held_out
    index, scored = search.held_out[candidate].by_row()
    predictions = np.empty((len(side.data), *scored.shape[1:]))
    predictions[index] = scored
    if not len(rest := np.delete(np.arange(len(side.data)), index)):
        return predictions
    with captured_warnings():
        if not candidate.kind.own_kind:
            predictions[rest] = predictions_of(Live(ready, side.data.rows(rest)), side.data)[0]
            return predictions
        asks_model = candidate.group in CUTS or candidate in search.residuals
        outputs = (
            ready.outputs(side.given(rest)) if asks_model else ready.adjust(side.outputs[rest])
        )
    predictions[rest] = fitted.aligned(outputs[None])[0]
    return predictions
