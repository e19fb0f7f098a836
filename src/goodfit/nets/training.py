"""The one training loop. A single network is a stack of one."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import torch

from goodfit.nets.member import Member
from goodfit.nets.stack import Stack

# The working memory of one stack. A CPU gains nothing once a stack outgrows its cache.
CPU_BYTES = 24 * 2**20
GPU_BYTES = 2 * 2**30


def train(members: Sequence[Member]) -> None:
    """Train each member, and fill in its networks and history."""
    with torch.no_grad():
        for stacked in _stacks(members):
            _train_together(stacked)


def _stacks(members: Sequence[Member]) -> Iterator[list[Member]]:
    by_shape = defaultdict(list)
    # Sorted, so that members without dropout may get a stack that needs no masks.
    for member in sorted(members, key=lambda member: member.params.dropout > 0):
        by_shape[member.shape].append(member)
    for same_shape in by_shape.values():
        budget = CPU_BYTES if str(same_shape[0].params.device) == "cpu" else GPU_BYTES
        count = -(-len(same_shape) // max(budget // same_shape[0].working_bytes, 1))
        for part in np.array_split(np.arange(len(same_shape)), count):
            yield [same_shape[place] for place in part]


def _train_together(members: Sequence[Member]) -> None:
    stack, last = Stack(members), members[0].params.epochs
    stops_early = np.array([member.params.early_stopping for member in members])
    patience = np.array([member.params.patience for member in members])
    stops = frozenset().union(*(member.stops for member in members))
    running = np.ones(len(members), bool)
    lowest = np.full(len(members), np.inf)
    best_epoch, reached = np.zeros((2, len(members)), int)
    curves = defaultdict(list)

    for epoch in range(1, last + 1):
        curves["loss"].append(stack.train_epoch())
        improved = finite = running & np.isfinite(curves["loss"][-1])
        if len(stack.validation):
            curves["val_loss"].append(held_out := stack.validate())
            improved = finite & (~stops_early | (held_out < lowest))
            lowest[improved] = held_out[improved]
        best_epoch[improved], reached[running] = epoch, epoch
        stack.weights.keep(improved)
        running = finite & (epoch - best_epoch < patience)
        # Once all have ended, more epochs would change nothing.
        due = stops & {epoch} if running.any() else {each for each in stops if each >= epoch}
        for stop in due:
            usable = np.where(stops_early, best_epoch > 0, best_epoch == stop)
            layers = stack.weights.kept_layers()
            for place in np.flatnonzero(usable).tolist():
                if stop in members[place].stops:
                    members[place].keep(stop, [(w[place], b[place]) for w, b in layers])
        if not running.any():
            break

    tables = {name: np.array(curve).T for name, curve in curves.items()}
    for place, member in enumerate(members):
        member.best_epoch = int(best_epoch[place])
        member.history = {"epoch": list(range(1, reached[place] + 1))}
        member.history |= {name: t[place, : reached[place]].tolist() for name, t in tables.items()}
