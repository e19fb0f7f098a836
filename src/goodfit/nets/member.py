"""One network to train, and which others it can be stacked with."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from goodfit.core.data import Array
from goodfit.core.errors import InputError
from goodfit.nets.batches import TrainingBatches, padded
from goodfit.nets.hyperparameters import Hyperparameters
from goodfit.nets.network import Network

MOST_WORKING_BYTES = 8 * 2**30


@dataclass(eq=False)
class Member:
    """A network in a stack. Training fills in the last three fields."""

    batches: TrainingBatches
    params: Hyperparameters
    stops: frozenset[int]  # the epochs after which to save the network, up to params.epochs
    networks: dict[int, Network] = field(default_factory=dict)  # none once it has diverged
    history: dict[str, list[float]] = field(default_factory=dict)
    best_epoch: int = 0

    def __post_init__(self) -> None:
        if self.working_bytes > MOST_WORKING_BYTES:
            raise InputError(
                f"Training hidden={self.params.hidden} would take {self.working_bytes / 2**30:,.0f}"
                f" GB, and the limit is {MOST_WORKING_BYTES >> 30} GB. Use narrower layers or a "
                "smaller batch_size."
            )

    @property
    def widths(self) -> tuple[int, ...]:
        return self.batches.inputs.shape[1], *self.params.hidden, self.batches.outputs

    @property
    def padded_widths(self) -> tuple[int, ...]:
        """The added units have no weights, so they never fire and never learn."""
        inputs, *hidden, outputs = self.widths
        return inputs, *map(padded, hidden), outputs

    @property
    def shape(self) -> Hashable:
        """What the members of a stack have in common."""
        steps = self.batches.steps, self.batches.batch, len(self.batches.validation_batches)
        training = self.params.optimizer, self.params.epochs, self.params.device
        return self.padded_widths, bool(self.batches.classes), steps, training

    @property
    def weight_bytes(self) -> int:
        return 4 * sum(outputs * (inputs + 1) for inputs, outputs in pairwise(self.padded_widths))

    @property
    def working_bytes(self) -> int:
        """Weights and optimiser state, a batch's activations, and an epoch's row order."""
        per_row = 12 * sum(self.padded_widths) + 8 * self.batches.steps
        return 10 * self.weight_bytes + self.batches.batch * per_row

    def initial_weights(self) -> list[tuple[Array, Array]]:
        """Each layer's weights and biases, from the distribution that torch.nn.Linear uses."""
        rng = self.batches.rng("weights")
        return [
            (
                rng.uniform(-1, 1, (outputs, inputs)) / np.sqrt(inputs),
                rng.uniform(-1, 1, outputs) / np.sqrt(inputs),
            )
            for inputs, outputs in pairwise(self.widths)
        ]

    def keep(self, epoch: int, layers: list[tuple[Array, Array]]) -> None:
        """Save these layers, without their padding, as the network after `epoch`."""
        sizes = list(zip(layers, pairwise(self.widths), strict=True))
        weights = [layer[:outputs, :inputs].copy() for (layer, _), (inputs, outputs) in sizes]
        biases = [layer[:outputs, 0].copy() for (_, layer), (_, outputs) in sizes]
        if all(np.isfinite(each).all() for each in (*weights, *biases)):
            scalings = self.batches.input_scaling, self.batches.target_scaling
            self.networks[epoch] = Network(weights, biases, *scalings)
