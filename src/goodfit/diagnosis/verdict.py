"""From standings to a verdict, and to the model worth keeping. These are pure functions."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from goodfit.analysis.results import Standings
from goodfit.core.verdict import Verdict
from goodfit.diagnosis.policy import POLICY
from goodfit.families.registry import UNKNOWN
from goodfit.search.candidate import Candidate, Kind
from goodfit.stats.held_out import Ratio


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    cause: Candidate | None  # the remedy that shows the verdict, or the way that it leans
    fix: Candidate  # the best of the user's own kind of model
    winner: Candidate
    single: Candidate  # the winner, or if that is a blend, the best model that is none
    leaning: Verdict | None = None
    rows_needed: int | None = None  # to settle an inconclusive verdict
    untuned: bool = False  # it is inconclusive because nothing of the model's own could be tried


def judge(standings: Standings[Candidate], luck: float = 0.0) -> Judgement:
    """`luck` is the share by which the best single model's error flatters it."""
    own, faults = standings.own, _faults(standings)
    cause, verdict = faults[0] if faults else (None, Verdict.GOOD)
    fix = _best(standings, (each for each in standings.finishers if each.kind.own_kind))
    if not _beats(standings, fix, own, POLICY.replace_faulty if faults else POLICY.fix_of_good):
        fix = own
    kept, (leader, single) = fix if faults else own, _leaders(standings, luck)
    margin = POLICY.replace_faulty if faults else POLICY.replace_good
    # A blend that beats the best single model beats any other, unless that is the user's own.
    follows = kept is not own and (leader.blend or leader is kept)
    winner = leader if follows or _beats(standings, leader, kept, margin) else kept
    judgement = Judgement(verdict, cause, fix, winner, single if winner.blend else winner)
    clear = _faults(standings, z=1) if standings.cases < POLICY.few_cases else faults
    if not clear:
        judgement = _unless_unsure(standings, judgement)
    if judgement.verdict in (Verdict.GOOD, Verdict.OUTCLASSED) and not _was_tuned(standings):
        return replace(judgement, verdict=Verdict.INCONCLUSIVE, leaning=verdict, untuned=True)
    return judgement


def judge_best(standings: Standings[Candidate], luck: float = 0.0) -> Judgement:
    """Judge the best candidate, when the user gave no model."""
    leader, single = _leaders(standings, luck)
    if standings.cases >= POLICY.few_cases:
        return Judgement(Verdict.GOOD, None, leader, leader, single)
    needed = 2 * POLICY.few_cases * standings.rows // standings.cases
    return Judgement(Verdict.INCONCLUSIVE, None, leader, leader, single, Verdict.GOOD, needed)


def is_close_call(standings: Standings[Candidate]) -> bool:
    """Whether more splits might change the verdict, or which model wins."""
    verdicts = {next((shown for _, shown in _faults(standings, z)), None) for z in (-1, 0, 1)}
    best = _best(standings, standings.finishers)
    return len(verdicts) > 1 or any(
        ratio.bound(-1) < POLICY.close_call
        for each, ratio in standings.against(best).items()
        if each.group != best.group and not each.members
    )


def is_simpler(standings: Standings[Candidate], candidate: Candidate) -> bool:
    """Where its parameters do not say, the model that fits its training rows worse is simpler."""
    if candidate.simpler is not None:
        return candidate.simpler
    losses = standings.train_losses
    return not losses[candidate] < POLICY.closer_fit * losses[standings.own]


def _faults(standings: Standings[Candidate], z: float = 0) -> list[tuple[Candidate, Verdict]]:
    """The remedies that gain clearly even if each is `z` errors worse, the most telling first."""
    found = [
        (candidate, fault)
        for candidate in sorted(standings.ratios, key=standings.value)
        if (fault := _clear_fault(standings, candidate, z))
    ]
    return sorted(found, key=lambda each: each[1] is Verdict.OUTCLASSED)


def _clear_fault(standings: Standings[Candidate], candidate: Candidate, z: float) -> Verdict | None:
    ratio = standings.ratios[candidate]
    gain = 1 - ratio.bound(z + POLICY.luck)
    if gain <= POLICY.setting_gain:
        return None
    finished = candidate in standings.finishers
    if finished and ratio.bound(z) < POLICY.below_training * standings.train_share:
        return Verdict.UNDERFIT
    if candidate.kind is Kind.RIVAL:
        return Verdict.OUTCLASSED if finished and gain > POLICY.outclassing_gain else None
    if candidate.kind is Kind.CONSTANT:  # a model that is worse has learnt noise, or nothing
        constant_trains_worse = standings.train_share < ratio.value
        return Verdict.OVERFIT if constant_trains_worse else Verdict.UNDERFIT
    margin = POLICY.joint_gain if candidate.joint else 0
    if candidate.kind is Kind.ADDED_STEP:
        only_settings = candidate.model is standings.own.model and candidate.shown
        margin = POLICY.joint_gain if only_settings else POLICY.added_step_gain
    return _fault_shown_by(standings, candidate) if gain > margin else None


def _fault_shown_by(standings: Standings[Candidate], candidate: Candidate) -> Verdict:
    if candidate.kind is Kind.RIVAL:
        return Verdict.OUTCLASSED
    return Verdict.OVERFIT if is_simpler(standings, candidate) else Verdict.UNDERFIT


def _was_tuned(standings: Standings[Candidate]) -> bool:
    """Any model can be given fewer columns, which says nothing of its own settings."""
    tried = {each.kind for each in standings.ratios}
    known = standings.own.family is not UNKNOWN
    return Kind.SETTING in tried or (known and Kind.ADDED_STEP in tried)


def _leaders(standings: Standings[Candidate], luck: float) -> tuple[Candidate, Candidate]:
    """The best of all, and the best that is no blend. A blend's weights had no luck to count."""
    single = _best(standings, (each for each in standings.finishers if not each.blend))
    limit = standings.value(single) * (1 + luck) * (1 - POLICY.blend_gain)
    blends = (each for each in standings.finishers if each.blend and standings.value(each) < limit)
    return next(blends, single), single


def _best(standings: Standings[Candidate], candidates: Iterable[Candidate]) -> Candidate:
    """Among settings that tie, the simplest; they were entered simplest first.

    Under an unsteady metric, the steadier one chooses among all within a standard error.
    """
    pool = list(candidates)
    best = min(pool, key=standings.value)
    if best in standings.steadier:
        behind = standings.against(best)
        close = (
            each for each in pool if each in standings.steadier and behind[each].bound(-1) <= 1
        )
        return min(close, key=standings.steadier.__getitem__, default=best)
    limit = standings.value(best) * (1 + (0 if best.joint else POLICY.tie))
    return next(
        each for each in pool if each.group == best.group and standings.value(each) <= limit
    )


def _beats(standings: Standings[Candidate], new: Candidate, old: Candidate, margin: float) -> bool:
    ratio = Ratio(standings.value(new) / standings.value(old), standings.against(old)[new].spread)
    return ratio.value < 1 - margin and ratio.bound(POLICY.luck) < 1


def _unless_unsure(standings: Standings[Candidate], judgement: Judgement) -> Judgement:
    """Nothing gains clearly. The verdict stands only if a gain could have been seen."""
    settings = (each for each in standings.ratios if each.kind is Kind.SETTING)
    best = min(settings, key=standings.value, default=standings.own)
    ratio, margin = standings.ratios[best], POLICY.setting_gain
    may_gain_much = ratio.value < 1 - margin and ratio.bound(-1) < 1 - POLICY.possible_gain
    if not may_gain_much and standings.value(judgement.winner) < 1 - POLICY.doubtful_rival_gain:
        best, ratio, may_gain_much = judgement.winner, standings.ratios[judgement.winner], True
    if standings.cases >= POLICY.few_cases and not may_gain_much:
        return judgement
    cause, leaning = judgement.cause, judgement.verdict
    if cause is None and ratio.value < 1 - POLICY.fix_of_good:
        cause, leaning = best, _fault_shown_by(standings, best)
    # A standard error falls with the root of the rows, until the gain is beyond doubt.
    factor = (POLICY.beyond_doubt * ratio.spread / max(-np.log(ratio.value), margin)) ** 2
    rows = standings.rows * np.clip(factor, max(2, 2 * POLICY.few_cases / standings.cases), 100)
    sure = standings.ratios[judgement.winner].bound(POLICY.beyond_doubt) < 1 - POLICY.replace_good
    if not sure and standings.cases < POLICY.few_cases:
        judgement = replace(judgement, winner=standings.own, single=standings.own)
    return replace(
        judgement,
        verdict=Verdict.INCONCLUSIVE,
        cause=cause,
        leaning=leaning,
        rows_needed=int(float(f"{rows:.1g}")),
    )
