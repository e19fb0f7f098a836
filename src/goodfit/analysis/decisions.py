"""What another threshold or a recalibration would gain, read from held-out probabilities."""

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.optimize import minimize
from scipy.special import logit, softmax

from goodfit.core.data import Array, Rows
from goodfit.core.losses import Loss
from goodfit.core.predictions import Thresholded, as_block, from_log_odds

PARTS = 5  # of the rows; each is scored by what was learnt on the others
FEWEST_OF_A_CLASS = 10


def best_threshold(rows: Rows, proba: Array, loss: Loss) -> float | None:
    """None if the loss ignores the threshold, or is lowest where all rows get one class."""
    share = np.clip(rows.target.mean(), 0.01, 0.99)
    flagged = np.geomspace(share / (1 - share) / 8, share / (1 - share) * 24, 24)  # as odds
    thresholds = np.unique(
        [float(f"{each:.2g}") for each in np.quantile(proba[:, 1], 1 / (1 + flagged))]
    )
    per_row = loss.in_chunks(None).per_row(Thresholded(proba, thresholds[:, None]), rows)
    losses = np.average(per_row, axis=1, weights=rows.weights)
    if not np.isfinite(losses).all() or np.ptp(losses) < 1e-9:
        return None
    best = int(uniform_filter1d(losses, 3).argmin())  # a lone dip is luck
    return float(thresholds[best]) if 0 < best < len(thresholds) - 1 else None


def recalibrated_share(rows: Rows, proba: Array, units: Array, loss: Loss) -> tuple[float, bool]:
    """The share of the loss that recalibration leaves, and whether the model was too sure."""
    if np.bincount(rows.target, minlength=proba.shape[1]).min() < FEWEST_OF_A_CLASS:
        return 1.0, False
    proba, parts = np.clip(proba.astype(float), 1e-6, 1 - 1e-6), units % PARTS
    mended = np.empty_like(proba)
    for part in np.unique(parts):
        others = rows.data.rows(rows.index[parts != part])
        mended[parts == part] = _recalibrated(others, proba[parts != part], proba[parts == part])
    before, after = np.average(
        loss.per_row(as_block(np.stack([proba, mended]), rows.data), rows), 1, rows.weights
    )
    return float(after / before), bool(np.square(proba).sum() > np.square(mended).sum())


def _recalibrated(known: Rows, proba: Array, new: Array) -> Array:
    """By Platt's line in the log-odds; for more classes, by a temperature."""
    if proba.shape[1] == 2 and len(known.seen) == 2:
        odds, sign = logit(proba[:, 1]), 1 - 2 * known.target
        line = minimize(
            lambda w: np.average(
                np.logaddexp(0, sign * (w[0] * odds + w[1])), weights=known.weights
            ),
            [1.0, 0.0],
        ).x
        return from_log_odds(line[0] * logit(new[None, :, 1]) + line[1])[0]
    powers = np.geomspace(0.1, 10, 21)
    truth = np.arange(len(proba)), known.target
    fits = [
        np.log(softmax(power * np.log(proba), axis=1)[truth] + 1e-12) @ known.masses
        for power in powers
    ]
    return softmax(powers[np.argmax(fits)] * np.log(new), axis=1)
