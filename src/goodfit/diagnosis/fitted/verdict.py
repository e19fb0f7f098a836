"""The verdict on a model that was not fitted again. These are pure functions."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from goodfit.analysis.results import Standings
from goodfit.core.verdict import Verdict
from goodfit.diagnosis.policy import POLICY
from goodfit.diagnosis.verdict import Judgement, is_simpler, judge
from goodfit.families.cuts import CUTS
from goodfit.search.candidate import Candidate, Kind
from goodfit.search.fitted.proposals import RECENTRED, RESIDUALS


@dataclass(frozen=True)
class FittedPolicy:
    """What stands in for the settings that no refit could try. Gains are shares of the error."""

    # Tuned. A rival's gain, where the model's training error is below `memorising` times the
    # rival's held-out error: the model has learnt more than new rows allow.
    over_memorising: float = 0.1
    memorising: float = 0.8
    # Tuned. What the residuals give away to a small model is a pattern that was missed.
    in_residuals: float = 0.1
    # By choice: the usual gain, and what the settings that cannot be tried may well be worth.
    outclassing_gain: float = POLICY.outclassing_gain + 0.1


FITTED = FittedPolicy()


def judge_fitted(standings: Standings[Candidate], flattered: bool) -> Judgement:
    """`flattered` says that a check doubts the held-out rows, so that `good` is not earned."""
    usual = judge(standings)
    # A shift of all the predictions is neither simpler nor more flexible.
    shown = judge(standings.without([key for key in standings.ratios if key.group in RECENTRED]))
    judgement = replace(
        shown, fix=usual.fix, winner=usual.winner, single=usual.single, untuned=False
    )
    if shown.verdict in (Verdict.OVERFIT, Verdict.UNDERFIT):
        return judgement

    def as_(verdict: Verdict, cause: Candidate | None, leaning: Verdict | None = None) -> Judgement:
        return replace(judgement, verdict=verdict, cause=cause, leaning=leaning, rows_needed=None)

    rival = _best(standings, [each for each in standings.finishers if each.kind is Kind.RIVAL])
    if standings.cases >= POLICY.few_cases and (faults := _other_faults(standings, rival)):
        return as_(*faults[0])
    leader = _best(standings, standings.finishers)
    if standings.cases >= POLICY.few_cases and gain_of(standings, leader) > POLICY.outclassing_gain:
        return as_(Verdict.INCONCLUSIVE, leader)
    if shown.rows_needed:
        return judgement
    if rival is None or flattered:
        return as_(Verdict.INCONCLUSIVE, None, Verdict.GOOD)
    return as_(Verdict.GOOD, None)


def gain_of(standings: Standings[Candidate], candidate: Candidate | None) -> float:
    """With some taken off for luck."""
    return 1 - standings.ratios[candidate].bound(POLICY.luck) if candidate else 0.0


def _other_faults(
    standings: Standings[Candidate], rival: Candidate | None
) -> list[tuple[Verdict, Candidate]]:
    faults = []
    for each in standings.finishers:
        gain = gain_of(standings, each)
        missed = each.group == RESIDUALS or (
            each.group in RECENTRED and not is_simpler(standings, each)
        )
        if missed and gain > FITTED.in_residuals:
            faults.append((Verdict.UNDERFIT, each))
    # A model that could be cut has had its chance to show that it overfits.
    was_cut = any(each.group in CUTS for each in standings.finishers)
    if rival and not was_cut:
        memorises = standings.train_share < FITTED.memorising * standings.value(rival)
        if memorises and gain_of(standings, rival) > FITTED.over_memorising:
            faults.append((Verdict.OVERFIT, rival))
    if rival and was_cut and gain_of(standings, rival) > FITTED.outclassing_gain:
        faults.append((Verdict.OUTCLASSED, rival))
    return faults


def _best(standings: Standings[Candidate], candidates: Collection[Candidate]) -> Candidate | None:
    return min(candidates, key=standings.value, default=None)
