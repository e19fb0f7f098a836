"""Choosing among settings that were measured with error."""

import numpy as np

from goodfit.core.data import Array


def simplest_within(means: Array, errors: Array, flexibilities: Array) -> int:
    """The simplest setting whose mean loss is within one standard error of the lowest.

    `flexibilities` is (settings, axes). The pick is never more flexible than the best setting on
    any axis, and a setting whose loss is NaN is never picked.
    """
    best = int(np.nanargmin(means))
    close = means <= means[best] + np.nan_to_num(errors[best])
    eligible = close & (flexibilities <= flexibilities[best]).all(axis=1)
    eligible[best] = True
    positions = np.flatnonzero(eligible)
    order = np.lexsort((means[positions], np.nan_to_num(flexibilities[positions]).sum(axis=1)))
    return int(positions[order[0]])
