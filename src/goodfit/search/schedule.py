"""The order of the work: the most informative first, so that a budget or Ctrl-C loses least."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from goodfit.analysis.results import Results, Standings
from goodfit.core.pipelines import cannot_fit
from goodfit.search.added_steps import added_steps
from goodfit.search.axes import given_grid, main_axis, other_axes, wider_axis
from goodfit.search.blends import blends
from goodfit.search.candidate import Candidate, Kind
from goodfit.search.combinations import combination
from goodfit.search.contenders import contenders
from goodfit.search.left_out import left_out
from goodfit.search.policy import POLICY
from goodfit.search.profile import ModelProfile
from goodfit.search.race import Race
from goodfit.search.rare_classes import calibration, class_weights, thresholds
from goodfit.search.rivals import rivals
from goodfit.search.shapes import joint_shapes, refined_shapes

Proposer = Callable[[ModelProfile, Results[Candidate]], list[Candidate]]


class Schedule:
    def __init__(self, race: Race, profile: ModelProfile) -> None:
        self.race = race
        self.profile = profile
        self.main = profile.ranges[0] if profile.ranges else None
        self.rounds = race.planned.rounds()

    def first_round(self, grid: Any, with_rivals: bool, ill_conditioned: bool) -> None:
        race, given = self.race, given_grid(self.profile, grid)
        self._begin()
        steps = partial(added_steps, ill_conditioned=ill_conditioned)
        proposers: list[Proposer] = [
            *[rivals] * with_rivals,
            other_axes,
            joint_shapes,
            steps,
            class_weights,
        ]
        self._join(given + self._propose(*proposers), "Remedies")
        for look, stop in enumerate(stop for stop in self._looks() if stop > race.asked):
            if race.stopped:
                return
            self._drop(race.finishers, POLICY.later_look if look else POLICY.first_look)
            race.advance(stop, "Remedies")
        if race.stopped:
            return
        # Each is often a single long fit a split, so they run side by side.
        wider = self._propose(wider_axis)
        self._join(wider + self._propose(combination, left_out, calibration), "Combinations")
        if wider and self.main and self.main.axis.role != "training":  # longer fits cost too much
            self._join(self._propose(wider_axis), "A wider range")
        race.enter(refined := self._propose(refined_shapes))
        race.catch_up(refined, len(race.splits), "Slower learning")
        self._join(self._propose(*[blends] * with_rivals), "Blends")
        self._join(self._propose(thresholds), "Thresholds")

    def repeat(self, is_worthwhile: Callable[[Standings[Candidate]], bool]) -> None:
        """Run the further rounds of splits, while they may change the outcome."""
        for repeat in self.rounds[1:]:
            if self.race.stopped or not is_worthwhile(self.race.results.standings()):
                return
            self._drop(self.race.finishers, POLICY.repeat, first_round=False)
            self.race.advance(repeat.stop, "Close calls")

    def _begin(self) -> None:
        """The user's model, its main axis and a constant. Under a deadline, the model is first."""
        race, timed = self.race, self.race.deadline < np.inf
        constant = self.profile.objective.constant(race.evaluator.data)
        baseline = Candidate(constant, {}, Kind.CONSTANT, "constant", "a constant")
        first = [*main_axis(self.profile), baseline]
        race.enter([] if timed else first)
        while not race.splits and race.asked < len(race.planned):
            race.advance(race.asked + 1 if timed or race.asked else self._looks()[0], "Your model")
        if not race.splits:
            raise cannot_fit(race.own.model, race.failures[0])
        if timed:
            self._join(first, "Your model")

    def _propose(self, *proposers: Proposer) -> list[Candidate]:
        found = []
        for propose in proposers:
            # Proposing runs the user's steps, and no remedy that fails may end the diagnosis.
            with suppress(Exception):
                found += propose(self.profile, self.race.results)
        return found

    def _looks(self) -> list[int]:
        """How many splits each look at the first round has seen."""
        folds = len(self.rounds[0])
        held_out = sum(len(self.race.planned[number].test) for number in self.rounds[0])
        share = 0.3 if held_out < 600 else 0.2 if held_out < 5000 else 0.1
        first, half = (int(np.ceil(each * folds - 1e-9)) for each in (share, 0.5))
        # An even number of splits between looks leaves no worker of two with nothing to do.
        return sorted({first, half - (half - first) % 2, folds})

    def _join(self, entrants: list[Candidate], stage: str) -> None:
        """Let late entrants catch up with the race, and drop the hopeless on the way."""
        race = self.race
        race.enter(entrants)
        for splits in sorted({min(stop, len(race.splits)) for stop in self._looks()}):
            race.catch_up(entrants, splits, stage)
            scored = race.results.held_out
            entrants = [each for each in entrants if len(scored.get(each, ())) >= splits]
            if entrants and splits < len(race.splits):
                self._drop(entrants, POLICY.late_entrant)
                entrants = [each for each in entrants if each not in race.dropped]

    def _drop(self, at_risk: Sequence[Candidate], z: float, first_round: bool = True) -> None:
        race = self.race
        field = list(dict.fromkeys([*race.finishers, *at_risk]))
        late = min(len(race.held_out[each]) for each in field) > self._looks()[0]
        keep = contenders(race.results, field, race.refitted, z, first_round, late)
        keep |= set(filter(self._completes_curve, at_risk if first_round else ()))
        race.dropped.update(each for each in at_risk if each not in keep)

    def _completes_curve(self, candidate: Candidate) -> bool:
        """The main axis is drawn, so its settings stay where a path gives them at no cost."""
        if not self.main or candidate.group != self.main.name or candidate in self.race.refitted:
            return False
        return bool(candidate.simpler) or self.main.axis.role != "training"
