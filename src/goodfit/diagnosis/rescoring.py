"""Errors that choose nothing: on shuffled splits for comparison, and on the test rows."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from goodfit.analysis.measures import agreeing_with, measures_for
from goodfit.core.data import Data
from goodfit.core.errors import InputError
from goodfit.core.estimate import Estimate
from goodfit.core.losses import Loss
from goodfit.engine.evaluator import Evaluator, score_fitted
from goodfit.engine.run import Grid
from goodfit.stats.validation import Validation


class Score(NamedTuple):
    error: Estimate
    measures: dict[str, float]


def shuffled_score(
    model: Any, usual: Validation, n_jobs: int | None, deadline: float
) -> Score | None:
    """What plain cross-validation would have claimed."""
    data = replace(usual.data, groups=None, time=None, series=None, gap=None)
    validation = Validation.drawn(data, usual.loss, 5, usual.seed)
    splits = validation.splits[: 5 if len(data) < 10_000 else 2]
    with Evaluator(validation, n_jobs) as evaluator:
        sweep = evaluator.measure([Grid(model)], splits, predictions=True, deadline=deadline)
    if not (losses := evaluator.pool(sweep)):
        return None
    rows = data.rows(np.concatenate([splits[number].test for number in sweep.usable(0)]))
    predictions = np.concatenate([sweep.outputs[n]["predictions"][0] for n in sweep.usable(0)])
    return Score(losses.error(0), measures_for(model, rows, predictions))


def score_on_test_rows(fitted: Any, test: Data, loss: Loss) -> Score:
    losses, predictions = score_fitted(fitted, test, loss)
    if not np.isfinite(losses.means[0]):
        raise InputError(
            f"The {loss.name} of the test rows is not a number. Check that they hold every "
            "class, or choose another metric."
        )
    measures = measures_for(fitted, test.rows(), predictions)
    return Score(losses.error(0), agreeing_with(losses.error(0), loss, measures))
