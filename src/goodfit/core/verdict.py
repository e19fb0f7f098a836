"""The answers that goodfit gives."""

from enum import StrEnum


class Verdict(StrEnum):
    OVERFIT = "overfit"
    UNDERFIT = "underfit"
    GOOD = "good"
    INCONCLUSIVE = "inconclusive"
    DIVERGED = "diverged"  # training logs only
