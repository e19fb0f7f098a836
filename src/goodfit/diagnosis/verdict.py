"""From measured gains to a verdict, and to the model worth keeping."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from goodfit.core.verdict import Verdict
from goodfit.diagnosis.candidate import Candidate, Kind
from goodfit.diagnosis.race import Race
from goodfit.stats.held_out import Ratio

# The share of the error that a change must remove to count. An added step is chosen from many
# and makes the model another, so it must remove more than a new setting does.
MARGINS = {Kind.SETTING: 0.055, Kind.CURE: 0.12}
SURE = 0.5  # standard errors by which a gain must also exceed zero
BELOW_TRAINING = 0.87  # a held-out error this far below the training error shows bias
BETTER_MODEL = 0.05
TIE = 0.005
FEW_UNITS = 30  # below this many rows or groups, finding nothing shows nothing


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    cause: Candidate | None  # the change that shows the verdict, or the way that it leans
    fix: Candidate  # the best of the user's own kind of model
    winner: Candidate
    leaning: Verdict | None = None
    rows_needed: int | None = None  # to settle an inconclusive verdict


class Judge:
    """`fading` is the share of a simpler setting's gain that lasts at the full number of rows."""

    def __init__(self, race: Race, fading: float = 1.0) -> None:
        self.race = race
        self.own = race.own
        self.standings = race.standings()
        self.finishers = race.level
        self.evidence = race.evidence(self.finishers)
        self.fading = fading
        self.units = race.lab.cases
        self.train_share = min(self.own.train_loss / (self.evidence.means[0] or 1), 1) ** (
            self.evidence.scale.power
        )

    def is_simpler(self, candidate: Candidate) -> bool:
        """Where its parameters do not say, the model that fits its training rows worse is."""
        if candidate.simpler is not None:
            return candidate.simpler
        return not candidate.train_loss < 0.98 * self.own.train_loss

    def ratio(self, candidate: Candidate) -> Ratio:
        ratio = self.standings[candidate]
        fades = candidate.kind in MARGINS and self.is_simpler(candidate) and ratio.value < 1
        return Ratio(ratio.value**self.fading, ratio.spread * self.fading) if fades else ratio

    def signs(self, z: float = 0.0) -> list[tuple[Candidate, Verdict]]:
        """The changes that gain clearly, the largest gain first, if each is `z` errors worse."""
        found = []
        for candidate in self.standings:
            ratio = self.ratio(candidate)
            value = ratio.bound(z)
            if candidate in self.finishers and value < BELOW_TRAINING * self.train_share:
                found.append((candidate, Verdict.UNDERFIT))
            elif value < 1 - MARGINS.get(candidate.kind, 1) and ratio.bound(z + SURE) < 1:
                simpler = self.is_simpler(candidate)
                found.append((candidate, Verdict.OVERFIT if simpler else Verdict.UNDERFIT))
        return sorted(found, key=lambda sign: self.ratio(sign[0]).value)

    def is_close_call(self) -> bool:
        """Whether more splits might change the verdict, or which model wins."""
        verdicts = {next((verdict for _, verdict in self.signs(z)), None) for z in (-1, 0, 1)}
        best = self._best(self.finishers)
        others = [each for each in self.finishers if each.line != best.line and not each.members]
        behind = self.evidence.ratios(self.finishers.index(best))
        rival = [behind[self.finishers.index(each)] for each in others]
        return len(verdicts) > 1 or any(ratio.bound(-1) < 0.96 for ratio in rival)

    def judge(self) -> Judgement:
        signs = self.signs()
        cause, verdict = signs[0] if signs else (None, Verdict.GOOD)
        fix = self._best(each for each in self.finishers if each.kind.own_kind)
        if not self.beats(fix, self.own, 0.01 if signs else 0.02):
            fix = self.own
        kept = fix if signs else self.own
        leader = self.leader()
        winner = leader if self.beats(leader, kept, 0.01 if signs else BETTER_MODEL) else kept
        judgement = Judgement(verdict, cause, fix, winner)
        clear = self.signs(1.0) if self.units < FEW_UNITS else signs
        return judgement if clear else self._doubt(judgement)

    def leader(self) -> Candidate:
        """The lowest error of all. An average is more to keep, so it must earn its place."""
        best = self._best(self.finishers)
        single = self._best(each for each in self.finishers if not each.members)
        return (
            best
            if self.standings[best].value < (1 - TIE) * self.standings[single].value
            else single
        )

    def beats(self, challenger: Candidate, holder: Candidate, margin: float) -> bool:
        ratio = self.evidence.ratios(self.finishers.index(holder))[self.finishers.index(challenger)]
        return ratio.value < 1 - margin and ratio.bound(SURE) < 1

    def _best(self, candidates: Iterable[Candidate]) -> Candidate:
        """Among settings that tie, the simplest; they were entered simplest first."""
        pool = list(candidates)
        best = min(pool, key=lambda each: self.ratio(each).value)
        limit = self.ratio(best).value * (1 + TIE * (not best.members))
        return next(c for c in pool if c.line == best.line and self.ratio(c).value <= limit)

    def _doubt(self, judgement: Judgement) -> Judgement:
        """Nothing gains clearly. That is good news only if a gain could have been seen."""
        rows = len(self.race.lab.data)
        changes = [each for each in self.standings if each.kind is Kind.SETTING]
        best = min(changes, key=lambda each: self.ratio(each).value, default=None)
        ratio = self.ratio(best) if best else Ratio(1.0, 0.0)
        large_but_unsure = ratio.value < 1 - 2 * MARGINS[Kind.SETTING]
        if self.units >= FEW_UNITS and not large_but_unsure:
            return judgement
        leaning = judgement.verdict
        if judgement.cause is None and best and ratio.value < 0.98:
            leaning = Verdict.OVERFIT if self.is_simpler(best) else Verdict.UNDERFIT
        # A standard error falls with the root of the rows, until the gain is two of them.
        factor = (2 * ratio.spread / max(-np.log(ratio.value), MARGINS[Kind.SETTING])) ** 2
        needed = rows * np.clip(factor, max(2, 2 * FEW_UNITS / self.units), 100)
        cause = judgement.cause or (best if leaning is not Verdict.GOOD else None)
        return Judgement(
            Verdict.INCONCLUSIVE,
            cause,
            judgement.fix,
            self.own,
            leaning,
            int(float(f"{needed:.1g}")),
        )
