"""A step that rescales the target, taken apart so that paths still serve the model inside it."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from goodfit.core.data import Rows, columnwise
from goodfit.core.log_target import mean_ratio
from goodfit.core.pipelines import target_transformer
from goodfit.core.predictions import Values
from goodfit.families.base import Blocks, Predictor


class TargetScale:
    def __init__(self, wrapper: Any, train: Rows) -> None:
        self.transformer, self.train = target_transformer(wrapper, train), train
        self.unbiased = getattr(wrapper, "unbiased", False)
        target = np.zeros_like(train.data.target)
        target[train.index] = columnwise(self.transformer.transform, train.target[None])[0]
        self.rescaled = Rows(replace(train.data, y=target, target=target), train.index, train.X)

    def undoing(self, predict: Predictor, training_rows: Callable[[], Rows]) -> Predictor:
        @cache
        def factors() -> dict[int, float]:
            found: dict[int, float] = {}
            for places, block in predict(training_rows()):
                back = columnwise(self.transformer.inverse_transform, block.predict())
                ratios = mean_ratio(self.train.target, back, self.train.weights)
                found |= zip(places.tolist(), ratios, strict=True)
            return found

        def restored(rows: Rows) -> Blocks:
            for places, block in predict(rows):
                back = columnwise(self.transformer.inverse_transform, block.predict())
                if self.unbiased:
                    back *= np.array([factors()[place] for place in places.tolist()])[:, None]
                values = Values(back)
                values.unconverged = block.unconverged
                yield places, values

        return restored
