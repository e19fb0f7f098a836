"""scikit-learn's boosted models: fewer rounds are a stage of the longest fit."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.ensemble import (
    AdaBoostClassifier,
    AdaBoostRegressor,
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
)

from goodfit.core.data import Array, Rows
from goodfit.core.pipelines import Setting, fit_fresh
from goodfit.core.predictions import Block
from goodfit.families.base import (
    Axis,
    Blocks,
    Family,
    Path,
    Predictor,
    in_blocks,
    is_count,
    round_counts,
)

HISTOGRAM = (HistGradientBoostingRegressor, HistGradientBoostingClassifier)
CLASSIC = (GradientBoostingRegressor, GradientBoostingClassifier)
ADAPTIVE = (AdaBoostRegressor, AdaBoostClassifier)


class _Stages:
    """Walks each of a model's `staged_*` generators once, and only if it is asked for."""

    def __init__(self, model: Any, rows: Rows) -> None:
        self.model, self.rows = model, rows
        self.walks: dict[str, Iterator[Array]] = {}
        self.reached: dict[str, tuple[int, Any]] = {}

    def at(self, method: str, stages: Array) -> Array:
        if method not in self.walks:
            self.walks[method] = getattr(self.model, f"staged_{method}")(self.rows.X)
        count, latest = self.reached.get(method, (0, None))
        found = []
        for stage in stages:
            for _ in range(count, stage):
                latest = next(self.walks[method], latest)  # a fit that stopped early stays there
            count = stage
            found.append(np.array(latest))
        self.reached[method] = count, latest
        return np.stack(found)


class _StageBlock(Block):
    def __init__(self, stages: _Stages, wanted: Array, train: Rows) -> None:
        self.stages, self.wanted, self.classes = stages, wanted, train.data.classes
        self.outputs: dict[str, Array] = {}
        if self.classes is not None:
            self.seen = train.seen

    def _output(self, method: str) -> Array:
        if method not in self.outputs:
            self.outputs[method] = self.stages.at(method, self.wanted)
        return self.outputs[method]

    def predict(self) -> Array:
        said = self._output("predict")
        return said if self.classes is None else np.searchsorted(self.classes, said)

    def proba(self) -> Array:
        return self._output("predict_proba")

    def decision(self) -> Array:
        margins = self._output("decision_function")
        return margins[..., 0] if margins.shape[2:] == (1,) else margins

    def offers(self, method: str) -> bool:
        return hasattr(self.stages.model, method)


class StagedPath(Path):
    types: tuple[type, ...] = CLASSIC + ADAPTIVE  # type: ignore[misc]
    varies = ("n_estimators",)

    @classmethod
    def covers(cls, steps: Sequence[Any]) -> int:
        # Any class that defines its own stages promises that they match its own fit.
        own = {"staged_predict", "fit"} <= vars(type(steps[-1])).keys()
        return super().covers(steps) or int(own and cls.varies[0] in steps[-1].get_params())

    @classmethod
    def objection(cls, params: Setting, exact: bool) -> str | None:
        return None if is_count(params[cls.varies[0]]) else "the rounds are not a whole number"

    def fit(self, train: Rows) -> Predictor:
        rounds = self.values(self.varies[0])
        model = fit_fresh(self.model, train, {self.varies[0]: int(rounds.max())})
        outputs = 1 if train.data.classes is None else len(train.seen)

        def predict(rows: Rows) -> Blocks:
            stages = _Stages(model, rows)
            for positions in in_blocks(np.argsort(rounds, kind="stable"), len(rows) * outputs):
                yield positions, _StageBlock(stages, rounds[positions], train)

        return predict


class HistogramPath(StagedPath):
    types = HISTOGRAM
    varies = ("max_iter",)


def rounds_around(current: int) -> list[int]:
    """Every earlier stage comes free; a few times as many rounds show if more would help."""
    return round_counts(1, max(current, min(3 * current, 300), 100))


def rates_around(current: float) -> list[float]:
    return [float(f"{current * factor:.1g}") for factor in (0.3, 3) if current * factor <= 1]


def _rounds(param: str) -> Axis:
    def span(model: Any, rows: Rows) -> list[int]:
        return rounds_around(getattr(model, param))

    return Axis(param, 1, span, role="training", limits=(1, 3000))


RATE = Axis(
    "learning_rate", 1, lambda model, _: rates_around(model.learning_rate), "training", (0, 1)
)
FAMILIES = (
    Family(
        "boosting",
        HISTOGRAM,
        axes=(
            _rounds("max_iter"),
            Axis("max_leaf_nodes", 1, lambda *_: (3, 8, 31), limits=(2, 500)),
            Axis("min_samples_leaf", -1, lambda _, rows: [5] if len(rows) < 150 else []),
            RATE,
        ),
        paths=(HistogramPath,),
    ),
    Family(
        "boosting",
        CLASSIC,
        axes=(_rounds("n_estimators"), Axis("max_depth", 1, lambda *_: (1, 2, 3, 5)), RATE),
        paths=(StagedPath,),
    ),
    Family("boosting", ADAPTIVE, axes=(_rounds("n_estimators"), RATE)),
)
