"""The verdict on either side of each margin, from standings that are written down."""

import numpy as np
import pytest

from goodfit.analysis.results import Standings
from goodfit.diagnosis.verdict import is_close_call, judge
from goodfit.search.candidate import Candidate, Kind
from goodfit.stats.held_out import HeldOutLosses, Scale


def standings(kind, gain, *, simpler=True, train=0.0, spread=0.0, cases=1000):
    """The model has an error of 1. A setting changes nothing, and one remedy removes `gain`."""
    own, idle = (
        Candidate(None, {}, Kind.OWN),
        Candidate(None, {}, Kind.SETTING, "idle", simpler=True),
    )
    remedy = Candidate(None, {}, kind, "remedy", simpler=simpler)
    noise = np.resize([1, -1], cases) * spread * np.sqrt(cases - 1)
    by_row = np.array([np.ones(cases), np.ones(cases), (1 - gain) * (1 + noise)])
    losses = HeldOutLosses.of([by_row], [np.arange(cases)], [np.ones(cases)], 0.1, Scale())
    finishers = [own, idle, remedy]
    ratios = dict(zip(finishers, losses.ratios(0), strict=True))
    return Standings(ratios, finishers, losses, dict.fromkeys(finishers, train), cases, cases)


@pytest.mark.parametrize(
    ("kind", "gain", "details", "verdict"),
    [
        (Kind.SETTING, 0.059, {}, "good"),
        (Kind.SETTING, 0.061, {}, "overfit"),
        (Kind.SETTING, 0.061, {"simpler": False}, "underfit"),
        (Kind.ADDED_STEP, 0.119, {}, "good"),
        (Kind.ADDED_STEP, 0.121, {}, "overfit"),
        (Kind.RIVAL, 0.129, {"train": 1.0}, "good"),
        (Kind.RIVAL, 0.131, {"train": 1.0}, "underfit"),
        (Kind.SETTING, 0.078, {"spread": 0.04}, "good"),  # half a standard error is luck
        (Kind.SETTING, 0.080, {"spread": 0.04}, "overfit"),
        (Kind.SETTING, 0.07, {"spread": 0.08}, "good"),
        (Kind.SETTING, 0.07, {"spread": 0.1}, "inconclusive"),  # it may be 15%
        (Kind.SETTING, 0.0, {"cases": 30}, "good"),
        (Kind.SETTING, 0.0, {"cases": 28}, "inconclusive"),
        (Kind.SETTING, 0.5, {"cases": 28}, "overfit"),
    ],
)
def test_the_verdict_at_its_margins(kind, gain, details, verdict):
    assert judge(standings(kind, gain, **details)).verdict == verdict


@pytest.mark.parametrize(("gain", "winner"), [(0.029, Kind.OWN), (0.031, Kind.RIVAL)])
def test_a_good_model_is_replaced_only_for_a_clear_gain(gain, winner):
    assert judge(standings(Kind.RIVAL, gain)).winner.kind is winner


@pytest.mark.parametrize(("gain", "close"), [(0.06, True), (0.3, False)])
def test_a_call_is_close_within_a_standard_error_of_a_margin(gain, close):
    assert is_close_call(standings(Kind.SETTING, gain, spread=0.02)) == close
