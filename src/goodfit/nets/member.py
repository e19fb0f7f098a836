"""One network to train, and which others it can be stacked with."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from goodfit.core.data import Array
from goodfit.core.errors import InputError
from goodfit.nets.lesson import Lesson, padded
from goodfit.nets.network import Network
from goodfit.nets.recipe import Recipe

MOST_WORKING_BYTES = 8 * 2**30


@dataclass(eq=False)
class Member:
    """Training fills in the last three fields."""

    lesson: Lesson
    recipe: Recipe
    stops: frozenset[int]  # the epochs after which a network is wanted; the recipe's is the last
    networks: dict[int, Network] = field(default_factory=dict)  # none once it has diverged
    history: dict[str, list[float]] = field(default_factory=dict)
    best_epoch: int = 0

    def __post_init__(self) -> None:
        if self.working_bytes > MOST_WORKING_BYTES:
            raise InputError(
                f"Training hidden={self.recipe.hidden} would take {self.working_bytes / 2**30:,.0f}"
                f" GB, and the limit is {MOST_WORKING_BYTES >> 30} GB. Use narrower layers or a "
                "smaller batch_size."
            )

    @property
    def widths(self) -> tuple[int, ...]:
        return self.lesson.inputs.shape[1], *self.recipe.hidden, self.lesson.outputs

    @property
    def padded_widths(self) -> tuple[int, ...]:
        """The added units have no weights, so they never fire and never learn."""
        inputs, *hidden, outputs = self.widths
        return inputs, *map(padded, hidden), outputs

    @property
    def shape(self) -> Hashable:
        """What the members of a stack have in common."""
        lesson, recipe = self.lesson, self.recipe
        batches = lesson.steps, lesson.batch, len(lesson.validation_batches)
        training = recipe.optimizer, recipe.epochs, recipe.device
        return self.padded_widths, bool(lesson.classes), batches, training

    @property
    def weight_bytes(self) -> int:
        return 4 * sum(outputs * (inputs + 1) for inputs, outputs in pairwise(self.padded_widths))

    @property
    def working_bytes(self) -> int:
        """Weights with their gradients, moments and rates; a batch's signals; an epoch's order."""
        per_row = 12 * sum(self.padded_widths) + 8 * self.lesson.steps
        return 10 * self.weight_bytes + self.lesson.batch * per_row

    def first_weights(self) -> list[tuple[Array, Array]]:
        """Each layer's weights and biases, from the distribution that torch.nn.Linear uses."""
        rng = self.lesson.rng("weights")
        return [
            (
                rng.uniform(-1, 1, (outputs, inputs)) / np.sqrt(inputs),
                rng.uniform(-1, 1, outputs) / np.sqrt(inputs),
            )
            for inputs, outputs in pairwise(self.widths)
        ]

    def keep(self, epoch: int, layers: list[tuple[Array, Array]]) -> None:
        """Note these padded layers as the network after `epoch`."""
        sizes = list(zip(layers, pairwise(self.widths), strict=True))
        weights = [layer[:outputs, :inputs].copy() for (layer, _), (inputs, outputs) in sizes]
        biases = [layer[:outputs, 0].copy() for (_, layer), (_, outputs) in sizes]
        if all(np.isfinite(each).all() for each in (*weights, *biases)):
            scalings = self.lesson.input_scaling, self.lesson.target_scaling
            self.networks[epoch] = Network(weights, biases, *scalings)
