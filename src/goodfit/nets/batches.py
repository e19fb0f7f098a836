"""The rows that one network learns from: split, scaled, and divided into batches."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from goodfit.core.data import Array, Inputs, dense
from goodfit.core.errors import InputError
from goodfit.nets.hyperparameters import Hyperparameters
from goodfit.nets.network import Scaling

# Batches and layers are padded to a multiple of this. Every member of a stack then has the same
# alignment in memory, so that its sums round as they do when it trains alone.
LANES = 16
MOST_CELLS = 250_000_000


class Examples(NamedTuple):
    X: Array
    y: Array  # values, or the numbers of classes
    weights: Array

    @classmethod
    def of(cls, matrix: Inputs, y: Array, weights: Array | None) -> "Examples":
        rows, columns = matrix.shape
        if rows * columns > MOST_CELLS:
            raise InputError(
                f"A network holds its inputs in memory, and {rows:,} rows of {columns:,} columns "
                f"pass the limit of {MOST_CELLS:,} cells. Use fewer rows, or select columns first."
            )
        if weights is None:
            return cls(dense(matrix), y, np.ones(rows))
        return cls(dense(matrix), y, weights).take(weights > 0)

    def take(self, index: Array) -> "Examples":
        return Examples(self.X[index], self.y[index], self.weights[index])


class TrainingBatches:
    """Scaled rows, shared by networks with the same seed, batch size and validation fraction.

    `inputs` and `targets` hold the training rows, then the validation rows, then one blank row
    of no weight, which fills short batches. A row of `targets` ends in its weight.
    """

    def __init__(
        self,
        train: Examples,
        classes: int,
        params: Hyperparameters,
        validation: Examples | None = None,
    ) -> None:
        self.seed, self.classes = params.seed, classes
        if params.early_stopping and validation is None:
            train, validation = self._split(train, params.validation_fraction)
        self.steps = -(-len(train.y) // (params.batch_size or len(train.y)))
        if self.steps == 1:
            train = _merge_repeats(train)
        self.rows = len(train.y)
        self.batch = padded(-(-self.rows // self.steps))
        self.input_scaling = Scaling.of(train.X, train.weights)
        self.target_scaling = None if classes else Scaling.of(train.y, train.weights)
        self.outputs = classes or train.y[0].size

        # The weights of an average batch sum to 1, and so do those of all the validation rows.
        parts = [self._scaled(train, self.steps)]
        if validation is not None:
            parts.append(self._scaled(validation, 1))
        self.inputs, self.targets = (
            np.vstack([*each, np.zeros_like(each[0][:1])]) for each in zip(*parts, strict=True)
        )
        held_out = np.arange(self.rows, len(self.inputs) - 1)
        self.validation_batches = self._to_batches(held_out, -(-len(held_out) // self.batch))

    def rng(self, purpose: str) -> np.random.Generator:
        return np.random.default_rng([self.seed, *purpose.encode()])

    def epochs(self) -> Iterator[Array]:
        """Each epoch's row numbers, as (steps, batch)."""
        rng = self.rng("order")
        while True:
            yield self._to_batches(rng.permutation(self.rows), self.steps)

    def _to_batches(self, rows: Array, steps: int) -> Array:
        """Assign rows to batches in turn, so that no batch is left with just a few."""
        slots = np.full(self.batch * steps, len(self.inputs) - 1)
        slots[: len(rows)] = rows
        return slots.reshape(self.batch, steps).T

    def _split(self, examples: Examples, share: float) -> tuple[Examples, Examples]:
        rows = len(examples.y)
        if rows < 2:
            raise InputError("Early stopping cannot split 1 sample. Add rows, or turn it off.")
        order = self.rng("split").permutation(rows)
        if self.classes:  # evenly spaced picks then keep the classes' proportions
            order = order[np.argsort(examples.y[order], kind="stable")]
        count = int(np.clip(round(share * rows), 1, rows - 1))
        held = np.zeros(rows, bool)
        held[order[((np.arange(count) + 0.5) * rows / count).astype(int)]] = True
        return examples.take(~held), examples.take(held)

    def _scaled(self, examples: Examples, total_weight: float) -> tuple[Array, Array]:
        X, y, weights = examples
        targets = y if self.target_scaling is None else self.target_scaling.apply(y)
        targets = np.column_stack([targets, weights * (total_weight / weights.sum())])
        return self.input_scaling.apply(X).astype(np.float32), targets.astype(np.float32)


def padded(size: int) -> int:
    return -(-size // LANES) * LANES


def _merge_repeats(examples: Examples) -> Examples:
    """Within one batch, k copies of a row are one row of k times the weight, in any order."""
    table = np.column_stack([examples.X, examples.y])
    _, first, copies = np.unique(table, axis=0, return_index=True, return_inverse=True)
    return examples.take(first)._replace(weights=np.bincount(copies, examples.weights))
