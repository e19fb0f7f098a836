"""Networks of one shape as one batched model.

Activations are (members, units, rows), which keeps the thin output layer's products fast. Nothing
is ever summed across members, so none can affect another. The backward pass is written out,
since autograd's bookkeeping costs more than the arithmetic of small layers.
"""

from collections.abc import Callable, Sequence
from threading import Lock

import numpy as np
import torch
from torch import Tensor

from goodfit.core.data import Array
from goodfit.nets.member import Member
from goodfit.nets.weights import Weights

MASKS = 2**18  # how many dropout masks a step chooses from
_CAPTURE_LOCK = Lock()  # CUDA graphs allow one capture at a time in a process


class Stack:
    def __init__(self, members: Sequence[Member]) -> None:
        self.weights = Weights(members)
        self.device = self.weights.values.device
        datasets = list(dict.fromkeys(member.batches for member in members))
        first = datasets[0]
        self.dataset_of = self._tensor(np.array([datasets.index(each.batches) for each in members]))
        self.starts = np.cumsum([0, *(len(each.inputs) for each in datasets[:-1])])
        self.inputs = self._tensor(np.concatenate([each.inputs for each in datasets]))
        self.targets = self._tensor(np.concatenate([each.targets for each in datasets]))
        self.classes = self._numbers(range(first.classes)).view(1, -1, 1)
        self.epochs = [each.epochs() for each in datasets]
        self.validation = self._rows([each.validation_batches for each in datasets])

        # A step reads and writes only tensors that stay in place, as a CUDA graph requires.
        self.order = self.dataset_of.new_zeros((first.steps, len(members), first.batch))
        self.cursor = self.dataset_of.new_zeros(1)
        self.losses = self.inputs.new_zeros((len(members), first.outputs, first.batch))
        # Nothing held here may refer back to the stack. In a cycle, the graph would be freed
        # by the garbage collector, perhaps during another capture, which that would break.
        self.graph: torch.cuda.CUDAGraph | None = None

        self.hidden = list(members[0].padded_widths[1:-1])
        self.has_dropout = bool(self.hidden) and any(each.params.dropout for each in members)
        if self.has_dropout:
            # A mask is a window on fixed noise, at a place that the member's own seed picks.
            # Fresh noise costs as much as the step, and one generator would couple members.
            size = sum(self.hidden) * first.batch
            noise = np.random.default_rng(0).random(MASKS + size, np.float32)
            self.windows = self._tensor(noise).unfold(0, size, 1)
            self.mask_rngs = [each.rng("dropout") for each in datasets]
            self.offsets = self.dataset_of.new_zeros((first.steps, len(members)))
            self.dropout = self._numbers([each.params.dropout for each in members]).view(-1, 1, 1)
            self.rescale = 1 / (1 - self.dropout)

    def train_epoch(self) -> Array:
        """Go once through every member's rows. Returns the mean losses of their batches."""
        steps = len(self.order)
        self.order.copy_(self._rows([next(each) for each in self.epochs]))
        if self.has_dropout:
            offsets = np.stack([rng.integers(MASKS, size=steps) for rng in self.mask_rngs], axis=1)
            self.offsets.copy_(self._tensor(offsets)[:, self.dataset_of])
        self.cursor.zero_()
        for _ in range(steps):
            if not self.inputs.is_cuda:
                self._step()
            elif self.graph is None:
                self.graph = run_and_capture(self._step, self.device)
            else:
                self.graph.replay()
        self.weights.flush_subnormals()
        return self._take_losses() / steps

    def validate(self) -> Array:
        for rows in self.validation:
            self._loss_gradient(self._forward(rows)[-1], rows)
        return self._take_losses()

    def _step(self) -> None:
        rows = self.order.index_select(0, self.cursor)[0]
        *activations, outputs = self._forward(rows, self._masks() if self.has_dropout else ())
        gradient = self._loss_gradient(outputs, rows)
        for depth in reversed(range(len(activations))):
            of_weights, of_biases = self.weights.gradients[depth]
            torch.bmm(gradient, activations[depth].mT, out=of_weights)
            torch.sum(gradient, dim=2, keepdim=True, out=of_biases)
            if depth:  # a unit that was off, or dropped, gave 0 and passes nothing back
                gradient = torch.bmm(self.weights.layers[depth][0].mT, gradient)
                gradient.mul_(activations[depth].sign_())
                if self.has_dropout:
                    gradient.mul_(self.rescale)
        self.weights.step()
        self.cursor.add_(1)

    def _forward(self, rows: Tensor, masks: Sequence[Tensor] = ()) -> list[Tensor]:
        """Each layer's input, and then the last layer's output."""
        activations = [_gather(self.inputs, rows)]
        for depth, (weights, biases) in enumerate(self.weights.layers):
            if depth:
                activations[-1].relu_()
                if masks:
                    activations[-1].mul_(masks[depth - 1])
            activations.append(torch.baddbmm(biases, weights, activations[-1]))
        return activations

    def _masks(self) -> Sequence[Tensor]:
        noise = self.windows.index_select(0, self.offsets.index_select(0, self.cursor)[0])
        masks = noise.view(len(noise), sum(self.hidden), -1).ge_(self.dropout).mul_(self.rescale)
        return masks.split(self.hidden, dim=1)

    def _loss_gradient(self, outputs: Tensor, rows: Tensor) -> Tensor:
        """Add the rows' losses to `losses`, and return their derivative by `outputs`."""
        targets, weights = _gather(self.targets, rows).contiguous().tensor_split([-1], dim=1)
        if self.classes.numel():
            truth = (targets == self.classes) * weights
            logs = outputs.log_softmax(dim=1)
            self.losses.addcmul_(logs, truth, value=-1)
            return logs.exp_().mul_(weights).sub_(truth)
        residuals = outputs.sub_(targets)
        gradient = (residuals * weights).mul_(2 / outputs.shape[1])
        self.losses.addcmul_(residuals, gradient, value=0.5)
        return gradient

    def _take_losses(self) -> Array:
        totals = self.losses.flatten(1).sum(dim=1)
        self.losses.zero_()
        return np.asarray(totals.cpu().numpy(), float)

    def _rows(self, batches: Sequence[Array]) -> Tensor:
        """Each dataset's batches as row numbers of `inputs`: (steps, members, batch)."""
        return self._tensor(np.stack(batches, axis=1) + self.starts[:, None])[:, self.dataset_of]

    def _numbers(self, numbers: Sequence[float]) -> Tensor:
        return self._tensor(np.array(numbers, np.float32))

    def _tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self.device)


def _gather(table: Tensor, rows: Tensor) -> Tensor:
    return table.index_select(0, rows.flatten()).view(*rows.shape, -1).mT


def run_and_capture(step: Callable[[], None], device: torch.device) -> "torch.cuda.CUDAGraph":
    """Run `step` once, and return a graph that launches its few dozen kernels as one."""
    with _CAPTURE_LOCK, torch.cuda.device(device):
        # Capturing runs nothing, and needs a warm-up on a side stream: the step itself.
        graph, side = torch.cuda.CUDAGraph(), torch.cuda.Stream()
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            step()
        torch.cuda.current_stream().wait_stream(side)
        # In the default mode, an allocation by another thread would break the capture.
        with torch.cuda.graph(graph, stream=side, capture_error_mode="thread_local"):
            step()
    return graph
