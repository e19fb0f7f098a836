"""Why a run got its verdict."""

from enum import StrEnum

from goodfit.core.verdict import Verdict


class Reason(StrEnum):
    NOT_FINITE = "not_finite"
    BLEW_UP = "blew_up"
    COLLAPSED = "collapsed"
    WORSENED = "worsened"
    METRIC_WORSENED = "metric_worsened"
    STILL_IMPROVING = "still_improving"
    NEVER_LEARNT = "never_learnt"
    LEVEL = "level"
    SCHEDULE_ENDED = "schedule_ended"
    BROKEN_VALIDATION = "broken_validation"
    NO_VALIDATION = "no_validation"
    TOO_SHORT = "too_short"
    TOO_NOISY = "too_noisy"
    UNSTABLE = "unstable"


VERDICTS = {  # any other reason is inconclusive
    Reason.NOT_FINITE: Verdict.DIVERGED,
    Reason.BLEW_UP: Verdict.DIVERGED,
    Reason.COLLAPSED: Verdict.DIVERGED,
    Reason.WORSENED: Verdict.OVERFIT,
    Reason.METRIC_WORSENED: Verdict.OVERFIT,
    Reason.STILL_IMPROVING: Verdict.UNDERFIT,
    Reason.NEVER_LEARNT: Verdict.UNDERFIT,
    Reason.LEVEL: Verdict.GOOD,
    Reason.SCHEDULE_ENDED: Verdict.GOOD,
}
