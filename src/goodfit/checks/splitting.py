"""Settle which groups and time set the splits, when not all that were found can."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from goodfit.checks.clusters import joined
from goodfit.checks.contract import Outcome
from goodfit.core.data import Array, Data

GROUPS_FIRST = 1.25  # time displaces groups only if shuffling flatters this much more along it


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


def settle(declared: Data, outcomes: Sequence[Outcome]) -> tuple[Data, list[Outcome]]:
    """`declared` with what the outcomes ask for, the worst trap first, and those that got it."""
    asking = [each for each in outcomes if each.asks]
    asking.sort(key=lambda each: -each.flattery * (GROUPS_FIRST if each.time is None else 1))
    data, granted = declared, []
    for outcome in asking:
        groups = data.groups if outcome.groups is None else joined(data.groups, outcome.groups)
        time = data.time if outcome.time is None else outcome.time
        if can_split(groups, time):
            data = replace(data, groups=groups, time=time)
            granted.append(outcome)
    return data, granted
