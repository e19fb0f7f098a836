"""Rows whose target the other rows contradict, from predictions that are already made."""

import numpy as np
from scipy.special import pdtrc
from sklearn.isotonic import isotonic_regression

from goodfit.core.data import Array, Data
from goodfit.core.finding import Finding
from goodfit.core.log_target import Logarithm, is_skewed
from goodfit.show.words import count, listing

FEWEST_ROWS = 40
SURE = 0.75  # the least probability of another class at which a label is doubted
HIGHEST_FLOOR = 0.25  # a model that misses more of its surest rows cannot judge labels
LISTED = 0.7  # of the labels that are estimated to be wrong
RARE, FOUND = 0.6, 0.7  # times an even share of the rows; the recall below which a class is missed
OUTLYING = 6.0  # typical errors


def label_noise(data: Data, index: Array, predicted: Array, row_numbers: Array) -> Finding | None:
    """The likeliest wrong targets, worst first. `predicted` is held out, for the rows `index`."""
    rows, again = np.unique(index, return_inverse=True)
    if len(rows) < FEWEST_ROWS:
        return None
    means = np.zeros((len(rows), predicted.size // len(index)))
    np.add.at(means, again, predicted.reshape(len(index), -1))
    means /= np.bincount(again)[:, None]
    if data.classes is None:
        return _outliers(data.target[rows].reshape(means.shape), means, row_numbers[rows])
    return _mislabelled(data.target[rows], means, row_numbers[rows])


def _mislabelled(labels: Array, proba: Array, numbers: Array) -> Finding | None:
    """Labels that are wrong at random put a floor under the misses, however sure the model is.

    A miss is listed if the floor explains more than half of the misses at its confidence.
    """
    given = proba[np.arange(len(labels)), labels]
    if np.isin(given, (0, 1)).all():
        return None  # bare labels rank nothing
    confidence = proba.max(axis=1)
    order = np.lexsort((np.random.default_rng(0).random(len(labels)), -confidence))
    missed = (given < confidence)[order]
    surest, next_surest = np.array_split(
        missed[: max(len(labels) // 2, min(len(labels) * 4 // 5, 200))], 2
    )
    level = surest.sum() >= max(2, 0.01 * len(surest), 0.5 * next_surest.sum())
    floor = (surest.mean() + next_surest.mean()) / 2 if level else surest.mean()
    if floor > HIGHEST_FLOOR:
        return None
    rate = isotonic_regression(missed.astype(float))
    on_floor = (confidence[order] >= SURE) & (rate <= max(2 * floor, 0.02))
    on_floor &= ~_outvoted(labels, proba)[order]
    likely = order[missed & on_floor]
    expected = float(np.sum(1 - confidence[order][on_floor]))
    surprising = pdtrc(len(likely) - 1, 1.5 * expected + 0.3) < 0.01
    if not len(likely) or not (surprising or level):
        return None
    fact = f"The model is sure of another class in {count(len(likely), 'held-out row')}, "
    if surprising:
        fact += (
            f"where its own probabilities allow about {expected:.0f}, so either it is too sure or "
            "they are mislabelled"
        )
    else:
        fact += "about as many as its own probabilities allow, so they may be no more than unusual"
    # The floor tells how many labels are wrong. The last of so many would be mostly right ones.
    most = max(round(LISTED * floor * len(labels)), 5)
    worst = likely[np.argsort((given - confidence)[likely], kind="stable")][:most]
    return _finding(fact, numbers[worst], {"missed": len(likely), "expected": expected})


def _outvoted(labels: Array, proba: Array) -> Array:
    """Marks the rows of a rare class that the model mostly misses. It doubts them all."""
    counts = np.bincount(labels)
    recall = np.bincount(labels, proba.argmax(axis=1) == labels) / np.maximum(counts, 1)
    return ((counts < RARE * counts.mean()) & (recall < FOUND))[labels]


def _typical_errors(targets: Array, means: Array) -> Array:
    """Errors are held to those of rows with a like prediction, since large values err more."""
    far = np.zeros(len(targets))
    for target, guess in zip(targets.T, means.T, strict=True):
        errors = np.abs(target - guess)
        # The error of a nearly exact model is rounding, and a rare outlier inflates no quantile.
        least = max(np.quantile(errors, 0.8) / 1.28, 0.02 * target.std())
        for part in np.array_split(np.argsort(guess), np.clip(len(guess) // 200, 1, 10)):
            typical = max(np.quantile(errors[part], 0.8) / 1.28, least, 1e-300)
            far[part] = np.maximum(far[part], errors[part] / typical)
    return far


def _outliers(targets: Array, means: Array, numbers: Array) -> Finding | None:
    far = _typical_errors(targets, means)
    if targets.shape[1] == 1 and is_skewed(targets[:, 0]):  # a long tail is no slip on a log scale
        logs = Logarithm().fit(targets).transform
        far = np.minimum(
            far, _typical_errors(logs(targets), logs(np.maximum(means, targets.min())))
        )
    rows = np.argsort(-far, kind="stable")[: np.count_nonzero(far > OUTLYING)]
    if not len(rows):
        return None
    squares = np.sum((targets - means) ** 2, axis=1)
    share = float(squares[rows].sum() / squares.sum())
    fact = (
        f"The target is over {OUTLYING:.0f} typical errors from its prediction in "
        f"{count(len(rows), 'held-out row')}, with {share:.0%} of all the loss. "
        "That may be a slip or a long tail"
    )
    return _finding(fact, numbers[rows], {"share_of_error": share})


def _finding(fact: str, numbers: Array, figures: dict[str, float]) -> Finding:
    rows = tuple(numbers.tolist())
    return Finding(
        "label_noise",
        f"{fact}. Worst first: {'row' if len(rows) == 1 else 'rows'} {listing(rows, 6)}.",
        rows=rows,
        advice="Check them at their source. Do not drop rows for being hard: "
        "that flatters the error.",
        figures={"listed": len(rows), **figures},
    )
