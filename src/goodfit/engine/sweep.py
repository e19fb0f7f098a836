"""What a run of the engine gives: outputs and a status for each setting on each split."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from goodfit.core.data import Array
from goodfit.core.splits import Split
from goodfit.engine.task import JobResult


class Status(IntEnum):
    SKIPPED = 0  # time ran out first
    FAILED = 1
    UNCONVERGED = 2
    DONE = 3


class Sweep:
    """Arrays are (settings, splits) unless noted. What is missing is NaN."""

    def __init__(self, settings: int, on: Sequence[Split]) -> None:
        self.splits, splits = on, len(on)
        self.outputs: list[dict[str, Array]] = [{} for _ in range(splits)]  # (settings, ...)
        self.status = np.full((settings, splits), Status.SKIPPED)
        self.errors: dict[tuple[int, int], str] = {}
        self.warnings: dict[type[Warning], str] = {}  # the first of each kind
        self.reasons = [""] * settings  # why a setting was refitted; empty if a path served it
        self.refitted = np.zeros((settings, splits), bool)
        self.fit_seconds = np.zeros((settings, splits))
        self.score_seconds = np.zeros((settings, splits))

    def add(self, result: JobResult) -> None:
        split = result.split
        for positions, outputs in result.outputs:
            self.status[positions, split] = Status.DONE
            self._store(split, positions, outputs)
        self.status[list(result.unconverged), split] = Status.UNCONVERGED
        for position, error in result.errors.items():
            self.status[position, split] = Status.FAILED
            self.errors[position, split] = error
        self.warnings = result.warnings | self.warnings
        for position in result.refitted:
            self.refitted[position, split] = True
            reason = result.declined or "the path could not match the estimator at this setting"
            self.reasons[position] = self.reasons[position] or reason
        shared = list(result.positions)
        self.fit_seconds[shared, split] = result.fit_seconds / len(shared)
        self.score_seconds[shared, split] = result.score_seconds / len(shared)

    def followed_by(self, other: "Sweep") -> "Sweep":
        """The settings of both, on the same splits."""
        count = len(self.status)
        both = Sweep(count + len(other.status), self.splits)
        for start, part in ((0, self), (count, other)):
            positions = start + np.arange(len(part.status))
            for split, outputs in enumerate(part.outputs):
                both._store(split, positions, outputs)
            both.errors |= {(start + at, j): error for (at, j), error in part.errors.items()}
        for name in ("status", "refitted", "fit_seconds", "score_seconds"):
            setattr(both, name, np.vstack([getattr(self, name), getattr(other, name)]))
        both.warnings, both.reasons = other.warnings | self.warnings, self.reasons + other.reasons
        return both

    def table(self, name: str) -> Array:
        """An output that holds one number for each setting and split."""
        missing = np.full(len(self.status), np.nan)
        return np.column_stack([found.get(name, missing) for found in self.outputs])

    def usable(self, setting: int) -> list[int]:
        """The splits on which `setting` has a loss for every row."""
        return [
            number
            for number, outputs in enumerate(self.outputs)
            if "loss" in outputs and np.isfinite(outputs["loss"][setting]).all()
        ]

    def most_usable(self) -> list[int]:
        return max(map(self.usable, range(len(self.status))), key=len)

    def first_error(self, setting: int) -> str:
        splits = range(self.status.shape[1])
        return next((self.errors[setting, j] for j in splits if (setting, j) in self.errors), "")

    def _store(self, split: int, positions: Array, outputs: dict[str, Array]) -> None:
        found = self.outputs[split]
        for name, values in outputs.items():
            if name not in found:
                found[name] = np.full((len(self.status), *values.shape[1:]), np.nan, values.dtype)
            found[name][positions] = values
