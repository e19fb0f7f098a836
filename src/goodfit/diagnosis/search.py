"""What to measure next: the order of the work, and which candidates still deserve it."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from goodfit.core.pipelines import cannot_fit
from goodfit.diagnosis.averages import averages
from goodfit.diagnosis.candidate import Candidate, Kind, by_line, spell
from goodfit.diagnosis.contenders import contenders
from goodfit.diagnosis.cures import Cures
from goodfit.diagnosis.race import Race
from goodfit.diagnosis.verdict import LUCK, Judge
from goodfit.engine.rivals import constant, rivals

WORTHWHILE = 0.02  # a gain below this is not worth combining or extending


class Search:
    """The most informative work comes first, so that a time budget or an interrupt loses least."""

    def __init__(self, race: Race, cures: Cures, all_rounds: bool) -> None:
        self.race = race
        self.cures = cures
        self.all_rounds = all_rounds  # the user chose the splits, so none are optional
        self.main = cures.ranges[0] if cures.ranges else None
        self.rounds = race.planned.rounds()
        self.full_round = 0  # how many usable splits the first round had

    def begin(self, deadline: float) -> None:
        """The user's model and its main axis. One split is measured whatever the deadline."""
        race = self.race
        baseline = Candidate(constant(race.lab.data), {}, Kind.CONSTANT, "constant")
        baseline.description = "a constant in its place"
        first = [*self.cures.main_axis(), baseline]
        hurried = deadline < np.inf
        race.enter([] if hurried else first)
        while not race.splits and race.asked < len(race.planned):
            race.advance(
                race.asked + 1 if hurried or race.asked else self._stages()[0], "Your model"
            )
        if not race.splits:
            raise cannot_fit(race.own.model, race.failures[0])
        race.lab.deadline = deadline
        if hurried:
            self._join(first, "Your model")

    def go_on(self, grid: Any, with_rivals: bool, ill_conditioned: bool) -> None:
        race, cures = self.race, self.cures
        given = [] if grid is None else cures.from_grid(grid)
        has_gap = race.own.train_loss < 0.93 * race.evidence([race.own]).means[0]
        others = [*given, *(_proposed(self._rivals) if with_rivals else [])]
        self._join([*others, *_proposed(cures.others, has_gap, ill_conditioned)], "Remedies")
        for look, stage in enumerate(stop for stop in self._stages() if stop > race.asked):
            if race.out_of_time:
                return
            self._drop(race.level, 1.3 if look else 2.0, first_round=True)
            race.advance(stage, "Remedies")
        self.full_round = len(race.splits)
        if race.out_of_time:
            return
        # Each is often a single long fit a split, so they run side by side.
        wider = self._wider()
        self._join([*wider, *_proposed(cures.combined, self._winners())], "Combinations")
        if wider and self.main and self.main.axis.role != "training":  # longer fits are dear
            self._join(self._wider(), "A wider range")
        if with_rivals:
            self._join(_proposed(averages, race.lab, self._errors(lambda _: True)), "Averages")
        for repeat in self.rounds[1:]:
            if race.out_of_time or not (self.all_rounds or Judge(race).is_close_call()):
                break
            self._drop(race.level, 0.7, first_round=False)
            race.advance(repeat.stop, "Close calls")

    def _stages(self) -> list[int]:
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
        for splits in sorted({min(stop, len(race.splits)) for stop in self._stages()}):
            race.catch_up(entrants, splits, stage)
            entrants = [each for each in entrants if len(each.losses) >= splits and not each.error]
            if splits < len(race.splits):
                self._drop(entrants, 1.5, first_round=True)
                entrants = [each for each in entrants if not each.dropped]

    def _drop(self, at_risk: Sequence[Candidate], z: float, first_round: bool) -> None:
        field = list(dict.fromkeys([*self.race.level, *at_risk]))
        keep = contenders(field, self.race.evidence(field), z, first_round)
        for each in at_risk:
            each.dropped = each not in keep and not (first_round and self._completes_curve(each))

    def _completes_curve(self, candidate: Candidate) -> bool:
        """The main axis is drawn, so its settings stay where a path gives them at no cost."""
        if self.main is None or candidate.line != self.main.name or candidate.refitted:
            return False
        return bool(candidate.simpler) or self.main.axis.role != "training"

    def _wider(self) -> list[Candidate]:
        """More of the main axis, if its edge gains clearly on the setting next best."""
        if self.main is None:
            return []
        name = self.main.name
        errors = self._errors(lambda each: each.line == name or each.kind is Kind.OWN)
        best, *rest = sorted(errors, key=errors.__getitem__)
        more = self.main.beyond(best.setting.get(name, self.main.own))
        if not more or not rest:
            return []
        if self.race.evidence([rest[0], best]).ratios(0)[1].bound(LUCK) > 1 - WORTHWHILE / 2:
            return []
        self.main = self.main.including(more)
        return self.cures.along(self.main, more)

    def _winners(self) -> list[Candidate]:
        """The best of each line of the user's kind that gains, best first."""
        errors = self._errors(lambda each: each.kind.own_kind)
        leaders = [min(line, key=errors.__getitem__) for line in by_line(errors).values()]
        gaining = [
            each for each in leaders if errors[each] < (1 - WORTHWHILE) * errors[self.race.own]
        ]
        return sorted(gaining, key=errors.__getitem__)

    def _errors(self, wanted: Callable[[Candidate], bool]) -> dict[Candidate, float]:
        chosen = [each for each in self.race.level if wanted(each)]
        return dict(zip(chosen, self.race.evidence(chosen).errors, strict=True))

    def _rivals(self) -> list[Candidate]:
        grids = rivals(self.cures.model, self.cures.sample)
        if self.cures.family.name == "boosting" and len(self.race.lab.data) >= 2000:
            grids.pop("boosted trees", None)  # the dearest rival, and the model's own axes cover it
        return [
            Candidate(model, setting, Kind.RIVAL, name, f"{name} ({spell(setting)}) in its place")
            for name, (model, settings) in grids.items()
            for setting in settings
        ]


def _proposed(propose: Callable[..., list[Candidate]], *arguments: Any) -> list[Candidate]:
    """Making candidates runs the user's steps, and no remedy that fails may end the diagnosis."""
    try:
        return propose(*arguments)
    except Exception:
        return []
