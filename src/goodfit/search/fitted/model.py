"""What is known of a model that cannot be fitted again."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from goodfit.core.columns import has_columns, stacked_inputs
from goodfit.core.data import Array, Data, take
from goodfit.core.outputs import unwrapped
from goodfit.core.pipelines import constant
from goodfit.core.predictions import Probabilities
from goodfit.core.validate import as_inputs
from goodfit.families.adjusted import Adjusted


@dataclass(frozen=True)
class Side:
    """The training rows or the held-out rows, as far as they have a target."""

    data: Data  # without columns, if the inputs are not a table
    outputs: Array  # the model's, as `Adjusted.read` gives them
    positions: Array  # among the rows that were passed
    inputs: Any  # all of those rows, as they were passed; or None
    without_target: Array

    def given(self, index: Array) -> Any:
        """These rows of the inputs that the model takes."""
        return take(as_inputs(self.inputs), self.positions[index])


@dataclass(frozen=True)
class FittedModel:
    unchanged: Adjusted
    name: str
    train: Side
    held_out: Side

    @property
    def has_columns(self) -> bool:
        """Whether another model could learn from the training rows."""
        return has_columns(self.train.data.X)

    @cached_property
    def data(self) -> Data:
        """The held-out rows, and after them the training rows if those have columns."""
        held_out, train = self.held_out.data, self.training
        if not self.has_columns:
            return held_out
        y = np.concatenate([held_out.y, train.y])
        target = np.concatenate([held_out.target, train.target])
        X = take(stacked_inputs(train.X, held_out.X), np.roll(np.arange(len(y)), len(held_out)))
        return replace(held_out, X=X, y=y, target=target)

    @property
    def template(self) -> Any:
        """A scikit-learn estimator, whose early steps say which columns a rival may see."""
        model = unwrapped(self.unchanged.model)
        return model if hasattr(model, "__sklearn_tags__") else constant(self.data)

    @cached_property
    def training(self) -> Data:
        """The training rows, with their classes numbered as those of the held-out rows are."""
        data, classes = self.train.data, self.held_out.data.classes
        if classes is not None:
            numbers = classes.searchsorted(np.asarray(data.classes))
            data = replace(data, classes=classes, target=numbers[data.target])
        return data

    def aligned(self, outputs: Array) -> Array:
        """(settings, rows, ...) outputs, with a column for any class that the model lacks."""
        classes = self.held_out.data.classes
        if classes is None:
            return outputs
        seen = classes.searchsorted(self.unchanged.classes_)
        return Probabilities(outputs, seen).proba_of_all(len(classes))
