"""What the race shows beside the verdict."""

from collections.abc import Iterator

import numpy as np

from goodfit.analysis.results import Standings
from goodfit.core.errors import first_line
from goodfit.core.finding import Finding
from goodfit.core.settings import short_name
from goodfit.core.verdict import Verdict
from goodfit.diagnosis.gains import Gains
from goodfit.diagnosis.policy import POLICY
from goodfit.diagnosis.verdict import Judgement
from goodfit.search.axes import GIVEN_GRID
from goodfit.search.candidate import Candidate, Kind
from goodfit.search.race import Race
from goodfit.show.words import count, listing

KINDS = (
    "better_model",
    "class_balance",
    "failed_fits",
    "harmless_gap",
    "ill_conditioned",
    "incomplete",
    "memorised_column",
    "miscalibrated",
    "missing_target",
    "naive_baseline",
    "no_signal",
    "not_converged",
    "sampled",
    "tuning_overfit",
    "untried",
)


def of_verdict(
    standings: Standings[Candidate], judgement: Judgement, gains: Gains, signal: bool
) -> Iterator[Finding]:
    gap, winner = 1 - standings.train_share, judgement.winner
    if judgement.verdict is Verdict.GOOD and gap > POLICY.notable_gap and signal:
        yield Finding(
            "harmless_gap",
            "The model does better on its training rows than on new ones. That gap is "
            "harmless: no simpler setting did clearly better on new rows.",
            figures={"train_share": standings.train_share},
        )
    gain = 1 - standings.value(winner) / standings.value(judgement.fix)
    if winner.kind is Kind.RIVAL and gain >= POLICY.notable_rival:
        yield Finding(
            "better_model",
            f"Another kind of model, {winner.name}, has "
            f"{gains.in_words(winner, than=judgement.fix)} than the best fix within this kind.",
            figures={"gain": gain},
        )


def no_signal(standings: Standings[Candidate], optimism: float, loss: str) -> Iterator[Finding]:
    constant = next((each for each in standings.finishers if each.kind is Kind.CONSTANT), None)
    if constant is None or standings.cases < POLICY.few_cases:
        return
    best = min(standings.finishers, key=standings.mean_loss)
    ratio, power = standings.against(constant)[best], standings.losses.scale.power
    corrected = ratio.value * (1 + optimism / (standings.mean_loss(best) or 1)) ** power
    if (
        1 - corrected > POLICY.large_signal
        or 1 - corrected * np.exp(ratio.spread) > POLICY.least_signal
    ):
        return
    broad = any(each.kind is Kind.RIVAL for each in standings.ratios)
    meaning = "These columns show no sign of the target." if broad else "No rival was tried."
    yield Finding(
        "no_signal",
        f"Nothing that was tried predicts new rows clearly better than a constant, by the "
        f"{loss}. {meaning}",
        advice="Check that the rows and the targets line up, and look for other columns.",
        serious=True,
        figures={"gain_over_constant": 1 - corrected},
    )


def untried(race: Race) -> list[str]:
    """By name, with all the shapes of one model as one."""
    return list(dict.fromkeys(short_name(each.partition(", shape")[0]) for each in race.untried))


def of_race(race: Race, stopped: bool) -> Iterator[Finding]:
    if race.failures:
        yield Finding(
            "failed_fits",
            f"The model failed on {len(race.failures)} of {count(race.asked, 'split')}, and is "
            f"judged on the others: {first_line(race.failures[0]) or 'its loss was not a number'}",
            figures={"splits": len(race.failures)},
        )
    elif given := [each for each in race.errors if each.group == GIVEN_GRID]:
        yield Finding(
            "failed_fits",
            f"{listing(each.description for each in given)} of the grid failed: "
            f"{first_line(race.errors[given[0]])}",
        )
    if stopped:
        left = listing(untried(race), 8)
        yield Finding(
            "incomplete",
            f"The diagnosis stopped early, after {count(len(race.splits), 'split')}."
            + (f" Not tried: {left}." if left else ""),
            advice="Give it more time for a surer verdict.",
        )
