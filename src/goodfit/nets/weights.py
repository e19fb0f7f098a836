"""The weights of a stack, and how a gradient changes them."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor
from torch.optim.adam import adam

from goodfit.core.data import Array
from goodfit.nets.batches import padded
from goodfit.nets.member import Member

Layers = list[tuple[Tensor, Tensor]]  # (members, outputs, inputs) and (members, outputs, 1)

NEGLIGIBLE = 1e-18  # its square is still a normal float32
_ADAM = {"lr": 1.0, "beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "weight_decay": 0.0}
_ADAM |= {"fused": True, "amsgrad": False, "maximize": False}


class Weights:
    """All weights in one vector, so that an update is a few operations whatever the depth."""

    def __init__(self, members: Sequence[Member]) -> None:
        params = [member.params for member in members]
        self.shapes = [
            (len(members), outputs, columns)
            for inputs, outputs in pairwise(members[0].padded_widths)
            for columns in (inputs, 1)
        ]
        self.lengths = [padded(int(np.prod(shape))) for shape in self.shapes]
        self.values = self._initial_values(members).to(params[0].device)
        self.kept, self.gradient, self.update, self.mean, self.square = (
            torch.zeros_like(self.values) for _ in range(5)
        )
        self.layers, self.gradients = self.layers_of(self.values), self.layers_of(self.gradient)
        self.rate = self._per_member([each.learning_rate for each in params], biases=True)
        l1, l2 = [each.l1 for each in params], [each.l2 for each in params]
        self.l1 = self._per_member(l1, biases=False) if any(l1) else None
        self.l2 = self._per_member(l2, biases=False) if any(l2) else None
        self.uses_adam = params[0].optimizer == "adam"
        self.steps_taken = self.values.new_zeros(())

    def layers_of(self, vector: Tensor) -> Layers:
        parts = [
            part[: np.prod(shape)].view(shape)
            for part, shape in zip(vector.split(self.lengths), self.shapes, strict=True)
        ]
        return list(zip(parts[::2], parts[1::2], strict=True))

    def step(self) -> None:
        """Add the penalties to the gradient, and take a step."""
        if self.l1 is not None:
            self.gradient.addcmul_(self.values.sign(), self.l1)
        if self.l2 is not None:
            self.gradient.addcmul_(self.values, self.l2)
        if not self.uses_adam:
            self.values.addcmul_(self.gradient, self.rate, value=-1)
            return
        # Fused Adam takes one rate, so it steps from zero at rate 1 and each member scales that.
        moments = [self.mean], [self.square]
        adam([self.update.zero_()], [self.gradient], *moments, [], [self.steps_taken], **_ADAM)
        self.values.addcmul_(self.update, self.rate)

    def flush_subnormals(self) -> None:
        """Dead units decay towards subnormal numbers, on which many CPUs are far slower."""
        for vector in (self.values, self.mean):
            vector.copy_(torch.nn.functional.hardshrink(vector, NEGLIGIBLE))

    def keep(self, chosen: Array) -> None:
        """Remember the present weights of the members that are `chosen`."""
        if chosen.all():
            self.kept.copy_(self.values)
        elif chosen.any():
            torch.where(self._per_member(chosen, True) > 0, self.values, self.kept, out=self.kept)

    def kept_layers(self) -> list[tuple[Array, Array]]:
        return [(each.numpy(), biases.numpy()) for each, biases in self.layers_of(self.kept.cpu())]

    def _per_member(self, numbers: Sequence[float] | Array, biases: bool) -> Tensor:
        """A vector like `values`, with each member's number in the places of its weights."""
        vector = torch.zeros_like(self.values)
        column = vector.new_tensor(np.asarray(numbers, float)).view(-1, 1, 1)
        for layer in self.layers_of(vector):
            for part in layer if biases else layer[:1]:
                part.copy_(column)
        return vector

    def _initial_values(self, members: Sequence[Member]) -> Tensor:
        vector = torch.from_numpy(np.zeros(sum(self.lengths), np.float32))
        layers = [(each.numpy(), biases.numpy()) for each, biases in self.layers_of(vector)]
        for place, member in enumerate(members):
            for (stack, biases), (own, bias) in zip(layers, member.initial_weights(), strict=True):
                stack[place, : len(own), : own.shape[1]] = own
                biases[place, : len(own), 0] = bias
        return vector
