"""From standings to a verdict, and to the model worth keeping. These are pure functions."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from goodfit.analysis.results import Standings
from goodfit.core.verdict import Verdict
from goodfit.diagnosis.policy import POLICY
from goodfit.search.candidate import Candidate, Kind
from goodfit.stats.held_out import Ratio


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    cause: Candidate | None  # the remedy that shows the verdict, or the way that it leans
    fix: Candidate  # the best of the user's own kind of model
    winner: Candidate
    leaning: Verdict | None = None
    rows_needed: int | None = None  # to settle an inconclusive verdict


def judge(standings: Standings[Candidate]) -> Judgement:
    own, faults = standings.own, _faults(standings)
    cause, verdict = faults[0] if faults else (None, Verdict.GOOD)
    fix = _best(standings, (each for each in standings.finishers if each.kind.own_kind))
    if not _beats(standings, fix, own, POLICY.replace_faulty if faults else POLICY.fix_of_good):
        fix = own
    kept, leader = fix if faults else own, _leader(standings)
    margin = POLICY.replace_faulty if faults else POLICY.replace_good
    judgement = Judgement(
        verdict, cause, fix, leader if _beats(standings, leader, kept, margin) else kept
    )
    clear = _faults(standings, z=1) if standings.cases < POLICY.few_cases else faults
    return judgement if clear else _unless_unsure(standings, judgement)


def judge_best(standings: Standings[Candidate]) -> Judgement:
    """Judge the best candidate, when the user gave no model."""
    leader = _leader(standings)
    if standings.cases >= POLICY.few_cases:
        return Judgement(Verdict.GOOD, None, leader, leader)
    needed = 2 * POLICY.few_cases * standings.rows // standings.cases
    return Judgement(Verdict.INCONCLUSIVE, None, leader, leader, Verdict.GOOD, needed)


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
    """The remedies that gain clearly even if each is `z` errors worse, the largest first."""
    margins = {Kind.SETTING: POLICY.setting_gain, Kind.ADDED_STEP: POLICY.added_step_gain}
    found, finishers = [], set(standings.finishers)
    bias_limit = POLICY.below_training * standings.train_share
    for candidate in sorted(standings.ratios, key=standings.value):
        ratio = standings.ratios[candidate]
        gain = 1 - ratio.bound(z + POLICY.luck)
        if candidate in finishers and ratio.bound(z) < bias_limit and gain > POLICY.setting_gain:
            found.append((candidate, Verdict.UNDERFIT))
        elif gain > margins.get(candidate.kind, 1):
            found.append((candidate, _fault_shown_by(standings, candidate)))
    return found


def _fault_shown_by(standings: Standings[Candidate], candidate: Candidate) -> Verdict:
    return Verdict.OVERFIT if is_simpler(standings, candidate) else Verdict.UNDERFIT


def _leader(standings: Standings[Candidate]) -> Candidate:
    """The lowest error of all. A blend is more to keep, so it must do better than tie."""
    best = _best(standings, standings.finishers)
    single = _best(standings, (each for each in standings.finishers if not each.members))
    return best if standings.value(best) < (1 - POLICY.tie) * standings.value(single) else single


def _best(standings: Standings[Candidate], candidates: Iterable[Candidate]) -> Candidate:
    """Among settings that tie, the simplest; they were entered simplest first."""
    pool = list(candidates)
    best = min(pool, key=standings.value)
    limit = standings.value(best) * (1 + POLICY.tie)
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
    if standings.cases >= POLICY.few_cases and not may_gain_much:
        return judgement
    cause, leaning = judgement.cause, judgement.verdict
    if cause is None and ratio.value < 1 - POLICY.fix_of_good:
        cause, leaning = best, _fault_shown_by(standings, best)
    # A standard error falls with the root of the rows, until the gain is beyond doubt.
    factor = (POLICY.beyond_doubt * ratio.spread / max(-np.log(ratio.value), margin)) ** 2
    rows = standings.rows * np.clip(factor, max(2, 2 * POLICY.few_cases / standings.cases), 100)
    sure = standings.ratios[judgement.winner].bound(POLICY.beyond_doubt) < 1 - POLICY.replace_good
    winner = judgement.winner if sure else standings.own
    return Judgement(
        Verdict.INCONCLUSIVE, cause, judgement.fix, winner, leaning, int(float(f"{rows:.1g}"))
    )
