"""Each kind of rival, with the settings along its path."""

from collections.abc import Callable, Sequence
from typing import Any

from scipy import sparse
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.linear_model import (
    Lasso,
    LogisticRegression,
    QuantileRegressor,
    Ridge,
    TweedieRegressor,
)
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.preprocessing import (
    StandardScaler,
)

from goodfit.core.boosters import booster_class
from goodfit.core.data import Array, Rows
from goodfit.core.objective import Objective
from goodfit.core.pipelines import chain, inner_steps, steps_of
from goodfit.core.settings import Setting, within
from goodfit.engine.run import Grid
from goodfit.families.kinds import lasso, logistic
from goodfit.families.kinds.portfolio import library_shapes
from goodfit.families.round_numbers import round_decades

TREE_ROWS = 10_000  # on a far longer table, each extra tree draws about this many


def grid(early: Sequence[Any], final: Any, param: str, values: Sequence[Any]) -> Grid:
    model = chain(*early, final)
    return Grid(model, [{steps_of(model)[-1][0] + param: value} for value in values])


def ridge(
    early: Sequence[Any], rows: Rows, power: float, low: float, high: float, per_decade: int = 3
) -> Grid:
    """`low` and `high` bound the penalty per row, for columns whose mean square is `power`."""
    mass = power * rows.data.rows().mass
    if rows.data.classes is None:
        alphas = round_decades(low * mass / 10 ** (per_decade > 1), high * mass, per_decade)
        return grid(early, Ridge(), "alpha", alphas[::-1])
    per_decade = 1 if len(rows.data.classes) > logistic.MANY_CLASSES else min(per_decade, 2)
    strengths = round_decades(2 / (high * mass), 1 / (low * mass), per_decade)
    wide = sparse.issparse(rows.matrix)  # no path serves it, so a quick solver matters most
    model = LogisticRegression(max_iter=2000) if wide else logistic.l2_logistic()
    return grid(early, model, "C", strengths)


def sparse_linear(early: Sequence[Any], rows: Rows, X: Array) -> Grid:
    if rows.data.classes is None:
        standard = rows.through(StandardScaler().fit_transform(X))
        top = max(*lasso.alphas(Lasso(), standard), 0.3 * float(rows.target.std()))
        depth = 0.015 if len(rows) < 3 * X.shape[1] else 0.03 / len(rows) ** 0.5
        alphas = round_decades(depth * top, 0.7 * top, 6)
        return grid(
            early,
            Lasso(max_iter=10_000, precompute=len(rows) > 3 * X.shape[1]),
            "alpha",
            alphas[::-1],
        )
    typical = rows.data.rows().mass ** -0.5
    strengths = round_decades(0.7 * typical, 12 * typical)
    return grid(early, logistic.l1_logistic(), "C", strengths)


def boosted(
    name: str, early: Sequence[Any], rows: Rows, table: Sequence[Setting], objective: Objective
) -> dict[str, Grid]:
    booster = booster_class("lightgbm", rows.data.classes is None)(random_state=0, verbose=-1)
    level = objective.level
    if objective.kind == "quantile":
        booster.set_params(objective="quantile", alpha=level)
    elif objective.kind == "huber":
        booster.set_params(objective="huber", alpha=float(f"{level:.3g}"))
    elif objective.kind == "deviance" and 1 < level < 2:
        booster.set_params(objective="tweedie", tweedie_variance_power=level)
    elif objective.kind == "deviance":
        booster.set_params(objective="poisson" if level == 1 else "gamma")
    model = chain(*early, booster)
    prefix = steps_of(model)[-1][0]
    return {
        f"{name}, shape {number}": Grid(
            model, [{prefix + param: value for param, value in each.items()} for each in shape]
        )
        for number, shape in enumerate(library_shapes(booster, rows, table), 1)
    }


def extra_trees(early: Sequence[Any], rows: Rows) -> Grid:
    regression = rows.data.classes is None
    kind = ExtraTreesRegressor if regression else ExtraTreesClassifier
    # Each leaf holds a value for every class, so large tables get large leaves.
    leaf = max(1, len(rows.data) // 2000)
    share = 0.33 if rows.matrix.shape[1] <= 60 else 0.2
    model = kind(50, min_samples_leaf=leaf, max_features=share, random_state=0)
    if len(rows.data) > 2 * TREE_ROWS:
        share = float(f"{TREE_ROWS / len(rows.data):.1g}")
        model.set_params(bootstrap=True, max_samples=share, min_samples_leaf=TREE_ROWS // 2000)
    return Grid(chain(*early, model), [{}])


def network(early: Sequence[Any], rows: Rows) -> Grid:
    """Seldom the best alone, it errs unlike trees and so helps a blend."""
    shape = {"solver": "lbfgs", "alpha": 10, "max_iter": 60, "random_state": 0}
    if rows.data.classes is not None:
        return Grid(chain(*early, MLPClassifier((32,), **shape)), [{}])
    net = MLPRegressor(hidden_layer_sizes=(32,), **shape)
    return Grid(chain(*early, TransformedTargetRegressor(net, transformer=StandardScaler())), [{}])


def quantile(early: Sequence[Any], level: float) -> Grid:
    return grid(early, QuantileRegressor(quantile=level), "alpha", [0.02, 0.001])


def log_link(early: Sequence[Any], rows: Rows, power: float, low: float) -> Grid:
    """`low` is the least penalty, for a target whose mean is 1."""
    unit = float(rows.target.mean()) ** (2 - power)
    alphas = [float(f"{low * unit * factor:.1g}") for factor in (1000, 30, 1)]
    return grid(early, TweedieRegressor(power=power, link="log", max_iter=300), "alpha", alphas)


def with_final(rival: Grid, change: Callable[[Any], Any]) -> Grid:
    """`rival` with its last step changed or wrapped, and its settings renamed to match."""
    *early, (old, final) = steps_of(rival.model)
    model = chain(*(step for _, step in early), change(final))
    new = inner_steps(model)[-1][0]
    return Grid(
        model, [{new + k: v for k, v in within(old, each).items()} for each in rival.settings]
    )
