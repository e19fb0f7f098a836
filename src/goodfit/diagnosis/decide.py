"""Judge a finished race, allowing for its luck, its sample and what it left untried."""

from dataclasses import dataclass, replace

from goodfit.analysis.results import Results, Standings
from goodfit.core.verdict import Verdict
from goodfit.diagnosis.policy import POLICY
from goodfit.diagnosis.sampling import full_data_factor
from goodfit.diagnosis.verdict import Judgement, judge, judge_best
from goodfit.search.candidate import Candidate
from goodfit.search.race import Race


@dataclass(frozen=True)
class Decision:
    results: Results[Candidate]
    standings: Standings[Candidate]  # as they were judged
    judgement: Judgement
    about: Candidate  # the model that the report describes
    optimism: float  # how much the lowest mean loss flatters
    full_data_factor: float  # by which all the rows would lower the error, if these are a sample
    stopped: bool  # before the race was over


def decide(race: Race, population: int, of_best: bool) -> Decision:
    results, stopped, factor = race.results, race.stopped, 1.0
    standings = results.standings()
    judgement = judge_best(standings) if of_best else judge(standings)
    overfit = judgement.verdict is Verdict.OVERFIT
    if population > standings.rows and overfit and judgement.cause and not race.interrupted:
        factor = full_data_factor(race.evaluator, results, judgement.cause, population)
        standings = standings.discounted(factor)
        judgement = judge(standings)
    if judgement.verdict is Verdict.GOOD and race.untried:
        judgement = replace(judgement, verdict=Verdict.INCONCLUSIVE, leaning=Verdict.GOOD)
    if stopped and standings.cases >= POLICY.few_cases:  # splits were lacking, and maybe not rows
        judgement = replace(judgement, rows_needed=None)
    optimism = _optimism(results)
    only_luck = standings.mean_loss(judgement.winner) + optimism >= standings.mean_loss(race.own)
    if judgement.verdict is Verdict.GOOD and only_luck and not of_best:
        judgement = replace(judgement, winner=race.own, single=race.own)
    about = judgement.winner if of_best else race.own
    return Decision(results, standings, judgement, about, optimism, factor, stopped)


def _optimism(results: Results[Candidate]) -> float:
    """Over every candidate that saw the first round. A blend's members were themselves chosen."""
    validation = results.validation
    first_round = validation.splits[: len(validation.splits.rounds()[0])]
    splits = sum(any(each is other for other in first_round) for each in results.splits) or 1
    field = [key for key, each in results.held_out.items() if len(each) >= splits]
    return max(
        results.losses(pool, splits).optimism(validation.rng("optimism"))
        for pool in (field, [each for each in field if not each.members])
    )
