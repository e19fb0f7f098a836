"""scikit-learn's boosted models: fewer rounds are a stage of the longest fit."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, ClassVar

import numpy as np
from sklearn.ensemble import (
    AdaBoostClassifier,
    AdaBoostRegressor,
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
)
from sklearn.utils import check_array

from goodfit.core.data import Array, Inputs, Rows
from goodfit.families.base import COSTLY_FROM, Axis, Family, type_name
from goodfit.families.kinds.portfolio import scikit_learn_shapes, slower
from goodfit.families.round_numbers import round_counts
from goodfit.families.stages import Stages, StagesPath, at_counts

HISTOGRAM = (HistGradientBoostingRegressor, HistGradientBoostingClassifier)
CLASSIC = (GradientBoostingRegressor, GradientBoostingClassifier)
ADAPTIVE = (AdaBoostRegressor, AdaBoostClassifier)


class StagedPath(StagesPath):
    types: ClassVar[tuple[type, ...]] = (*CLASSIC, AdaBoostClassifier)
    varies = ("n_estimators",)

    @classmethod
    def covers(cls, steps: Sequence[Any]) -> int:
        # A class that defines its own stages promises that they match its own fit. CatBoost's
        # may not, and scikit-learn's are all listed.
        step = steps[-1]
        own = {"staged_predict", "fit"} <= vars(type(step)).keys()
        if own and not type_name(step).startswith(("sklearn.", "catboost.")):
            return int(cls.varies[0] in step.get_params())
        return super().covers(steps)

    def stages(self, train: Rows, counts: list[int]) -> Stages:
        model = self.fitted(train, counts[-1])
        return Stages(lambda X, method: at_counts(getattr(model, f"staged_{method}")(X), counts))


class MedianPath(StagesPath):
    """AdaBoostRegressor's own stages ask every earlier member again, which takes quadratic time."""

    types = (AdaBoostRegressor,)
    varies = ("n_estimators",)

    def stages(self, train: Rows, counts: list[int]) -> Stages:
        model = self.fitted(train, counts[-1])

        def walk(X: Inputs, method: str) -> Iterator[Array]:
            X = check_array(X, accept_sparse=["csr", "csc"], dtype=None, ensure_all_finite=False)
            predicted = np.column_stack([member.predict(X) for member in model.estimators_])
            order, rows = predicted.argsort(axis=1), np.arange(len(predicted))
            for count in counts:
                kept = order[order < count].reshape(len(predicted), -1)
                mass = model.estimator_weights_[kept].cumsum(axis=1)
                yield predicted[rows, kept[rows, (mass >= mass[:, -1:] / 2).argmax(axis=1)]]

        return Stages(walk)


class HistogramPath(StagedPath):
    types = HISTOGRAM
    varies = ("max_iter",)


def rounds_around(current: int) -> list[int]:
    """Every earlier stage comes free; twice as many rounds show if more would help."""
    return round_counts(1, max(current, min(2 * current, 200), 100))


def rates_around(current: float) -> list[float]:
    return [float(f"{current * factor:.1g}") for factor in (0.3, 3) if current * factor <= 1]


def _rounds(param: str) -> Axis:
    def span(model: Any, rows: Rows) -> list[int]:
        return rounds_around(getattr(model, param))

    return Axis(param, 1, span, role="training", limits=(1, 3000))


RATE = Axis(
    "learning_rate", 1, lambda model, _: rates_around(model.learning_rate), "training", (0, 1)
)
_gradient = partial(
    Family,
    "boosting",
    shapes=scikit_learn_shapes,
    refine=slower,
    costly_from=COSTLY_FROM,
    has_solver=False,
)
FAMILIES = (
    _gradient(
        HISTOGRAM,
        axes=(
            _rounds("max_iter"),
            Axis("max_leaf_nodes", 1, lambda *_: (3, 8, 31), limits=(2, 500)),
            Axis("min_samples_leaf", -1, lambda _, rows: [5] if len(rows) < 150 else []),
            RATE,
        ),
        paths=(HistogramPath,),
    ),
    _gradient(
        CLASSIC,
        axes=(_rounds("n_estimators"), Axis("max_depth", 1, lambda *_: (1, 2, 3, 5)), RATE),
        paths=(StagedPath,),
    ),
    Family(
        "boosting",
        ADAPTIVE,
        axes=(_rounds("n_estimators"), RATE),
        paths=(MedianPath,),
        costly_from=COSTLY_FROM,
        has_solver=False,
    ),
)
