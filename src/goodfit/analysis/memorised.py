"""Columns that a fitted model needs for its training rows, and not for new ones."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from goodfit.analysis.conditions import WIDEST
from goodfit.analysis.measures import row_loss
from goodfit.core.columns import has_columns, mixed_rows
from goodfit.core.data import Array, Rows, column_of
from goodfit.core.losses import Loss
from goodfit.core.predictions import Live
from goodfit.core.splits import evenly

MOST_COLUMNS = 16  # those with the most values, which can best tell the rows apart
ROWS = (250, 500)  # to screen the training rows, and to test a suspect on new ones
MOST_SUSPECTS = 2  # with more, the model memorises whatever it is given, and no column is to blame
# By choice, of the rise in the loss when a column is shuffled:
NEEDED = 0.1  # on the training rows, as a share of the held-out loss
IDLE = 0.2  # on new rows, as a share of that on the training rows
CLEAR = 2.5  # standard errors between the two
STANDS_OUT = 0.5  # on the training rows, as a share of the largest among the suspects


def can_screen(X: Any) -> bool:
    return not sparse.issparse(X) and has_columns(X) and 1 < X.shape[1] <= WIDEST


def memorised_columns(
    fitted: Any, train: Rows, held_out: Rows, loss: Loss, rng: np.random.Generator
) -> list[int]:
    """Their positions, found by shuffling one column at a time on each side."""
    X = train.data.X
    if not can_screen(X):
        return []
    loss = row_loss(loss, train.data)
    train, held_out = (
        side.data.rows(evenly(side.index, most))
        for side, most in zip((train, held_out), ROWS, strict=True)
    )
    values = [len(pd.unique(column_of(train.X, place))) for place in range(X.shape[1])]
    places = np.argsort(-np.array(values), kind="stable")[:MOST_COLUMNS]
    seen, seen_error = _rises(fitted, train, places, loss, rng)
    (error,) = _mean_and_error(_losses(fitted, held_out, places[:0], loss, rng), held_out)[0]
    needed = seen > NEEDED * error
    places, seen, seen_error = places[needed], seen[needed], seen_error[needed]
    if not len(places):
        return []
    new, new_error = _rises(fitted, held_out, places, loss, rng)
    seen = seen * (new < IDLE * seen) * (seen - new > CLEAR * np.hypot(seen_error, new_error))
    suspects = places[seen > STANDS_OUT * seen.max()]
    return sorted(suspects.tolist()) if len(suspects) <= min(MOST_SUSPECTS, X.shape[1] - 1) else []


def _rises(
    fitted: Any, rows: Rows, places: Array, loss: Loss, rng: np.random.Generator
) -> tuple[Array, Array]:
    """How much shuffling each column adds to the mean loss, and the standard error of that."""
    losses = _losses(fitted, rows, places, loss, rng)
    return _mean_and_error(losses[1:] - losses[0], rows)


def _losses(fitted: Any, rows: Rows, places: Array, loss: Loss, rng: np.random.Generator) -> Array:
    """For the rows as they are, and then with each column shuffled. One prediction serves all."""
    index, sources = np.tile(rows.index, len(places) + 1), {}
    for block, place in enumerate(places.tolist(), 1):
        sources[place] = index.copy()
        rng.shuffle(sources[place][block * len(rows) : (block + 1) * len(rows)])
    stacked = replace(rows.data.subset(index), X=mixed_rows(rows.data.X, index, sources)).rows()
    return loss.per_row(Live(fitted, stacked), stacked).reshape(-1, len(rows))


def _mean_and_error(values: Array, rows: Rows) -> tuple[Array, Array]:
    shares = rows.masses / rows.mass
    means = values @ shares
    return means, np.linalg.norm((values - means[:, None]) * shares, axis=1)
