"""Candidates measured on the same splits, a few at a time, so that the hopeless cost little."""

import time
from collections.abc import Iterable, Sequence
from itertools import groupby

import numpy as np

from goodfit.core.data import Array
from goodfit.core.pipelines import cannot_fit
from goodfit.core.splits import Split, Splits
from goodfit.diagnosis.candidate import Candidate, Kind
from goodfit.engine.lab import Lab
from goodfit.engine.row_losses import MOST_TRAINING_ROWS_SCORED, as_block
from goodfit.engine.run import Grid
from goodfit.engine.sweep import Status, Sweep
from goodfit.stats.held_out import HeldOut, Ratio

SPLITS_WITH_TRAINING_LOSS = 2  # it hardly varies between splits, and costs most to predict


class Race:
    """Every candidate has results for the first few of `splits`, and the user's for the most."""

    def __init__(self, lab: Lab, splits: Splits, own: Candidate, refit_own: bool) -> None:
        self.lab = lab
        self.own = own
        self.refit_own = refit_own
        self.candidates = [own]
        self.planned = splits
        self.asked = 0  # how many of the planned splits were run
        self.splits: list[Split] = []  # those of them on which the user's model worked
        self.failures: list[str] = []  # its errors on the others
        self.seconds_to_apply = 0.0  # about what it takes to predict for all the rows

    @property
    def running(self) -> list[Candidate]:
        return [each for each in self.candidates if not each.dropped and not each.error]

    @property
    def level(self) -> list[Candidate]:
        """The candidates that are running and have results for every split so far."""
        return [each for each in self.running if len(each.losses) == len(self.splits)]

    @property
    def out_of_time(self) -> bool:
        return time.time() >= self.lab.deadline

    def enter(self, candidates: Iterable[Candidate]) -> None:
        self.candidates += candidates

    def advance(self, planned: int, stage: str) -> None:
        """Take the level candidates on to the first `planned` splits."""
        runners, splits = self.level, self.planned[self.asked : planned]
        sweep, fitted = self._measure(runners, splits, len(self.splits), stage)
        usable = self.lab.usable(sweep, splits, 0)
        self.failures += [
            sweep.errors.get((0, number), "")
            for number in range(len(splits))
            if number not in usable and sweep.status[0, number] != Status.SKIPPED
        ]
        self.asked = planned
        if usable and not self.splits:
            scored = len(splits[usable[0]].test) + min(
                len(self.lab.data), MOST_TRAINING_ROWS_SCORED
            )
            self.seconds_to_apply = sweep.score_seconds[0, usable[0]] * len(self.lab.data) / scored
        self.splits += [splits[number] for number in usable]
        self._record(runners, fitted, sweep, usable)
        if len(self.failures) > max(len(self.splits), len(self.planned.rounds()[0]) // 2):
            raise cannot_fit(self.own.model, self.failures[0])

    def catch_up(self, candidates: Sequence[Candidate], splits: int, stage: str) -> None:
        """Bring late entrants, which all stand at the same split, up to `splits` of the race's."""
        start = len(candidates[0].losses) if candidates else splits
        if start < splits:
            sweep, fitted = self._measure(candidates, self.splits[start:splits], start, stage)
            self._record(candidates, fitted, sweep, range(splits - start))

    def evidence(self, candidates: Sequence[Candidate], splits: int | None = None) -> HeldOut:
        """On the first `splits` splits; by default on all that these candidates share."""
        splits = splits or min(len(each.losses) for each in candidates)
        losses = [np.stack([each.losses[j] for each in candidates]) for j in range(splits)]
        return self.lab.held_out(losses, self.splits[:splits])

    def predictions(self, candidate: Candidate) -> tuple[Array, Array]:
        """The rows that were held out, each once and in order, and what it said of them."""
        index = np.concatenate([test for _, test in self.splits[: len(candidate.said)]])
        rows, first = np.unique(index, return_index=True)
        return rows, np.concatenate(candidate.said)[first]

    def standings(self, reference: Candidate | None = None) -> dict[Candidate, Ratio]:
        """Every measured candidate's error over a finisher's; by default the user's model's.

        One that stopped early is carried forward by the finisher that it moved most closely
        with, so that a run of easy or hard splits does not flatter it.
        """
        finishers = self.level
        final = self.evidence(finishers).ratios(finishers.index(reference or self.own))
        standings = dict(zip(finishers, final, strict=True))
        stopped = [c for c in self.candidates if c.losses and not c.error and c not in standings]
        anchors = np.unique(
            [0, *np.argsort([ratio.value for ratio in final])[:3], *range(0, len(finishers), 6)]
        )
        for splits, group in groupby(sorted(stopped, key=_reach), key=_reach):
            early = list(group)
            evidence = self.evidence([*early, *(finishers[each] for each in anchors)], splits)
            against = [evidence.ratios(len(early) + place) for place in range(len(anchors))]
            for place, candidate in enumerate(early):
                closest = int(np.argmin([ratios[place].spread for ratios in against]))
                standings[candidate] = against[closest][place].times(final[anchors[closest]])
        return standings

    def _measure(
        self, candidates: Sequence[Candidate], splits: Sequence[Split], start: int, stage: str
    ) -> tuple[Sweep, list[Candidate]]:
        fitted = [each for each in candidates if not each.members]
        models = {id(each.model): each.model for each in fitted}
        fitted.sort(key=lambda each: list(models).index(id(each.model)))
        grids = [
            Grid(models[key], [each.setting for each in group])
            for key, group in groupby(fitted, key=lambda each: id(each.model))
        ]
        early = start < SPLITS_WITH_TRAINING_LOSS
        sweep = self.lab.measure(
            grids,
            splits,
            stage,
            predictions=True,
            train_for=[at for at, each in enumerate(fitted) if early and each.kind.own_kind],
            refit=[
                at for at, each in enumerate(fitted) if each.kind is Kind.OWN and self.refit_own
            ],
        )
        return sweep, fitted

    def _record(
        self,
        candidates: Sequence[Candidate],
        fitted: Sequence[Candidate],
        sweep: Sweep,
        numbers: Sequence[int],
    ) -> None:
        train_losses = sweep.table("train") if sweep.outputs else None
        for place, candidate in enumerate(fitted):
            candidate.refitted = bool(sweep.refitted[place].any())
            for number in numbers:
                outputs = sweep.outputs[number]
                if sweep.status[place, number] == Status.SKIPPED:
                    break
                if "loss" not in outputs or not np.isfinite(outputs["loss"][place]).all():
                    candidate.error = sweep.errors.get((place, number), "its loss is not a number")
                    break
                candidate.losses.append(outputs["loss"][place].copy())
                candidate.said.append(outputs["said"][place].copy())
                if train_losses is not None and np.isfinite(train_losses[place, number]):
                    candidate.train_losses.append(train_losses[place, number])
        for average in candidates:
            reach = min((len(member.said) for member in average.members), default=0)
            for number in range(len(average.losses), reach):
                said = np.mean([member.said[number] for member in average.members], axis=0)
                rows = self.lab.data.rows(self.splits[number].test)
                average.said.append(said)
                average.losses.append(
                    self.lab.loss.per_row(as_block(said[None], rows.data), rows)[0]
                )


def _reach(candidate: Candidate) -> int:
    return len(candidate.losses)
