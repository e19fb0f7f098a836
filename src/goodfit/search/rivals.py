"""Proposes a few cheap, strong models of different shapes, to show what the data allows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.feature_selection import SelectKBest, f_classif, f_regression
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.preprocessing import (
    FunctionTransformer,
    MaxAbsScaler,
    PolynomialFeatures,
    StandardScaler,
)

from goodfit.analysis.results import Results
from goodfit.core.boosters import booster_class, library_of
from goodfit.core.clip import Clip
from goodfit.core.data import Array, Rows, dense
from goodfit.core.encoding import TableEncoder
from goodfit.core.kernel_features import KernelFeatures
from goodfit.core.pipelines import chain, constant, steps_of
from goodfit.core.settings import Setting
from goodfit.core.splines import Splines
from goodfit.engine.ranges import inputs_by_step
from goodfit.engine.run import Grid
from goodfit.families.kinds import lasso, logistic
from goodfit.families.kinds.portfolio import LIGHTGBM, LINEAR_LEAVES, library_shapes
from goodfit.families.round_numbers import round_decades
from goodfit.search.candidate import Candidate, Kind
from goodfit.search.preparation import preparation
from goodfit.search.profile import ModelProfile

MOST_DENSE_CELLS = 20_000_000
MOST_FOR_PAIRS = 16  # columns, beyond which their products are too many to be worth it
MOST_BOOSTED_CLASSES = 8  # each gets its own trees
BOOSTED = "boosted trees"


def encoded(model: Any, sample: Rows) -> tuple[list[Any], Rows]:
    """The steps that turn the table into finite numbers, and `sample` after them."""
    steps = preparation(model)
    rows = inputs_by_step(chain(*steps, constant(sample.data)), sample)[-1]
    if rows.is_numeric:
        return steps, rows
    return [*steps, TableEncoder()], rows.through(TableEncoder().fit_transform(rows.X))


def suits_splines(sample: Array, rows: int) -> bool:
    """Whether some columns can bend, and not so many that their features would fill the memory."""
    return bool(0 < Splines.curved(sample).sum() <= min(40, 1_600_000 / rows))


def selector(rows: Rows, k: int) -> SelectKBest:
    return SelectKBest(f_regression if rows.data.classes is None else f_classif, k=k)


def rivals(profile: ModelProfile, results: Results[Candidate]) -> list[Candidate]:
    has_own_shapes = library_of(profile.final) == "lightgbm"
    found = rival_candidates(profile.model, profile.inputs[0])
    return [each for each in found if not (has_own_shapes and each.label == BOOSTED)]


def rival_candidates(model: Any, sample: Rows) -> list[Candidate]:
    found = []
    for group, (rival, settings) in rival_grids(model, sample).items():
        name, joint = group.partition(", shape")[0], ", shape" in group
        found += [
            Candidate(rival, each, Kind.RIVAL, group, name, each, joint=joint) for each in settings
        ]
    return found


def rival_grids(model: Any, sample: Rows) -> dict[str, Grid]:
    """Each rival by name, with the settings along its path."""
    try:
        early, rows = encoded(model, sample)
    except (ValueError, TypeError):
        return {}
    count, width = len(rows.data), rows.matrix.shape[1]
    linear = "ridge regression" if rows.data.classes is None else "logistic regression"
    if sparse.issparse(rows.matrix):
        if count * width > MOST_DENSE_CELLS:
            power = float(MaxAbsScaler().fit_transform(rows.matrix).power(2).sum(axis=0).mean())
            scaled = [*early, MaxAbsScaler(clip=True)]
            return {linear: _l2(scaled, rows, power / len(rows), 0.03, 30, 1)}
        early.append(FunctionTransformer(dense, accept_sparse=True))
    early.append(Clip())
    X = Clip().fit_transform(dense(rows.matrix))
    scaled = [*early, StandardScaler()]
    found = {linear: _l2(scaled, rows, 1, 1e-4, 10)}
    classes = 2 if rows.data.classes is None else len(rows.data.classes)
    if classes == 2 and min(count, width) <= 1000:
        name = "lasso" if rows.data.classes is None else "L1 logistic regression"
        found[name] = _l1(scaled, rows, X)
    # Every row gets a feature for each landmark, so long tables can afford fewer.
    landmarks = np.clip(6_000_000 // count, 50, 400) // (1 if rows.data.classes is None else 2)
    kernel = KernelFeatures(int(min(count * 2 // 3, landmarks)))
    found["a smooth kernel model"] = _l2([*early, kernel], rows, 1, 1e-6, 1e-2)
    if suits_splines(X, count) and classes <= logistic.MANY_CLASSES:
        splines = Splines(knots=4 if count < 3000 else 6)
        found[f"{linear} on splines"] = _l2([*early, splines], rows, 1, 1e-5, 0.3)
    if 1 < width <= MOST_FOR_PAIRS and classes == 2:
        pairs = [*scaled, PolynomialFeatures(2, include_bias=False)]
        found["a sparse quadratic model"] = _l1(pairs, rows, X)
    if width > 500 and rows.target.ndim == 1:
        early.append(selector(rows, 200))
    found["extra trees"] = _extra_trees(early, rows)
    if rows.target.ndim == 1 and classes <= MOST_BOOSTED_CLASSES:
        found |= _boosted(BOOSTED, early, rows, LIGHTGBM[:2])
        # A linear leaf goes on past the range of its rows, so its inputs are clipped.
        found |= _boosted("boosted linear leaves", [*early, StandardScaler()], rows, LINEAR_LEAVES)
    return found


def _grid(early: Sequence[Any], final: Any, param: str, values: Sequence[Any]) -> Grid:
    model = chain(*early, final)
    return Grid(model, [{steps_of(model)[-1][0] + param: value} for value in values])


def _l2(
    early: Sequence[Any], rows: Rows, power: float, low: float, high: float, per_decade: int = 3
) -> Grid:
    """`low` and `high` bound the penalty per row, for columns whose mean square is `power`."""
    mass = power * rows.data.rows().mass
    if rows.data.classes is None:
        alphas = round_decades(low * mass / 10 ** (per_decade > 1), high * mass, per_decade)
        return _grid(early, Ridge(), "alpha", alphas[::-1])
    per_decade = 1 if len(rows.data.classes) > logistic.MANY_CLASSES else min(per_decade, 2)
    strengths = round_decades(2 / (high * mass), 1 / (low * mass), per_decade)
    wide = sparse.issparse(rows.matrix)  # no path serves it, so a quick solver matters most
    model = LogisticRegression(max_iter=2000) if wide else logistic.l2_logistic()
    return _grid(early, model, "C", strengths)


def _l1(early: Sequence[Any], rows: Rows, X: Array) -> Grid:
    if rows.data.classes is None:
        standard = rows.through(StandardScaler().fit_transform(X))
        top = max(*lasso.alphas(Lasso(), standard), 0.3 * float(rows.target.std()))
        depth = 0.015 if len(rows) < 3 * X.shape[1] else 0.03 / len(rows) ** 0.5
        alphas = round_decades(depth * top, 0.7 * top, 6)
        return _grid(
            early,
            Lasso(max_iter=10_000, precompute=len(rows) > 3 * X.shape[1]),
            "alpha",
            alphas[::-1],
        )
    typical = rows.data.rows().mass ** -0.5
    strengths = round_decades(0.7 * typical, 12 * typical)
    return _grid(early, logistic.l1_logistic(), "C", strengths)


def _boosted(
    name: str, early: Sequence[Any], rows: Rows, table: Sequence[Setting]
) -> dict[str, Grid]:
    booster = booster_class("lightgbm", rows.data.classes is None)(random_state=0, verbose=-1)
    model = chain(*early, booster)
    prefix = steps_of(model)[-1][0]
    return {
        f"{name}, shape {number}": Grid(
            model, [{prefix + param: value for param, value in each.items()} for each in shape]
        )
        for number, shape in enumerate(library_shapes(booster, rows, table), 1)
    }


def _extra_trees(early: Sequence[Any], rows: Rows) -> Grid:
    regression = rows.data.classes is None
    kind = ExtraTreesRegressor if regression else ExtraTreesClassifier
    # Each leaf holds a value for every class, so large tables get large leaves.
    leaf = max(2, len(rows.data) // 2000)
    share = 0.5 if rows.matrix.shape[1] <= 60 else 0.2
    model = kind(50, min_samples_leaf=leaf, max_features=share, random_state=0)
    return Grid(chain(*early, model), [{}])
