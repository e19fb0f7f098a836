"""Columns that a fitted model needs for its training rows, and not for new ones."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from goodfit.analysis.measures import row_loss
from goodfit.core.columns import has_columns, mixed_rows
from goodfit.core.data import Array, Rows, column_of
from goodfit.core.losses import Loss
from goodfit.core.predictions import Live
from goodfit.core.splits import evenly

MOST_COLUMNS = 16  # those with the most values, which can best tell the rows apart
ROWS = (120, 400)  # to screen the training rows, and to test a suspect on new ones
MOST_SUSPECTS = 2  # with more, the model memorises whatever it is given, and no column is to blame
# By choice, of the rise in the loss when a column is shuffled:
NEEDED = 0.1  # on the training rows, as a share of the held-out loss
IDLE = 0.2  # on new rows, as a share of that on the training rows
STANDS_OUT = 0.5  # on the training rows, as a share of the largest among the suspects


def memorised_columns(
    fitted: Any, train: Rows, held_out: Rows, loss: Loss, rng: np.random.Generator
) -> list[int]:
    """Their positions, found by shuffling one column at a time on each side."""
    X = train.data.X
    if sparse.issparse(X) or not has_columns(X) or X.shape[1] < 2:
        return []
    loss = row_loss(loss, train.data)
    train, held_out = (
        side.data.rows(evenly(side.index, most))
        for side, most in zip((train, held_out), ROWS, strict=True)
    )
    values = [len(pd.unique(column_of(train.X, place))) for place in range(X.shape[1])]
    places = np.argsort(-np.array(values), kind="stable")[:MOST_COLUMNS]
    seen = _rises(fitted, train, places, loss, rng)[1]
    # A column that matters for new rows is the likeliest to rise most, so all that rise go on.
    error = _rises(fitted, held_out, places[:0], loss, rng)[0]
    needed = seen > NEEDED * error
    places, seen = places[needed], seen[needed]
    if not len(places):
        return []
    seen = seen * (_rises(fitted, held_out, places, loss, rng)[1] < IDLE * seen)
    suspects = places[seen > STANDS_OUT * seen.max()]
    return sorted(suspects.tolist()) if len(suspects) <= min(MOST_SUSPECTS, X.shape[1] - 1) else []


def _rises(
    fitted: Any, rows: Rows, places: Array, loss: Loss, rng: np.random.Generator
) -> tuple[float, Array]:
    """The mean loss, and how much shuffling each column adds to it. One prediction serves all."""
    index, sources = np.tile(rows.index, len(places) + 1), {}
    for block, place in enumerate(places.tolist(), 1):
        sources[place] = index.copy()
        rng.shuffle(sources[place][block * len(rows) : (block + 1) * len(rows)])
    stacked = replace(rows.data.subset(index), X=mixed_rows(rows.data.X, index, sources)).rows()
    losses = loss.per_row(Live(fitted, stacked), stacked).reshape(-1, len(rows))
    means = np.average(losses, axis=1, weights=rows.weights)
    return float(means[0]), means[1:] - means[0]
