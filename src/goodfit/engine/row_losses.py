"""The reducer of every study that compares losses: it keeps them row by row."""

from dataclasses import dataclass, replace

import numpy as np

from goodfit.core.data import Array, Data, Rows
from goodfit.core.losses import Loss, Scored
from goodfit.core.predictions import Block, Probabilities, Values
from goodfit.core.splits import Split
from goodfit.engine.plan import Job
from goodfit.engine.task import Outputs

MOST_TRAINING_ROWS_SCORED = 3_000


@dataclass(frozen=True)
class RowLosses:
    """Keeps "loss" per held-out row, and on request "said" (predictions) and "train" (a mean)."""

    loss: Loss
    predictions: bool
    train_for: frozenset[int]

    def held_out(self, block: Block, rows: Rows) -> Outputs:
        outputs = {"loss": self.loss.per_row(block, rows)}
        if self.predictions:
            outputs["said"] = said(block, rows.data)
        return outputs

    def training_rows(self, job: Job, split: Split) -> Array | None:
        if self.train_for.isdisjoint(job.positions):
            return None
        return evenly(split.train, MOST_TRAINING_ROWS_SCORED)

    def training(self, block: Block, rows: Rows) -> Outputs:
        loss = self.loss.per_row
        if isinstance(loss, Scored):
            loss = replace(loss, chunks=None)
        return {"train": np.average(loss(block, rows), axis=1, weights=rows.weights)}


def said(block: Block, data: Data) -> Array:
    """Values, or a probability for every class. A bare label counts as certain."""
    if data.classes is None:
        return block.predict()
    if block.offers("predict_proba"):
        return block.proba_of_all(len(data.classes)).astype(np.float32)
    return (block.predict()[..., None] == np.arange(len(data.classes))).astype(np.float32)


def as_block(predictions: Array, data: Data) -> Block:
    """The reverse of `said`."""
    if data.classes is None:
        return Values(predictions)
    return Probabilities(predictions.astype(float), np.arange(len(data.classes)))


def evenly(index: Array, most: int) -> Array:
    """At most `most` of `index`, in order. The pick is random, so no period in the rows tells."""
    if len(index) <= most:
        return index
    return index[np.sort(np.random.default_rng(0).choice(len(index), most, replace=False))]
