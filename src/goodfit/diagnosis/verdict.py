"""From measured gains to a verdict, and to the model worth keeping."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from goodfit.core.verdict import Verdict
from goodfit.diagnosis.candidate import Candidate, Kind
from goodfit.diagnosis.race import Race
from goodfit.stats.held_out import Ratio

# The share of the error that a change must remove to count. An added step makes the model
# another, so it must remove more than a new setting does.
MARGINS = {Kind.SETTING: 0.05, Kind.CURE: 0.12}
LUCK = 0.5  # standard errors taken off a gain, because it is the best of many
BELOW_TRAINING = 0.87  # a held-out error this far below the training error shows bias
BETTER_MODEL = 0.05  # what another kind of model must gain to replace one that fits well
TIE = 0.005
FEW_CASES = 30  # below this many rows or groups, finding nothing shows nothing


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    cause: Candidate | None  # the change that shows the verdict, or the way that it leans
    fix: Candidate  # the best of the user's own kind of model
    winner: Candidate
    leaning: Verdict | None = None
    rows_needed: int | None = None  # to settle an inconclusive verdict


class Judge:
    """Where the race ran on a sample, `relief` is the factor by which all the rows would lower
    the model's error by curing its overfitting. No remedy gets credit for that part.
    """

    def __init__(self, race: Race, relief: float = 1.0) -> None:
        self.race = race
        self.own = race.own
        self.relief = relief
        self.standings = {
            each: ratio._replace(value=min(ratio.value / relief, max(ratio.value, 1)))
            for each, ratio in race.standings().items()
        }
        self.finishers = race.level
        self.evidence = race.evidence(self.finishers)
        self.cases = race.lab.cases
        held_out = self.evidence.means[0]
        perfect = held_out <= self.evidence.scale.negligible
        share = 1.0 if perfect else np.clip(self.own.train_loss / held_out, 0, 1)
        self.train_share = float(share**self.evidence.scale.power)

    def judge(self) -> Judgement:
        signs = self.signs()
        cause, verdict = signs[0] if signs else (None, Verdict.GOOD)
        fix = self._best(each for each in self.finishers if each.kind.own_kind)
        if not self._beats(fix, self.own, 0.01 if signs else 0.02):
            fix = self.own
        kept, leader = fix if signs else self.own, self.leader()
        winner = leader if self._beats(leader, kept, 0.01 if signs else BETTER_MODEL) else kept
        judgement = Judgement(verdict, cause, fix, winner)
        clear = self.signs(1.0) if self.cases < FEW_CASES else signs
        return judgement if clear else self._doubt(judgement)

    def adopt(self) -> Judgement:
        """Of the leader, when the model was only where the search began."""
        leader = self.leader()
        if self.cases >= FEW_CASES:
            return Judgement(Verdict.GOOD, None, leader, leader)
        needed = 2 * FEW_CASES * len(self.race.lab.data) // self.cases
        return Judgement(Verdict.INCONCLUSIVE, None, leader, leader, Verdict.GOOD, needed)

    def signs(self, z: float = 0.0) -> list[tuple[Candidate, Verdict]]:
        """The changes that gain clearly even if each is `z` errors worse, the largest first."""
        found, finishers = [], set(self.finishers)
        for candidate, ratio in sorted(self.standings.items(), key=lambda item: item[1].value):
            gain = 1 - ratio.bound(z + LUCK)
            below_training = ratio.bound(z) < BELOW_TRAINING * self.train_share
            if candidate in finishers and below_training and gain > MARGINS[Kind.SETTING]:
                found.append((candidate, Verdict.UNDERFIT))
            elif gain > MARGINS.get(candidate.kind, 1):
                found.append((candidate, self._shows(candidate)))
        return found

    def is_simpler(self, candidate: Candidate) -> bool:
        """Where its parameters do not say, the model that fits its training rows worse is."""
        if candidate.simpler is not None:
            return candidate.simpler
        return not candidate.train_loss < 0.98 * self.own.train_loss

    def is_close_call(self) -> bool:
        """Whether more splits might change the verdict, or which model wins."""
        verdicts = {next((verdict for _, verdict in self.signs(z)), None) for z in (-1, 0, 1)}
        best = self._best(self.finishers)
        behind = zip(self.finishers, self._against(best), strict=True)
        others = (ratio for each, ratio in behind if each.line != best.line and not each.members)
        return len(verdicts) > 1 or any(ratio.bound(-1) < 0.96 for ratio in others)

    def leader(self) -> Candidate:
        """The lowest error of all. An average is more to keep, so it must earn its place."""
        best = self._best(self.finishers)
        single = self._best(each for each in self.finishers if not each.members)
        return best if self._value(best) < (1 - TIE) * self._value(single) else single

    def _beats(self, challenger: Candidate, holder: Candidate, margin: float) -> bool:
        spread = self._against(holder)[self.finishers.index(challenger)].spread
        ratio = Ratio(self._value(challenger) / self._value(holder), spread)
        return ratio.value < 1 - margin and ratio.bound(LUCK) < 1

    def _best(self, candidates: Iterable[Candidate]) -> Candidate:
        """Among settings that tie, the simplest; they were entered simplest first."""
        pool = list(candidates)
        best = min(pool, key=self._value)
        limit = self._value(best) * (1 + TIE)
        return next(each for each in pool if each.line == best.line and self._value(each) <= limit)

    def _doubt(self, judgement: Judgement) -> Judgement:
        """Nothing gains clearly. That is good news only if a gain could have been seen."""
        settings = (each for each in self.standings if each.kind is Kind.SETTING)
        best = min(settings, key=self._value, default=self.own)
        ratio, margin = self.standings[best], MARGINS[Kind.SETTING]
        may_gain_much = ratio.value < 1 - margin and ratio.bound(-1) < 1 - 3 * margin
        if self.cases >= FEW_CASES and not may_gain_much:
            return judgement
        cause, leaning = judgement.cause, judgement.verdict
        if cause is None and ratio.value < 0.98:
            cause, leaning = best, self._shows(best)
        # A standard error falls with the root of the rows, until the gain is two of them.
        factor = (2 * ratio.spread / max(-np.log(ratio.value), margin)) ** 2
        rows = len(self.race.lab.data) * np.clip(factor, max(2, 2 * FEW_CASES / self.cases), 100)
        needed = int(float(f"{rows:.1g}"))
        beyond_doubt = self.standings[judgement.winner].bound(2) < 1 - BETTER_MODEL
        winner = judgement.winner if beyond_doubt else self.own
        return Judgement(Verdict.INCONCLUSIVE, cause, judgement.fix, winner, leaning, needed)

    def _shows(self, candidate: Candidate) -> Verdict:
        return Verdict.OVERFIT if self.is_simpler(candidate) else Verdict.UNDERFIT

    def _against(self, reference: Candidate) -> list[Ratio]:
        return self.evidence.ratios(self.finishers.index(reference))

    def _value(self, candidate: Candidate) -> float:
        return self.standings[candidate].value
