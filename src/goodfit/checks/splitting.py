"""Settle which groups and time set the splits, when not all that were found can."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from goodfit.checks.contract import Outcome
from goodfit.checks.groups import merge_groups
from goodfit.core.data import Array, Data


@dataclass(frozen=True)
class SplittingPolicy:
    # Tuned.
    groups_first: float = 1.25  # time displaces groups only if it flatters this much more
    largest_group: float = 0.5  # of the rows
    kept_for_training: float = 0.5  # of the earlier rows, in a forward split of whole groups


POLICY = SplittingPolicy()


def can_split(groups: Array | None, time: Array | None) -> bool:
    """A forward split drops the earlier rows of every group that it holds out. Most must stay."""
    if groups is None:
        return True
    if np.bincount(groups).max() > POLICY.largest_group * len(groups):
        return False
    if time is None:
        return True
    last = np.zeros(groups.max() + 1, int)
    np.maximum.at(last, groups, time)
    starts = np.quantile(time[time > time.min()], np.linspace(0.5, 0.95, 10), method="lower")
    kept = min(np.mean(last[groups[time < start]] < start) for start in starts)
    return bool(kept >= POLICY.kept_for_training)


def settle(declared: Data, outcomes: Sequence[Outcome]) -> tuple[Data, list[Outcome]]:
    """`declared` with what the outcomes ask for, the worst trap first, and those that got it."""
    asking = [each for each in outcomes if each.changes_splits]
    asking.sort(key=lambda each: -each.flattery * (POLICY.groups_first if each.time is None else 1))
    data, granted = declared, []
    for outcome in asking:
        groups = (
            data.groups if outcome.groups is None else merge_groups(data.groups, outcome.groups)
        )
        time = data.time if outcome.time is None else outcome.time
        if can_split(groups, time):
            data = replace(data, groups=groups, time=time)
            granted.append(outcome)
    return data, granted
