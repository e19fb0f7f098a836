"""What each candidate gains, as a report shows it: with the luck of the choice taken out."""

from dataclasses import dataclass, replace

import numpy as np

from goodfit.analysis.results import Standings
from goodfit.core.estimate import Estimate
from goodfit.search.candidate import Candidate
from goodfit.show.display_unit import DisplayUnit

LEAST_KEPT = 1e-6  # of a gain, so that the candidates keep their order


@dataclass(frozen=True)
class Gains:
    standings: Standings[Candidate]  # each candidate's error over that of `about`
    about: Candidate  # the model that the report describes
    error: Estimate  # of that model
    unit: DisplayUnit

    def error_of(self, candidate: Candidate) -> float:
        return self.error.value * self.standings.value(candidate)

    def in_words(self, candidate: Candidate, than: Candidate | None = None) -> str:
        """Such as "12% less error"."""
        other = than or self.about
        ratio = self.standings.value(candidate) / (self.standings.value(other) or 1)
        return self.unit.gain(ratio, self.error_of(other))


def gains_of(
    standings: Standings[Candidate],
    about: Candidate,
    winner: Candidate,
    errors: tuple[Estimate, Estimate],
    optimism: float,
    unit: DisplayUnit,
) -> Gains:
    """`errors` are those reported for `about` and `winner`, which already allow for the choice.

    The winner's ratio becomes theirs. Luck is measured for the leader alone, so every other gain
    loses the same share as the leader's does.
    """
    error, best_error = errors
    if winner is not about and error.value:
        leader, corrected = winner, best_error.value / error.value
    else:
        leader, power = min(standings.finishers, key=standings.value), standings.losses.scale.power
        luck = optimism / (standings.mean_loss(about) or 1)
        corrected = (standings.value(leader) ** (1 / power) + luck) ** power
    # A blend may win on having had less luck than a single model that measured better.
    lowest = min(map(standings.value, standings.finishers)) if winner.blend else np.inf
    seen = 1 - min(standings.value(leader), lowest)
    kept = float(np.clip((1 - corrected) / seen, LEAST_KEPT, 1)) if seen > 0 else 1.0
    ratios = {
        each: ratio._replace(value=max(ratio.value, 1 - kept * (1 - ratio.value)))
        for each, ratio in standings.ratios.items()
    }
    if leader is winner and winner is not about:
        ratios[winner] = ratios[winner]._replace(value=corrected)
    return Gains(replace(standings, ratios=ratios), about, error, unit)
