"""Judge a finished race, allowing for its luck, its sample and what it left untried."""

from dataclasses import dataclass, replace

import numpy as np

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
    zoom = 1.0
    if results.validation.loss.starts_low:
        zoom = _magnification(standings)
        two = len(np.asarray(results.validation.data.classes)) == 2
        ranking = (c for c in standings.finishers if two and hasattr(c.model, "predict_proba"))
        standings = replace(
            standings, steadier={each: results.misranking(each) for each in ranking}
        )
    of_singles, optimism = _optimism(results)
    luck = of_singles / (standings.losses.means.min() or 1) * standings.losses.scale.power
    judgement = judge_best(standings, luck) if of_best else judge(standings.magnified(zoom), luck)
    overfit = judgement.verdict is Verdict.OVERFIT
    if population > standings.rows and overfit and judgement.cause and not race.interrupted:
        factor = full_data_factor(race.evaluator, results, judgement.cause, population)
        standings = standings.discounted(factor)
        judgement = judge(standings.magnified(zoom), luck)
    if judgement.verdict is Verdict.GOOD and race.untried:
        judgement = replace(judgement, verdict=Verdict.INCONCLUSIVE, leaning=Verdict.GOOD)
    if stopped and standings.cases >= POLICY.few_cases:  # splits were lacking, and maybe not rows
        judgement = replace(judgement, rows_needed=None)
    only_luck = standings.mean_loss(judgement.winner) + optimism >= standings.mean_loss(race.own)
    if judgement.verdict is Verdict.GOOD and only_luck and not of_best:
        judgement = replace(judgement, winner=race.own, single=race.own)
    about = judgement.winner if of_best else race.own
    return Decision(results, standings, judgement, about, optimism, factor, stopped)


def _magnification(standings: Standings[Candidate]) -> float:
    """A score is judged by its odds, whose logarithm moves 1/score as far as its shortfall's."""
    return 1 / max(1 - standings.mean_loss(standings.own), POLICY.lowest_score)


def _optimism(results: Results[Candidate]) -> tuple[float, float]:
    """Among the single models that saw the first round; and among all, which is never less.

    A blend's members were themselves chosen.
    """
    validation = results.validation
    first_round = validation.splits[: len(validation.splits.rounds()[0])]
    splits = sum(any(each is other for other in first_round) for each in results.splits) or 1
    field = [key for key, each in results.held_out.items() if len(each) >= splits]
    of_singles, of_all = (
        results.losses(pool, splits).optimism(validation.rng("optimism"))
        for pool in ([each for each in field if not each.blend], field)
    )
    return of_singles, max(of_singles, of_all)
