"""The answers that goodfit gives."""

from enum import StrEnum


class Verdict(StrEnum):
    """The answer of a report. Each member equals its name in lower case.

    See Also
    --------
    diagnose : Gives one for a model on a table.
    diagnose_log : Gives one for a training run.

    Examples
    --------
    >>> Verdict.OVERFIT == "overfit"
    True
    """

    OVERFIT = "overfit"
    UNDERFIT = "underfit"
    OUTCLASSED = "outclassed"
    GOOD = "good"
    INCONCLUSIVE = "inconclusive"
    DIVERGED = "diverged"  # training logs only
