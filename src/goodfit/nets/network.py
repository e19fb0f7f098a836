"""A trained network, in NumPy arrays alone, so that it is saved without a pickle."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from goodfit.core.data import Array, Inputs, dense
from goodfit.families.base import in_blocks


@dataclass(frozen=True, eq=False)
class Scaling:
    mean: Array
    spread: Array  # 0 for a constant column, which the network then never sees

    @classmethod
    def of(cls, values: Array, weights: Array) -> "Scaling":
        mean = np.average(values, axis=0, weights=weights)
        variance = np.average((values - mean) ** 2, axis=0, weights=weights)
        return cls(np.asarray(mean), np.where(np.ptp(values, axis=0), np.sqrt(variance), 0))

    def apply(self, values: Array) -> Array:
        return (values - self.mean) / np.where(self.spread, self.spread, np.inf)

    def undo(self, columns: Array) -> Array:
        return columns.reshape(-1, *self.mean.shape) * self.spread + self.mean


@dataclass(frozen=True, eq=False)
class Network:
    weights: list[Array]  # each layer's, as (outputs, inputs), for scaled inputs
    biases: list[Array]
    inputs: Scaling
    target: Scaling | None  # None for a classifier

    @property
    def parameters(self) -> int:
        return sum(each.size for each in (*self.weights, *self.biases))

    def predict(self, matrix: Inputs) -> Array:
        """Values in the target's units, or each class's probability."""
        widest = max(max(layer.shape) for layer in self.weights)
        blocks = in_blocks(np.arange(matrix.shape[0]), widest)
        outputs = np.concatenate([self._outputs(dense(matrix[rows])) for rows in blocks])
        return softmax(outputs, axis=1) if self.target is None else self.target.undo(outputs)

    def _outputs(self, X: Array) -> Array:
        # In float64, so that a row's prediction does not depend on the rows beside it.
        values = self.inputs.apply(X)
        for depth, (weights, biases) in enumerate(zip(self.weights, self.biases, strict=True)):
            values = (np.maximum(values, 0) if depth else values) @ weights.T + biases
        return values
