"""How alike the targets of paired rows are: a screen that costs a sort and no fit.

Likeness is 1 if each pair shares its target, and 0 if pairs are no more alike than any two rows.
Over rows that are adjacent in a column, it estimates the R² of the best function of that column.
"""

import numpy as np

from goodfit.core.data import Array

BEYOND_CHANCE = 3.5  # Convention: standard errors that chance passes about once in 4,000 tries.


def likeness(target: Array, first: Array, second: Array) -> Array:
    """Averaged over the last axis of `first` and `second`. Integer targets are classes."""
    if target.dtype.kind == "f":
        apart, usual = (target[first] - target[second]) ** 2, 2 * target.var()
    else:
        apart = target[first] != target[second]
        usual = 1 - np.sum((np.bincount(target) / len(target)) ** 2)
    if usual < 1e-12 or not first.shape[-1]:
        return np.zeros(apart.shape[:-1])
    return np.asarray(1 - apart.mean(axis=-1) / usual)


def likeness_along(target: Array, order: Array) -> Array:
    """The likeness of rows that follow each other in `order`."""
    return likeness(target, order[..., :-1], order[..., 1:])


def likeness_within(target: Array, values: Array, rng: np.random.Generator) -> float:
    """The likeness of rows that share a value, or 0 if chance could give as much."""
    first, second, tied = adjacent_pairs(values, rng)
    alike = float(likeness(target, first[tied], second[tied]))
    return alike if alike * np.sqrt(tied.sum()) > BEYOND_CHANCE else 0.0


def adjacent_pairs(values: Array, rng: np.random.Generator) -> tuple[Array, Array, Array]:
    """Pairs of rows that follow each other when sorted by `values`, and which pairs are tied."""
    order = rng.permutation(len(values))
    order = order[np.argsort(values[order], kind="stable")]
    first, second = order[:-1], order[1:]
    return first, second, values[first] == values[second]
