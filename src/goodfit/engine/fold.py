"""A split's rows on their way through the early steps of a pipeline."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from goodfit.core.data import Array, Data, Rows
from goodfit.core.pipelines import configured, rescales_target
from goodfit.core.splits import Split
from goodfit.engine.plan import Step
from goodfit.engine.target_scale import TargetScale
from goodfit.families.base import Predictor


class Stage:
    """A split's rows after some early steps."""

    def __init__(
        self, train: Rows, test: Rows, steps: Sequence[Any] = (), scales: Sequence[TargetScale] = ()
    ) -> None:
        self.train, self.test, self.steps = train, test, steps
        self.scales = scales  # of the target, which only the training rows have been through
        self.scored: Rows | None = None

    def then(self, step: Step) -> "Stage":
        if rescales_target(step.template):
            scale = TargetScale(step.to_read(), self.train)
            return Stage(scale.rescaled, self.test, self.steps, [*self.scales, scale])
        fitted, X, y = configured(step.template, step.changes), self.train.fresh_X(), self.train.y
        if hasattr(fitted, "fit_transform"):
            train = self.train.through(fitted.fit_transform(X, y))
        else:
            train = self.train.through(fitted.fit(X, y).transform(X))
        test = self.test.through(fitted.transform(self.test.fresh_X()))
        return Stage(train, test, [*self.steps, fitted], self.scales)

    def training_rows(self, index: Array) -> Rows:
        """Transformed anew, since `fit_transform` may differ, as TargetEncoder's does."""
        if not (self.steps or self.scales) and index is self.train.index:
            return self.train
        if self.scored is None or not np.array_equal(self.scored.index, index):
            self.scored = self.test.data.rows(index)
            for step in self.steps:
                self.scored = self.scored.through(step.transform(self.scored.fresh_X()))
        return self.scored

    def in_own_units(self, predict: Predictor) -> Predictor:
        for scale in reversed(self.scales):
            predict = scale.undoing(predict, lambda: self.training_rows(self.train.index))
        return predict


class Fold:
    """Keeps the latest chain of fitted early steps. Jobs come sorted, so that is enough."""

    def __init__(self, data: Data, split: Split) -> None:
        self.split = split
        self.chain: list[tuple[Hashable, Stage]] = [
            (None, Stage(data.rows(split.train), data.rows(split.test)))
        ]

    def after(self, steps: Sequence[Step]) -> Stage:
        for depth, step in enumerate(steps, 1):
            if depth == len(self.chain) or self.chain[depth][0] != step.key:
                del self.chain[depth:]
                self.chain.append((step.key, self.chain[-1][1].then(step)))
        return self.chain[len(steps)][1]
