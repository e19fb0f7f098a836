"""The reducer of every study that compares losses: it keeps them row by row."""

from dataclasses import dataclass

import numpy as np

from goodfit.core.data import Array, Rows
from goodfit.core.losses import Loss
from goodfit.core.predictions import PredictionBlock, predictions_of
from goodfit.core.splits import Split, evenly
from goodfit.engine.plan import Job
from goodfit.engine.task import Outputs

MOST_TRAINING_ROWS_SCORED = 3_000


@dataclass(frozen=True)
class RowLosses:
    """Keeps "loss" per held-out row, and on request "predictions" and "train" (a mean)."""

    loss: Loss
    predictions: bool
    train_for: frozenset[int]

    def held_out(self, block: PredictionBlock, rows: Rows) -> Outputs:
        outputs = {"loss": self.loss.per_row(block, rows)}
        if self.predictions:
            outputs["predictions"] = predictions_of(block, rows.data)
        return outputs

    def training_rows(self, job: Job, split: Split) -> Array | None:
        if self.train_for.isdisjoint(job.positions):
            return None
        return evenly(split.train, MOST_TRAINING_ROWS_SCORED)

    def training(self, block: PredictionBlock, rows: Rows) -> Outputs:
        losses = self.loss.in_chunks(None).per_row(block, rows)
        return {"train": np.average(losses, axis=1, weights=rows.weights)}
