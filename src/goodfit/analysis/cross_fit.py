"""Choose among settings on some held-out rows, and score the choice on the others."""

import numpy as np

from goodfit.core.data import Array
from goodfit.core.held_out import HeldOutPredictions
from goodfit.core.predictions import as_block
from goodfit.stats.validation import Validation


def cross_fitted(validation: Validation, predictions: Array) -> tuple[int, HeldOutPredictions]:
    """The setting that all the rows choose, and each fold's results under the other folds' choice.

    `predictions` is (settings, rows, ...), with the rows of one fold after another. The first
    of several settings that tie is chosen.
    """
    data, folds = validation.data, [validation.data.rows(test) for _, test in validation.splits]
    parts = np.split(predictions, np.cumsum([len(rows) for rows in folds])[:-1], axis=1)
    losses = [
        validation.loss.per_row(as_block(part, data), rows)
        for part, rows in zip(parts, folds, strict=True)
    ]
    sums = np.column_stack([each @ rows.masses for each, rows in zip(losses, folds, strict=True)])
    sums, record = np.where(np.isfinite(sums), sums, np.inf), HeldOutPredictions()
    for number, rows in enumerate(folds):
        chosen = np.delete(sums, number, axis=1).sum(axis=1).argmin()
        record.add(rows.index, parts[number][chosen].copy(), losses[number][chosen].copy())
    return int(sums.sum(axis=1).argmin()), record
