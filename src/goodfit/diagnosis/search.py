"""What to measure next: the order of the work, and which candidates still deserve it."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sklearn.ensemble import VotingClassifier, VotingRegressor

from goodfit.diagnosis.candidate import Candidate, Kind, by_line, spell
from goodfit.diagnosis.cures import Cures
from goodfit.diagnosis.race import Race
from goodfit.diagnosis.verdict import Judge
from goodfit.engine.lab import cannot_fit
from goodfit.engine.rivals import constant, encoding_for, rivals
from goodfit.show.words import listing

WORTHWHILE = 0.02  # a gain below this is not worth combining or extending
NEAR = 1.25  # a model within this factor of the leader's error may still improve an average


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
        others = [*given, *(self._rivals() if with_rivals else [])]
        self._join([*others, *cures.others(has_gap, ill_conditioned)], "Remedies")
        for look, stage in enumerate(stop for stop in self._stages() if stop > race.asked):
            if race.out_of_time:
                return
            self._drop(race.level, 1.3 if look else 2.0, first_round=True)
            race.advance(stage, "Remedies")
        self.full_round = len(race.splits)
        if race.out_of_time:
            return
        self._extend()
        self._join(cures.combined(self._winners()), "Combinations")
        if with_rivals:
            self._join(self._averages(), "Averages")
        for repeat in self.rounds[1:]:
            if race.out_of_time or not (self.all_rounds or Judge(race).is_close_call()):
                break
            self._drop(race.level, 0.7, first_round=False)
            race.advance(repeat.stop, "Close calls")

    def _stages(self) -> list[int]:
        """How many splits each look at the first round has seen."""
        folds = len(self.rounds[0])
        held_out = sum(len(self.race.planned[number].test) for number in self.rounds[0])
        first = 0.3 if held_out < 600 else 0.2 if held_out < 5000 else 0.1
        return sorted({int(np.ceil(share * folds - 1e-9)) for share in (first, 0.5, 1)})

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
        """Keep those that might yet lead: overall, in the user's kind, or in one direction."""
        field = list(dict.fromkeys([*self.race.level, *at_risk]))
        evidence = self.race.evidence(field)
        means = dict(zip(field, evidence.means, strict=True))
        own_kind = [each for each in field if each.kind.own_kind]
        pools = [field, own_kind] + [
            [self.race.own, *(c for c in own_kind if c.kind is Kind.SETTING and c.simpler is side)]
            for side in (True, False)
        ]
        keep = {each for each in field if each.kind in (Kind.OWN, Kind.CONSTANT)}
        for pool in pools:
            leader = min(pool, key=means.__getitem__)
            behind = dict(zip(field, evidence.ratios(field.index(leader)), strict=True))
            keep |= {leader, *(each for each in pool if behind[each].bound(-z) < 0.99)}
        for line in by_line(each for each in field if each in keep).values():
            line.sort(key=means.__getitem__)
            most = (
                (3 if line[0].refitted else None) if first_round else 1 if line[0].refitted else 4
            )
            keep -= set(line[most:] if most else ())
        if first_round:
            best = min(means.values())
            keep |= {each for each in self._shapes(field, means)[:3] if means[each] < NEAR * best}
            keep |= {c for c in field if self.main and c.line == self.main.name and not c.refitted}
            # The best of a line often lies next to today's leader, and on a path it comes free.
            for line in by_line(field).values():
                kept = [at for at, each in enumerate(line) if each in keep and not each.refitted]
                keep |= set(line[max(kept[0] - 2, 0) : kept[-1] + 3] if kept else ())
        keep |= {member for each in keep for member in each.members}
        for each in at_risk:
            each.dropped = each not in keep

    def _extend(self) -> None:
        """Go on along the main axis while its edge is still gaining."""
        if self.main is None:
            return
        name = self.main.name
        for _ in range(2):
            line = self._errors(lambda each: each.line == name or each.kind is Kind.OWN)
            value = {each: each.setting.get(name, self.main.own) for each in line}
            best, *rest = sorted(line, key=line.__getitem__)
            more = self.main.beyond(value[best])
            if not more or not rest or line[best] > (1 - WORTHWHILE / 2) * line[rest[0]]:
                return
            self.main = self.main.including(more)
            self._join(self.cures.along(self.main, more), "A wider range")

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
        encoded = encoding_for(self.cures.model, self.cures.inputs)
        return [
            Candidate(model, setting, Kind.RIVAL, name, f"{name} ({spell(setting)}) in its place")
            for name, (model, settings) in (rivals(encoded) if encoded else {}).items()
            for setting in settings
        ]

    def _shapes(self, field: Sequence[Candidate], means: dict[Candidate, float]) -> list[Candidate]:
        """The best of each rival and of the user's kind, best first."""
        shapes: dict[str, Candidate] = {}
        for each in sorted(field, key=means.__getitem__):
            if each.kind is not Kind.CONSTANT and not each.members:
                shapes.setdefault("" if each.kind.own_kind else each.line, each)
        return list(shapes.values())

    def _averages(self) -> list[Candidate]:
        lab = self.race.lab
        if lab.data.weights is not None or lab.data.y.ndim > 1 or lab.needs_whole_models:
            return []  # scikit-learn's voting takes no weights into pipelines, and one target
        regression = lab.data.classes is None
        errors = self._errors(lambda each: regression or hasattr(each.model, "predict_proba"))
        shapes = self._shapes(list(errors), errors)
        averages = []
        for size in range(2, min(len(shapes), 3) + 1):
            members = shapes[:size]
            named = [(f"model{at}", each.model) for at, each in enumerate(members, 1)]
            model = VotingRegressor(named) if regression else VotingClassifier(named, voting="soft")
            setting = {
                f"model{at}__{name}": value
                for at, each in enumerate(members, 1)
                for name, value in each.setting.items()
            }
            own = type(self.cures.final).__name__
            said = "the average of " + listing(own if c.kind.own_kind else c.line for c in members)
            averages.append(
                Candidate(model, setting, Kind.RIVAL, "averages", said, members=members)
            )
        return averages
