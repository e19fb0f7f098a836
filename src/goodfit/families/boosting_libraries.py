"""LightGBM, XGBoost and CatBoost. None is imported: the user's own model brings it along."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar

import numpy as np

from goodfit.core.data import Array, Inputs, Rows, take
from goodfit.core.predictions import from_log_odds
from goodfit.core.settings import Setting
from goodfit.families.base import Axis, Declined, Family
from goodfit.families.boosting import rates_around, rounds_around
from goodfit.families.stages import Stages, StagesPath

LIGHTGBM_ROUNDS = (
    *("num_iterations", "num_iteration", "n_iter", "num_tree", "num_trees", "num_round"),
    *("num_rounds", "nrounds", "num_boost_round", "max_iter"),
)


def _probabilities(margins: Array) -> Array:
    return from_log_odds(margins[None])[0]


class _RoundsPath(StagesPath):
    """Margins are added up from one stage to the next, so that each tree is asked once."""

    varies: ClassVar[tuple[str, ...]] = ("n_estimators",)
    default = 100

    @abstractmethod
    def margins(self, model: Any, X: Inputs, start: int, stop: int, before: Array | None) -> Array:
        """The margins after `stop` rounds, given those after `start`."""

    def stages(self, train: Rows, counts: list[int]) -> Stages:
        model = self.fitted(train, counts[-1])
        link = self._link(model, train, counts[-1])

        def walk(X: Inputs, method: str) -> Iterator[Array]:
            margins = None
            for start, stop in zip([0, *counts], counts, strict=False):
                margins = self.margins(model, X, start, stop, margins)
                if method == "predict" and train.data.classes is not None:
                    yield train.data.classes[train.seen[link(margins).argmax(axis=1)]]
                else:
                    yield margins if method == "decision_function" else link(margins)

        return Stages(walk)

    def _link(self, model: Any, train: Rows, rounds: int) -> Callable[[Array], Array]:
        """What turns margins into the model's output, found by asking it about a few rows."""
        X, half = take(train.X, np.arange(min(len(train), 20))), rounds // 2
        first = self.margins(model, X, 0, half, None) if half else None
        margins = self.margins(model, X, half, rounds, first)
        regression = train.data.classes is None
        said = model.predict(X) if regression else model.predict_proba(X)
        links: Sequence[Any] = (np.asarray, np.exp) if regression else (_probabilities,)
        for link in links:
            if np.allclose(link(margins), said, rtol=1e-5, atol=1e-6 * np.abs(said).max()):
                return link
        raise Declined("the objective does not turn margins into predictions in a usual way")


class LightGBMPath(_RoundsPath):
    types = ("lightgbm.LGBMRegressor", "lightgbm.LGBMClassifier")

    @classmethod
    def objection(cls, params: Setting, exact: bool) -> str | None:
        if any(name in params for name in LIGHTGBM_ROUNDS):
            return "the rounds are set under another name than n_estimators"
        kinds = {params.get(name, "gbdt") for name in ("boosting_type", "boosting", "boost")}
        if not kinds <= {"gbdt", "goss"}:
            return "later rounds change the weight of earlier trees"
        return super().objection(params, exact)

    def margins(self, model: Any, X: Inputs, start: int, stop: int, before: Array | None) -> Array:
        added = model.predict(X, raw_score=True, start_iteration=start, num_iteration=stop - start)
        return added if before is None else before + added


class XGBoostPath(_RoundsPath):
    types = ("xgboost.XGBRegressor", "xgboost.XGBClassifier")

    @classmethod
    def objection(cls, params: Setting, exact: bool) -> str | None:
        if params["booster"] not in (None, "gbtree") or params.get("rate_drop"):
            return "later rounds change earlier ones"
        if params["callbacks"] or params["early_stopping_rounds"]:
            return "callbacks or early stopping decide the rounds"
        return super().objection(params, exact)

    def margins(self, model: Any, X: Inputs, start: int, stop: int, before: Array | None) -> Array:
        rounds = (start, stop)
        return model.predict(X, output_margin=True, iteration_range=rounds, base_margin=before)


class CatBoostPath(_RoundsPath):
    types = ("catboost.CatBoostRegressor", "catboost.CatBoostClassifier")
    varies = ("iterations",)
    default = 1000
    regimes = (200,)  # a shorter fit gets cheaper defaults

    @classmethod
    def objection(cls, params: Setting, exact: bool) -> str | None:
        if params.get("learning_rate", params.get("eta")) is None:
            return "the automatic learning rate depends on the rounds; set learning_rate"
        if any(map(params.get, ("model_shrink_rate", "langevin", "posterior_sampling"))) or (
            params.get("monotone_constraints") is not None
        ):
            return "later rounds shrink earlier trees"
        return super().objection(params, exact)

    def margins(self, model: Any, X: Inputs, start: int, stop: int, before: Array | None) -> Array:
        added = model.predict(X, "RawFormulaVal", ntree_start=start, ntree_end=stop)
        return added if before is None else before + added


class CatBoostEstimatorsPath(CatBoostPath):
    varies = ("n_estimators",)


def _own(model: Any, param: str, default: Any) -> Any:
    value = model.get_params().get(param)
    return default if value is None else value


def _rounds(param: str, default: int) -> Axis:
    def span(model: Any, rows: Rows) -> list[int]:
        return rounds_around(_own(model, param, default))

    return Axis(param, 1, span, "training", (1, 3000), default)


def _rate(default: float) -> Axis:
    def span(model: Any, rows: Rows) -> list[float]:
        return rates_around(_own(model, "learning_rate", default))

    return Axis("learning_rate", 1, span, "training", (0, 1), default)


def _catboost_axis(axis: Axis, alias: str) -> tuple[Axis, Axis]:
    """CatBoost refuses two names for one parameter, so only the one in use gets values."""

    def under(name: str) -> Axis:
        def span(model: Any, rows: Rows) -> Sequence[Any]:
            in_use = alias if alias in model.get_params() else axis.param
            return axis.span(model, rows) if name == in_use else []

        return Axis(name, axis.flexible, span, axis.role, axis.limits, axis.default)

    return under(axis.param), under(alias)


def _catboost_rounds(model: Any, rows: Rows) -> list[int]:
    """Without a set learning rate each value costs a fit, so there are few."""
    own = _own(model, "iterations", _own(model, "n_estimators", 1000))
    if _own(model, "learning_rate", None) is None:
        return [max(own // 10, 1), max(own, 100)]
    return rounds_around(own)


def _catboost_rates(model: Any, rows: Rows) -> list[float]:
    own = _own(model, "learning_rate", None)
    return [] if own is None else rates_around(own)


FAMILIES = (
    Family(
        "boosting",
        LightGBMPath.types,
        axes=(
            _rounds("n_estimators", 100),
            Axis("num_leaves", 1, lambda *_: (3, 8, 31), limits=(2, 500)),
            Axis("min_child_samples", -1, lambda _, rows: [5] if len(rows) < 150 else []),
            _rate(0.1),
        ),
        paths=(LightGBMPath,),
    ),
    Family(
        "boosting",
        XGBoostPath.types,
        axes=(
            _rounds("n_estimators", 100),
            Axis("max_depth", 1, lambda *_: (1, 2, 3, 6), limits=(1, 12), default=6),
            _rate(0.3),
        ),
        paths=(XGBoostPath,),
    ),
    Family(
        "boosting",
        CatBoostPath.types,
        axes=(
            *_catboost_axis(
                Axis("iterations", 1, _catboost_rounds, "training", (1, 3000), 1000), "n_estimators"
            ),
            *_catboost_axis(
                Axis("depth", 1, lambda *_: (2, 4, 6), limits=(1, 8), default=6), "max_depth"
            ),
            Axis("learning_rate", 1, _catboost_rates, "training", (0, 1), np.nan),
        ),
        paths=(CatBoostPath, CatBoostEstimatorsPath),
    ),
)
