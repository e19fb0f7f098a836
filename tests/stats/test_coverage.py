"""Simulations of cross-validation, in which each correction of the intervals is needed."""

from functools import cache

import numpy as np
import pytest

from goodfit.stats.held_out import HeldOutLosses, Scale

DRAWS, FOLDS = 600, 10


def held_out(losses):
    """From (candidates, rows) losses, whose rows fall into folds in turn."""
    folds = np.array_split(np.arange(losses.shape[1]), FOLDS)
    by_fold = [losses[:, rows] for rows in folds]
    return HeldOutLosses.of(by_fold, folds, [np.ones(len(rows)) for rows in folds], 1 / 9, Scale())


def cross_validated_least_squares(rng, rows, widths):
    """Row losses of least squares on the first columns of pure noise, and each one's true loss."""
    X, y = rng.normal(size=(rows, max(widths))), rng.normal(size=rows)
    losses, truths = np.empty((len(widths), rows)), np.zeros(len(widths))
    for test in np.array_split(np.arange(rows), FOLDS):
        train = np.setdiff1d(np.arange(rows), test)
        for place, width in enumerate(widths):
            A = X[train, :width]
            weights = np.linalg.solve(A.T @ A, A.T @ y[train])
            losses[place, test] = (X[test, :width] @ weights - y[test]) ** 2
            truths[place] += (1 + weights @ weights) / FOLDS
    return losses, truths


@cache
def wide_regressions():
    """With half as many columns as rows, the folds' losses depend much on each other."""
    rng = np.random.default_rng(0)
    draws = (cross_validated_least_squares(rng, 100, (50, 49)) for _ in range(DRAWS))
    return [(held_out(losses), truths) for losses, truths in draws]


def test_an_error_allows_for_shared_training_rows():
    estimates = [(losses.error(0), truths[0]) for losses, truths in wide_regressions()]
    assert np.mean([error.low <= truth <= error.high for error, truth in estimates]) > 0.89


def test_a_ratio_allows_for_overlapping_training_sets():
    """A model's luck in a fold, such as a tree's first split, moves all that fold's rows."""
    rng, covered = np.random.default_rng(0), []
    for _ in range(DRAWS):
        # Nadeau and Bengio's model: folds correlate by the share of the rows that each holds out.
        luck = 0.1 * (np.sqrt(0.9) * rng.normal(size=FOLDS) + np.sqrt(0.1) * rng.normal())
        base = rng.exponential(size=500)
        changed = base + luck.repeat(50) + 0.1 * rng.normal(size=500)
        gain = held_out(np.array([base, changed])).ratios(0)[1].gain
        covered.append(gain.low <= 0 <= gain.high)
    assert np.mean(covered) > 0.9


def test_the_better_of_two_allows_for_its_luck():
    rng, covered = np.random.default_rng(0), []
    for losses, truths in wide_regressions():
        best = int(losses.means.argmin())
        error = losses.error(best, losses.optimism(rng, 50))
        covered.append(error.low <= truths[best] <= error.high)
    assert np.mean(covered) > 0.91


def test_the_best_of_many_is_not_flattered():
    rng, errors = np.random.default_rng(0), []
    for _ in range(DRAWS // 3):
        losses = held_out(rng.normal(size=(30, 60)) ** 2)  # every candidate's true loss is 1
        errors.append(losses.error(int(losses.means.argmin()), losses.optimism(rng, 50)).value)
    assert np.mean(errors) == pytest.approx(1, abs=0.04)
