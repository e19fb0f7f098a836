"""LightGBM, XGBoost and CatBoost. Fewer rounds are a stage of the longest fit."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate, pairwise
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from goodfit.core.boosters import name_in_force, spellings, value_in_force
from goodfit.core.data import Array, Inputs, Rows, take
from goodfit.core.predictions import from_log_odds
from goodfit.core.settings import Setting
from goodfit.families.base import COSTLY_FROM, Axis, Declined, Family
from goodfit.families.kinds.boosting import rates_around, rounds_around
from goodfit.families.kinds.portfolio import library_shapes, other_splits, slower
from goodfit.families.stages import Stages, StagesPath

# Given inputs and rising counts of rounds: the margins after each.
Margins = Callable[[Inputs, Sequence[int]], Iterator[Array]]


def _probabilities(margins: Array) -> Array:
    return from_log_odds(margins[None])[0]


def _as_codes(X: Inputs, categories: Sequence[Sequence[Any]] | None) -> Inputs:
    """A frame as LightGBM reads it. Left to the library, that would be repeated at every stage."""
    if not isinstance(X, pd.DataFrame):
        return X
    known, columns = iter(categories or ()), []
    for _, column in X.items():
        if isinstance(column.dtype, pd.CategoricalDtype):
            codes = column.array.set_categories(next(known)).codes
            columns.append(np.where(codes < 0, np.nan, codes))
        else:
            columns.append(column.to_numpy(float, na_value=np.nan))
    return np.column_stack(columns)


class _RoundsPath(StagesPath):
    """Margins are added up from one stage to the next, so that each tree is asked once."""

    library: ClassVar[str]
    default = 100

    @classmethod
    def objection(cls, params: Setting, exact: bool) -> str | None:
        patience = value_in_force(cls.library, "patience", params)
        if params.get("use_best_model", patience) or params.get("callbacks"):
            return "callbacks or early stopping decide the rounds"
        return super().objection(params, exact)

    def _stages(self, model: Any, margins_of: Margins, train: Rows, counts: list[int]) -> Stages:
        link, classes = self._link(model, margins_of, train, counts[-1]), train.data.classes
        # CatBoost may order its outputs otherwise than by sorted label.
        order = np.argsort(np.asarray(getattr(model, "classes_", ()), train.y.dtype))
        if self.exact and (np.diff(order) < 0).any():
            raise Declined("scorers read the classes in the estimator's own order")

        def walk(X: Inputs, method: str) -> Iterator[Array]:
            for margins in margins_of(X, counts):
                if method == "decision_function":
                    yield margins
                elif classes is None:
                    yield link(margins)
                else:
                    proba = link(margins)[:, order]
                    yield (
                        classes[train.seen[proba.argmax(axis=1)]] if method == "predict" else proba
                    )

        return Stages(walk)

    def _link(
        self, model: Any, margins_of: Margins, train: Rows, rounds: int
    ) -> Callable[[Array], Array]:
        """What turns margins into the model's output, found by asking it about a few rows."""
        X = take(train.X, np.arange(min(len(train), 20)))
        *_, margins = margins_of(X, sorted({max(rounds // 2, 1), rounds}))
        regression = train.data.classes is None
        predicted = model.predict(X) if regression else model.predict_proba(X)
        links: Sequence[Any] = (np.asarray, np.exp) if regression else (_probabilities,)
        for link in links:
            if np.allclose(
                link(margins), predicted, rtol=1e-5, atol=1e-6 * np.abs(predicted).max()
            ):
                return link
        raise Declined("the objective does not turn margins into predictions in a usual way")


class LightGBMPath(_RoundsPath):
    types = ("lightgbm.LGBMRegressor", "lightgbm.LGBMClassifier")
    library = "lightgbm"
    varies = spellings(library, "rounds")

    @classmethod
    def objection(cls, params: Setting, exact: bool) -> str | None:
        if value_in_force(cls.library, "boosting", params) not in ("gbdt", "gbrt", "goss"):
            return "later rounds change the weight of earlier trees"
        return super().objection(params, exact)

    def stages(self, train: Rows, counts: list[int]) -> Stages:
        trees = [0]  # after each round: one that finds no split adds none
        count_trees = [lambda env: trees.append(env.model.current_iteration())]
        model = self.fitted(train, counts[-1], callbacks=count_trees)

        def margins(X: Inputs, counts: Sequence[int]) -> Iterator[Array]:
            X, total = _as_codes(X, model.booster_.pandas_categorical), np.zeros(())
            threads = value_in_force(self.library, "threads", model.get_params())
            for first, last in pairwise(trees[count] for count in [0, *counts]):
                if last > first or not total.ndim:
                    total = total + model.booster_.predict(
                        X, first, last - first, raw_score=True, num_threads=threads
                    )
                yield total

        return self._stages(model, margins, train, counts)


class XGBoostPath(_RoundsPath):
    types = ("xgboost.XGBRegressor", "xgboost.XGBClassifier")
    library = "xgboost"
    varies = spellings(library, "rounds")

    @classmethod
    def objection(cls, params: Setting, exact: bool) -> str | None:
        if params["booster"] not in (None, "gbtree") or params.get("rate_drop"):
            return "later rounds change earlier ones"
        return super().objection(params, exact)

    def stages(self, train: Rows, counts: list[int]) -> Stages:
        model = self.fitted(train, counts[-1])

        def margins(X: Inputs, counts: Sequence[int]) -> Iterator[Array]:
            from xgboost import DMatrix

            # The booster remembers how far it has predicted for a matrix, and goes on from there.
            matrix = DMatrix(
                X,
                missing=model.missing,
                nthread=model.n_jobs,
                feature_types=model.feature_types,
                enable_categorical=model.enable_categorical,
            )
            for count in counts:
                yield model.get_booster().predict(matrix, True, iteration_range=(0, count))

        return self._stages(model, margins, train, counts)


class CatBoostPath(_RoundsPath):
    types = ("catboost.CatBoostRegressor", "catboost.CatBoostClassifier")
    library = "catboost"
    varies = spellings(library, "rounds")
    default = 1000
    regimes = (200,)  # a shorter fit gets cheaper defaults

    @classmethod
    def objection(cls, params: Setting, exact: bool) -> str | None:
        if sum(params.get(name) is not None for name in cls.varies) > 1:
            return "the estimator refuses two names for the rounds"
        if value_in_force(cls.library, "learning_rate", params) is None:
            return "the automatic learning rate depends on the rounds; set learning_rate"
        shrinking = ("model_shrink_rate", "langevin", "diffusion_temperature", "posterior_sampling")
        if any(map(params.get, shrinking)) or params.get("monotone_constraints") is not None:
            return "later rounds shrink earlier trees"
        return super().objection(params, exact)

    def stages(self, train: Rows, counts: list[int]) -> Stages:
        model = self.fitted(train, counts[-1])
        threads = model.get_params().get("thread_count", -1)

        def margins(X: Inputs, counts: Sequence[int]) -> Iterator[Array]:
            stretches = pairwise([0, *counts])
            return accumulate(
                model.predict(X, "RawFormulaVal", *each, threads) for each in stretches
            )

        return self._stages(model, margins, train, counts)


def _axis(library: str, parameter: str, axis: Axis) -> Axis:
    """`axis`, under whichever spelling of `parameter` a model obeys."""

    def name_in(model: Any) -> str:
        return name_in_force(library, parameter, model.get_params())

    return replace(axis, name_in=name_in)


def _rounds(library: str, default: int) -> Axis:
    def span(model: Any, rows: Rows) -> list[int]:
        params = model.get_params()
        own = value_in_force(library, "rounds", params, default)
        if value_in_force(library, "learning_rate", params) is None and library == "catboost":
            return [max(own // 10, 1), max(own, 100)]  # each costs a fit, so there are few
        return rounds_around(own)

    return _axis(library, "rounds", Axis("rounds", 1, span, "training", (1, 3000), default))


def _rate(library: str, default: float) -> Axis:
    def span(model: Any, rows: Rows) -> list[float]:
        own = value_in_force(library, "learning_rate", model.get_params(), default)
        return [] if np.isnan(own) else rates_around(own)

    return _axis(library, "learning_rate", Axis("rate", 1, span, "training", (0, 1), default))


def _depth(library: str, values: Sequence[int], most: int) -> Axis:
    return _axis(library, "depth", Axis("depth", 1, lambda *_: values, limits=(1, most), default=6))


_lightgbm = partial(_axis, "lightgbm")
_family = partial(
    Family,
    "boosting",
    shapes=library_shapes,
    refine=slower,
    costly_from=COSTLY_FROM,
    has_solver=False,
)
FAMILIES = (
    _family(
        LightGBMPath.types,
        axes=(
            _rounds("lightgbm", 100),
            _lightgbm("leaves", Axis("leaves", 1, lambda *_: (3, 8, 31), limits=(2, 500))),
            _lightgbm("leaf_size", Axis("leaf_size", -1, lambda _, rows: [5] * (len(rows) < 150))),
            _rate("lightgbm", 0.1),
        ),
        paths=(LightGBMPath,),
        variation=other_splits,
    ),
    _family(
        XGBoostPath.types,
        axes=(_rounds("xgboost", 100), _depth("xgboost", (1, 2, 3, 6), 12), _rate("xgboost", 0.3)),
        paths=(XGBoostPath,),
    ),
    _family(
        CatBoostPath.types,
        axes=(
            _rounds("catboost", 1000),
            _depth("catboost", (2, 4, 6), 8),
            _rate("catboost", np.nan),
        ),
        paths=(CatBoostPath,),
        costly_from=100,  # its thousand rounds take a second, however few the rows
    ),
)
