"""The order of the work: the most informative first, so that a budget or Ctrl-C loses least."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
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
from goodfit.search.left_out import left_out, screen_columns
from goodfit.search.policy import POLICY
from goodfit.search.profile import ModelProfile
from goodfit.search.race import Race
from goodfit.search.rare_classes import calibration, class_weights, thresholds
from goodfit.search.rivals import rivals
from goodfit.search.shapes import joint_shapes, longer_shape, refined_shapes, varied_shape
from goodfit.search.stage import Stage

Proposer = Callable[[ModelProfile, Results[Candidate]], list[Candidate]]


class Schedule:
    """`on_look` is called whenever there are new results to look at."""

    def __init__(self, race: Race, profile: ModelProfile, on_look: Callable[[], None]) -> None:
        self.race = race
        self.profile = profile
        self.on_look = on_look
        self.main = profile.ranges[0] if profile.ranges else None
        self.rounds = race.planned.rounds()

    def first_round(self, grid: Any, with_rivals: bool, ill_conditioned: bool) -> None:
        race, given = self.race, given_grid(self.profile, grid)
        # These depend on no result, so workers that the user's model leaves idle can start on them.
        fixed = cache(lambda: [self._propose(*[rivals] * with_rivals), self._propose(joint_shapes)])
        if race.evaluator.workers.available > len(race.first_round):
            race.expect([*given, *fixed()[0], *fixed()[1]])
        waiting = self._begin()
        others, shapes = fixed()
        memorised = screen_columns(self.profile, race.results, race.evaluator.workers)
        steps = partial(added_steps, ill_conditioned=ill_conditioned)
        own_kind = self._propose(other_axes) + shapes + self._propose(steps, class_weights)
        self._join(waiting + given + others + own_kind, Stage.REMEDIES)
        for look, stop in enumerate(stop for stop in self._looks() if stop > race.asked):
            if race.stopped:
                return
            self.on_look()
            self._drop(race.finishers, POLICY.later_look if look else POLICY.first_look)
            race.advance(stop, Stage.REMEDIES)
        if race.stopped:
            return
        self.on_look()
        # Each is often a single long fit a split, so they run side by side.
        wider, without = self._propose(wider_axis), partial(left_out, memorised=memorised)
        late = self._propose(combination) + self._slow(varied_shape)
        late += self._propose(without, calibration)
        self._join(wider + late, Stage.COMBINATIONS, safe=self._slow(refined_shapes))
        if wider and self.main and self.main.axis.role != "training":  # longer fits cost too much
            self._join(self._propose(wider_axis), Stage.COMBINATIONS)
        self._join([], Stage.COMBINATIONS, safe=self._slow(longer_shape))
        self._join(self._propose(*[blends] * with_rivals), Stage.COMBINATIONS)
        self._join(self._propose(thresholds), Stage.COMBINATIONS)

    def repeat(self, is_worthwhile: Callable[[Standings[Candidate]], bool]) -> None:
        """Run the further rounds of splits, while they may change the outcome."""
        for repeat in self.rounds[1:]:
            if self.race.stopped or not is_worthwhile(self.race.results.standings()):
                return
            self._drop(self.race.finishers, POLICY.repeat, first_round=False)
            self.race.advance(repeat.stop, Stage.CLOSE_CALLS)

    def _begin(self) -> list[Candidate]:
        """The user's model and its main axis. Under a deadline, the model is first.

        Returns the constant if it can wait, since its trivial task would take up a worker here.
        """
        race, timed = self.race, self.race.deadline < np.inf
        constant = self.profile.objective.constant(race.evaluator.data)
        baseline = [Candidate(constant, {}, Kind.CONSTANT, "constant", "a constant")]
        race.enter([] if timed else main_axis(self.profile))
        while not race.splits and race.asked < len(race.planned):
            race.advance(race.asked + 1 if timed or race.asked else self._looks()[0], Stage.OWN)
        if not race.splits:
            raise cannot_fit(race.own.model, race.failures[0])
        if timed:
            self._join(main_axis(self.profile) + baseline, Stage.OWN)
        self.on_look()
        return [] if timed else baseline

    def _propose(self, *proposers: Proposer) -> list[Candidate]:
        found = []
        for propose in proposers:
            # Proposing runs the user's steps, and no remedy that fails may end the diagnosis.
            with suppress(Exception):
                found += propose(self.profile, self.race.results)
        return found

    def _slow(self, proposer: Proposer) -> list[Candidate]:
        """From a proposer of long fits, which would overrun a budget that is half spent."""
        return self._propose(proposer) if self.race.has_spare_time else []

    def _looks(self) -> list[int]:
        """How many splits each look at the first round has seen."""
        folds = len(self.rounds[0])
        held_out = sum(len(self.race.planned[number].test) for number in self.rounds[0])
        share = 0.3 if held_out < 600 else 0.2 if held_out < 5000 else 0.1
        first, half = (int(np.ceil(each * folds - 1e-9)) for each in (share, 0.5))
        # An even number of splits between looks leaves no worker of two with nothing to do.
        return sorted({first, half - (half - first) % 2, folds})

    def _join(
        self, entrants: list[Candidate], stage: Stage, safe: Sequence[Candidate] = ()
    ) -> None:
        """Let late entrants catch up with the race, and drop the hopeless of all but the `safe`."""
        race = self.race
        race.enter(entrants := [*safe, *entrants])
        looks = self._looks() if len(entrants) > len(safe) else self._looks()[-1:]
        for splits in sorted({min(stop, len(race.splits)) for stop in looks}):
            race.catch_up(entrants, splits, stage)
            scored = race.results.held_out
            entrants = [each for each in entrants if len(scored.get(each, ())) >= splits]
            at_risk = [each for each in entrants if each not in safe]
            if at_risk and splits < len(race.splits):
                self._drop(at_risk, POLICY.late_entrant)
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
