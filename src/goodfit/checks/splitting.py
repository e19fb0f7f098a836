"""Whether groups and time can set the splits together."""

import numpy as np

from goodfit.core.data import Array


def can_split(groups: Array | None, time: Array | None) -> bool:
    """A forward split drops the earlier rows of every group that it holds out. Most must stay."""
    if groups is None:
        return True
    if np.bincount(groups).max() > len(groups) / 2:
        return False
    if time is None:
        return True
    last = np.zeros(groups.max() + 1, int)
    np.maximum.at(last, groups, time)
    starts = np.quantile(time[time > time.min()], np.linspace(0.5, 0.95, 10), method="lower")
    return all(np.mean(last[groups[time < start]] < start) >= 0.5 for start in starts)
