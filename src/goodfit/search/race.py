"""Candidates measured on the same splits, a few at a time, so that the hopeless cost little."""

import time
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from goodfit.analysis.results import Results
from goodfit.core.budget import has_passed
from goodfit.core.held_out import HeldOutPredictions
from goodfit.core.pipelines import cannot_fit
from goodfit.core.predictions import predictions_of
from goodfit.core.splits import Split
from goodfit.engine.evaluator import Evaluator
from goodfit.engine.run import Grid
from goodfit.engine.sweep import Status, Sweep
from goodfit.search.candidate import Blend, Candidate, Cut
from goodfit.search.stage import Stage
from goodfit.show.progress import Progress

SPLITS_WITH_TRAINING_LOSS = 2  # it hardly varies between splits, and costs most to predict


class Race:
    """Every candidate has results for the first few of `splits`, and the user's for the most."""

    def __init__(
        self,
        evaluator: Evaluator,
        own: Candidate,
        refit_own: bool,
        deadline: float,
        progress: Progress | None,
    ) -> None:
        self.evaluator = evaluator
        self.own = own
        self.refit_own = refit_own
        self.deadline = deadline
        self.progress = progress
        self.planned = evaluator.validation.splits
        self.first_round = self.planned[: len(self.planned.rounds()[0])]
        self.asked = 0  # how many of the planned splits were run
        self.splits: list[Split] = []  # those of them on which the user's model worked
        self.failures: list[str] = []  # its errors on the others
        self.held_out = {own: HeldOutPredictions()}
        self.errors: dict[Candidate, str] = {}  # why a candidate failed
        self.dropped: set[Candidate] = set()
        self.refitted: set[Candidate] = set()  # those that no path served
        self.interrupted = False
        self.started = time.time()

    @property
    def stopped(self) -> bool:
        return self.interrupted or has_passed(self.deadline)

    @property
    def has_spare_time(self) -> bool:
        """Whether as much is left as has been spent. A fit under way is never cut off."""
        return not has_passed((self.started + self.deadline) / 2)

    @property
    def results(self) -> Results[Candidate]:
        scored = {
            key: each for key, each in self.held_out.items() if each and key not in self.errors
        }
        return Results(self.evaluator.validation, self.splits, scored, self.finishers)

    @property
    def finishers(self) -> list[Candidate]:
        """The candidates that are still running and have results for every split so far."""
        out, splits = self.dropped.union(self.errors), len(self.splits)
        return [
            key for key, each in self.held_out.items() if key not in out and len(each) == splits
        ]

    @property
    def untried(self) -> list[str]:
        """The groups of candidates that were entered and never measured."""
        tried = {key.group for key, each in self.held_out.items() if each or key in self.errors}
        return list(dict.fromkeys(key.group for key in self.held_out if key.group not in tried))

    def enter(self, candidates: Iterable[Candidate]) -> None:
        self.held_out |= {each: HeldOutPredictions() for each in candidates}

    def advance(self, planned: int, stage: Stage) -> None:
        """Take the finishers on to the first `planned` splits."""
        runners, splits, start = (
            self.finishers,
            self.planned[self.asked : planned],
            len(self.splits),
        )
        self.expect(runners, planned)
        sweep, fitted = self._measure(runners, splits, start, stage)
        usable = sweep.usable(0)
        self.failures += [
            sweep.errors.get((0, number), "")
            for number in range(len(splits))
            if number not in usable and sweep.status[0, number] != Status.SKIPPED
        ]
        self.asked = planned
        self.splits += [splits[number] for number in usable]
        self._record(runners, fitted, sweep, usable, start)
        if len(self.failures) > max(len(self.splits), len(self.first_round) // 2):
            raise cannot_fit(self.own.model, self.failures[0])

    def catch_up(self, candidates: Sequence[Candidate], splits: int, stage: Stage) -> None:
        """Bring late entrants, which all stand at the same split, up to `splits` of the race's."""
        start = len(self.held_out[candidates[0]]) if candidates else splits
        if start < splits:
            self.expect(candidates, splits)
            sweep, fitted = self._measure(candidates, self.splits[start:splits], start, stage)
            self._record(candidates, fitted, sweep, range(splits - start), start)

    def expect(self, candidates: Sequence[Candidate], start: int = 0) -> None:
        """Let spare workers take `candidates` through the first round, from split `start` on."""
        if self.deadline == np.inf:
            grids, fitted = _grids(candidates)
            self.evaluator.expect(grids, self.first_round[start:], **self._requests(fitted, True))

    def _measure(
        self, candidates: Sequence[Candidate], splits: Sequence[Split], start: int, stage: Stage
    ) -> tuple[Sweep, list[Candidate]]:
        """The sweep, and the candidates in the order of its settings."""

        def show(done: int, tasks: int) -> None:
            planned = len(self.planned if stage is Stage.CLOSE_CALLS else self.first_round)
            # The first splits take longest, since every candidate is still in the race.
            stage.show(self.progress, ((start + len(splits) * done / tasks) / planned) ** 0.5)

        grids, fitted = _grids(candidates)
        show(0, 1)
        sweep = self.evaluator.measure(
            grids,
            splits,
            predictions=True,
            **self._requests(fitted, start < SPLITS_WITH_TRAINING_LOSS),
            deadline=self.deadline if self.splits else np.inf,  # one split is always measured
            progress=show,
        )
        return sweep, fitted

    def _requests(self, fitted: Sequence[Candidate], training_loss: bool) -> dict[str, Any]:
        return {
            "train_for": [at for at, c in enumerate(fitted) if training_loss and c.kind.own_kind],
            "refit": [at for at, each in enumerate(fitted) if each is self.own and self.refit_own],
        }

    def _record(
        self,
        candidates: Sequence[Candidate],
        fitted: Sequence[Candidate],
        sweep: Sweep,
        numbers: Sequence[int],
        start: int,
    ) -> None:
        train_losses = sweep.table("train")
        for place, candidate in enumerate(fitted):
            record = self.held_out[candidate]
            (self.refitted.add if sweep.refitted[place].any() else self.refitted.discard)(candidate)
            for number in numbers:
                outputs = sweep.outputs[number]
                if sweep.status[place, number] == Status.SKIPPED:
                    break
                if "loss" not in outputs or not np.isfinite(outputs["loss"][place]).all():
                    error = sweep.errors.get((place, number), "its loss is not a number")
                    self.errors[candidate] = error
                    break
                found = (outputs[name][place].copy() for name in ("predictions", "loss"))
                record.add(sweep.splits[number].test, *found)
                if start < SPLITS_WITH_TRAINING_LOSS and np.isfinite(train_losses[place, number]):
                    record.train_losses.append(train_losses[place, number])
        for candidate in candidates:
            if recipe := candidate.blend or candidate.cut:
                self._derive(candidate, recipe)

    def _derive(self, candidate: Candidate, recipe: Blend | Cut) -> None:
        record, validation = self.held_out[candidate], self.evaluator.validation
        members = [self.held_out[each] for each in candidate.members]
        for number in range(len(record), min(map(len, members))):
            rows = validation.data.rows(self.splits[number].test)
            of_members = np.stack([each.predictions[number] for each in members])
            block = recipe.of(of_members, rows, validation.units[rows.index])
            losses = validation.loss.per_row(block, rows)[0]
            record.add(rows.index, predictions_of(block, rows.data)[0], losses)


def _grids(candidates: Sequence[Candidate]) -> tuple[list[Grid], list[Candidate]]:
    """The grids of the candidates that need a fit, and those in the order of the settings."""
    by_model: dict[int, list[Candidate]] = {}
    for each in candidates:
        if not each.members:
            by_model.setdefault(id(each.model), []).append(each)
    grids = [Grid(group[0].model, [each.setting for each in group]) for group in by_model.values()]
    return grids, [each for group in by_model.values() for each in group]
