"""Runs a drop-in's work on the engine, and treats failures as scikit-learn does."""

import warnings
from collections import ChainMap, Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from traceback import format_exc
from typing import Any

import numpy as np
from sklearn.exceptions import FitFailedWarning

from goodfit.core.data import Array, Inputs, take
from goodfit.core.pipelines import configured
from goodfit.core.splits import Split
from goodfit.engine.run import run
from goodfit.engine.workers import Workers
from goodfit.studies.drop_in import DropInCall, Work

MOST_POSITIONS = 10_000_000  # of rows, in the splits that are held at once


@dataclass
class Evaluation:
    """Arrays are (settings, splits)."""

    scores: dict[str, Array]  # such as "test_score"
    fit_seconds: Array
    score_seconds: Array
    failures: list[str] = field(default_factory=list)  # the traceback of each fit that failed

    def report_failures(self, error_score: float) -> None:
        if not self.failures:
            return
        details = "\n".join(
            f"{'-' * 80}\n{count} fits failed with the following error:\n{error}"
            for error, count in Counter(self.failures).items()
        )
        advice = f"Set error_score='raise' to debug them.\n{details}"
        failed, fits = len(self.failures), self.fit_seconds.size
        if failed == fits:
            raise ValueError(f"All the {fits} fits failed. {advice}")
        message = f"{failed} fits failed out of a total of {fits}, and score {error_score}."
        warnings.warn(f"{message} {advice}", FitFailedWarning, stacklevel=3)


def evaluate(
    call: DropInCall,
    work: Work,
    splits: Sequence[Split],
    batches: Sequence[Sequence[int]] | None = None,
) -> Evaluation:
    refits = any(job.path is None for job in work.jobs)
    # Very many splits, as in leave-one-out, are taken a share at a time.
    step = len(splits) if batches else max(MOST_POSITIONS // len(work.data), 200)
    starts = range(0, len(splits), step)
    with Workers(work.data, call.n_jobs, eager=refits) as workers:
        sweeps = [
            run(work.jobs, splits[start : start + step], work.scores, workers, work.rules, batches)
            for start in starts
        ]
    for category, message in ChainMap(*(sweep.warnings for sweep in sweeps)).items():
        warnings.warn(message, category, stacklevel=3)
    sides = ("test", "train") if work.scores.with_training else ("test",)
    names = [f"{side}_{name}" for name in work.scores.by_name for side in sides]
    found = Evaluation(
        {name: np.hstack([sweep.table(name) for sweep in sweeps]) for name in names},
        np.hstack([sweep.fit_seconds for sweep in sweeps]),
        np.hstack([sweep.score_seconds for sweep in sweeps]),
    )
    failed = [(i, start + j) for start, s in zip(starts, sweeps, strict=True) for i, j in s.errors]
    for setting, number in sorted(failed):
        _repeat(call, work, splits[number], (setting, number), found)
    return found


def _repeat(
    call: DropInCall, work: Work, split: Split, cell: tuple[int, int], found: Evaluation
) -> None:
    """Fit and score in one piece, on the user's own objects, to see which part fails and how."""
    model = configured(call.estimator, work.settings[cell[0]])
    weights = work.data.weights

    def table_of(index: Array) -> tuple[Inputs, Any]:
        y = call.y if hasattr(call.y, "iloc") else work.data.y
        return take(work.data.X, index), take(y, index)

    params = {} if weights is None else dict.fromkeys(call.params, weights[split.train])
    try:
        model.fit(*table_of(split.train), **params)
    except Exception:
        if call.error_score == "raise":
            raise
        found.failures.append(format_exc())
        for table in found.scores.values():
            table[cell] = call.error_score
        return
    for key, table in found.scores.items():
        side, _, name = key.partition("_")
        index = getattr(split, side)
        given = weights[index] if weights is not None and call.weighted else None
        try:
            table[cell] = work.scores.by_name[name].of_model(model, *table_of(index), given)
        except Exception:
            if call.error_score == "raise":
                raise
            table[cell] = call.error_score
            message = f"Scoring failed, so the score is {call.error_score}.\n{format_exc()}"
            warnings.warn(message, UserWarning, stacklevel=4)
