"""Every setting on every split as one stack, with the epochs along the way."""

from collections import defaultdict
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from goodfit.core.data import Array, Data, Rows
from goodfit.core.errors import InputError
from goodfit.core.predictions import Probabilities, Values
from goodfit.core.settings import Setting
from goodfit.families.base import Blocks, Path, Predictor, in_blocks
from goodfit.nets.batches import Examples, TrainingBatches
from goodfit.nets.estimators import NetClassifier, NetRegressor
from goodfit.nets.hyperparameters import Hyperparameters
from goodfit.nets.member import Member
from goodfit.nets.network import Network
from goodfit.nets.training import train

AHEAD_BYTES = 2**29  # of scaled rows and trained weights, for the splits that train together


class StackPath(Path):
    types = (NetRegressor, NetClassifier)
    varies = tuple(NetRegressor().get_params())
    shares_rows = True

    def __init__(self, steps: Sequence[Any], settings: Sequence[Setting], exact: bool) -> None:
        super().__init__(steps, settings, exact)
        # A refit would draw its seed from a copy of the random state. Where that is None, one
        # draw serves every setting, so that luck does not tell them apart.
        drawn = check_random_state(None).randint(2**31)
        states = [deepcopy(each["random_state"]) for each in settings]
        self.recipes = [
            Hyperparameters.of(each).seeded(drawn if state is None else state)
            for each, state in zip(settings, states, strict=True)
        ]
        self.coming: list[Array] = []
        self.ready: dict[bytes, dict[int, Network]] = {}

    @classmethod
    def objection(cls, params: Setting, exact: bool) -> str | None:
        try:
            Hyperparameters.of(params)
        except InputError as error:
            return str(error)
        return None

    def prepare(self, data: Data, trains: Sequence[Array]) -> None:
        self.coming = list(trains)

    def fit(self, train: Rows) -> Predictor:
        if train.index.tobytes() not in self.ready:
            self._train_from(train)
        networks = self.ready.pop(train.index.tobytes())
        seen = None if train.data.classes is None else train.seen

        def predict(rows: Rows) -> Blocks:
            each = rows.target.size if seen is None else len(rows) * len(seen)
            for places in in_blocks(np.array(list(networks), int), each):
                predicted = np.stack([networks[place].predict(rows.matrix) for place in places])
                yield places, Values(predicted) if seen is None else Probabilities(predicted, seen)

        return predict

    def _train_from(self, first: Rows) -> None:
        """Train for these rows, and for as many of the coming splits as memory allows."""
        self.coming = [each for each in self.coming if not np.array_equal(each, first.index)]
        by_split = {first.index.tobytes(): self._members(first)}
        size = _footprint(by_split[first.index.tobytes()])
        while self.coming and (len(by_split) + 1) * size <= AHEAD_BYTES:
            index = self.coming.pop(0)
            by_split[index.tobytes()] = self._members(first.data.rows(index))
        train(list(dict.fromkeys(each for members in by_split.values() for each in members)))
        for key, members in by_split.items():
            # One that diverged is left out. Its refit then fails with the estimator's own error.
            self.ready[key] = {
                place: member.networks[recipe.epochs]
                for place, (member, recipe) in enumerate(zip(members, self.recipes, strict=True))
                if recipe.epochs in member.networks
            }

    def _members(self, rows: Rows) -> list[Member]:
        """The member that serves each setting. Those that differ only in epochs share one."""
        classes = 0 if rows.data.classes is None else len(rows.seen)
        y = np.searchsorted(rows.seen, rows.target) if classes else rows.target.astype(float)
        examples = Examples.of(rows.matrix, y, rows.weights)
        stops = defaultdict(set)
        for recipe in self.recipes:
            stops[replace(recipe, epochs=0)].add(recipe.epochs)
        shared, members = {}, {}
        for run, epochs in stops.items():
            key = run.seed, run.batch_size, run.early_stopping and run.validation_fraction
            if key not in shared:
                shared[key] = TrainingBatches(examples, classes, run)
            members[run] = Member(shared[key], replace(run, epochs=max(epochs)), frozenset(epochs))
        return [members[replace(recipe, epochs=0)] for recipe in self.recipes]


def _footprint(members: Sequence[Member]) -> int:
    shared = {member.batches for member in members}
    return sum(each.inputs.nbytes for each in shared) + sum(each.weight_bytes for each in members)
