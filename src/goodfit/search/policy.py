"""The numbers that decide what the race tries and drops.

They trade time against accuracy, and were tuned on the simulated worlds of benchmarks/accuracy.py.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class SearchPolicy:
    gap: float = 0.93  # remedies for variance need a training loss below this share of the other
    worthwhile: float = 0.02  # a smaller gain is not worth combining or extending
    cut_gain: float = 0.05  # by choice: likewise for a cut of a fitted model
    luck: float = 0.5  # standard errors taken off the gain of a range's edge
    # Standard errors within which a candidate must be of a leader to go on. Early looks have seen
    # few rows, so they drop less.
    first_look: float = 2.0
    later_look: float = 1.3
    late_entrant: float = 1.5
    repeat: float = 0.7
    lead: float = 0.99  # what a contender's error over a leader's must be able to reach
    # How many shapes go on after the first look, and after later ones.
    own_shapes: tuple[int, int] = (4, 2)
    rival_shapes: tuple[int, int] = (2, 1)
    small_table: int = 500  # rows, below which a second shape or a refined rival seldom pays
    large_table: int = 1_000  # rows, from which a rival is refined beside any model
    still_gaining: float = 0.003  # over its last fifth of rounds, for a shape to be refined again
    refining_reach: float = 1.02  # times the leader's error, up to which a rival is refined
    blend_reach: float = 2.0  # times the leader's loss, up to which a model may help a blend
    most_members: int = 8
    most_of_own_kind: int = 2
    least_weight: float = 0.08  # a lighter member is not worth its fit
    weight_spread: float = 0.17  # the standard deviation of the prior on a weight


POLICY = SearchPolicy()
