"""Proposes a few cheap, strong models of different shapes, to show what the data allows."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_selection import SelectKBest, f_classif, f_regression
from sklearn.preprocessing import (
    FunctionTransformer,
    MaxAbsScaler,
    PolynomialFeatures,
    StandardScaler,
)

from goodfit.analysis.results import Results
from goodfit.core.boosters import library_of
from goodfit.core.clip import Clip
from goodfit.core.data import Array, Data, Rows, dense
from goodfit.core.encoding import TableEncoder, has_prose
from goodfit.core.kernel_features import KernelFeatures
from goodfit.core.log_target import LogTarget, is_skewed
from goodfit.core.objective import Objective, objective_of
from goodfit.core.pipelines import chain, constant, learner
from goodfit.core.splines import Splines
from goodfit.engine.ranges import inputs_by_step
from goodfit.engine.run import Grid
from goodfit.families.kinds import logistic
from goodfit.families.kinds.portfolio import LIGHTGBM, LINEAR_LEAVES
from goodfit.families.kinds.wrappers import inner_rows
from goodfit.search import rival_models as models
from goodfit.search.candidate import Candidate, Kind
from goodfit.search.policy import POLICY
from goodfit.search.preparation import preparation
from goodfit.search.profile import ModelProfile
from goodfit.stats.validation import LONG_TABLE

MOST_DENSE_CELLS = 20_000_000
MOST_FOR_PAIRS = 16  # columns, beyond which their products are too many to be worth it
MOST_BOOSTED_CLASSES = 8  # each gets its own trees
MOST_NETWORK_CELLS = 2_000_000
MOST_QUANTILE_CELLS = 50_000  # a linear program's time grows with the square of the rows
BOOSTED, KERNEL = "boosted trees", "a smooth kernel model"
_SMOOTH = ("ridge regression", "ridge regression on splines", KERNEL)

Features = dict[
    str, list[Any]
]  # the steps in front of a linear model, by what they add to its name


def encoded(model: Any, sample: Rows) -> tuple[list[Any], Rows]:
    """The steps that turn the table into finite numbers, and `sample` after them."""
    steps = preparation(model)
    rows = inputs_by_step(chain(*steps, constant(sample.data)), sample)[-1]
    if rows.is_numeric:
        return steps, rows
    return [*steps, TableEncoder()], rows.through(TableEncoder().fit_transform(rows.X, rows.y))


def suits_splines(sample: Array, rows: int) -> bool:
    """Whether some columns can bend, and not so many that their features would fill the memory."""
    return bool(0 < Splines.curved(sample).sum() <= min(40, 1_600_000 / rows))


def selector(rows: Rows, k: int) -> SelectKBest:
    return SelectKBest(f_regression if rows.data.classes is None else f_classif, k=k)


def rivals(profile: ModelProfile, results: Results[Candidate]) -> list[Candidate]:
    has_own_shapes = library_of(learner(profile.model)) == "lightgbm"
    found = rival_candidates(profile.model, profile.inputs[0], profile.scoring)
    return [each for each in found if not (has_own_shapes and each.label == BOOSTED)]


def rival_candidates(model: Any, sample: Rows, scoring: Any = None) -> list[Candidate]:
    found = []
    for group, (rival, settings) in rival_grids(model, sample, scoring).items():
        name, joint = group.partition(", shape")[0], ", shape" in group
        found += [
            Candidate(rival, each, Kind.RIVAL, group, name, each, joint=joint) for each in settings
        ]
    return found


def rival_grids(model: Any, sample: Rows, scoring: Any = None) -> dict[str, Grid]:
    """Each rival by name. All of them keep the model's objective."""
    try:
        early, rows = encoded(model, sample)
        objective = objective_of(model, sample.data, scoring)
    except (ValueError, TypeError):
        return {}
    if objective.rescaler is not None:
        rows = inner_rows(objective.rescaler, "regressor", rows)
    found = _on_ngrams(early, sample, objective)
    if not sparse.issparse(rows.matrix):
        found |= _on_dense([*early, Clip()], rows, objective)
    elif len(rows.data) * rows.matrix.shape[1] <= MOST_DENSE_CELLS:
        to_dense = FunctionTransformer(dense, accept_sparse=True)
        found |= _on_dense([*early, to_dense, Clip()], rows, objective)
    elif _allows_means(objective):
        power = float(MaxAbsScaler().fit_transform(rows.matrix).power(2).sum(axis=0).mean())
        scaled = [*early, MaxAbsScaler(clip=True)]
        found[_linear_name(rows)] = models.ridge(scaled, rows, power / len(rows), 0.03, 30, 1)
    if objective.class_weights is not None:
        weights = _class_weight(objective.class_weights, sample.data)
        return _changed(found, lambda final: final.set_params(class_weight=weights))
    if objective.rescaler is not None:
        return _changed(found, objective.on_own_scale)
    if not objective.reason and is_skewed(rows.target):
        for_the_mean = scoring in (
            None,
            "neg_mean_squared_error",
            "neg_root_mean_squared_error",
            "r2",
        )
        smooth = {f"{name} of the log target": found[name] for name in _SMOOTH if name in found}
        found |= _changed(smooth, partial(LogTarget, unbiased=for_the_mean))
    return found


def _on_dense(early: list[Any], rows: Rows, objective: Objective) -> dict[str, Grid]:
    X, count = Clip().fit_transform(dense(rows.matrix)), len(rows.data)
    classes = 2 if rows.data.classes is None else len(rows.data.classes)
    landmarks = np.clip(4_000_000 // count, 50, 400) // (1 if rows.data.classes is None else 2)
    features = {"": [*early, StandardScaler()]}
    features[KERNEL] = [*early, KernelFeatures(int(min(count * 2 // 3, landmarks)))]
    if suits_splines(X, count) and classes <= logistic.MANY_CLASSES:
        features[" on splines"] = [*early, Splines(knots=4 if count < 3000 else 6)]
    found = _for_objective(features, rows, objective)
    if _allows_means(objective):
        found |= _for_means(features, rows, X, classes)
        plain = objective.class_weights is None and objective.rescaler is None
        if plain and count * (X.shape[1] + 30) <= MOST_NETWORK_CELLS:
            found["a small network"] = models.network(features[""], rows)
    if X.shape[1] > 500 and rows.target.ndim == 1:
        early = [*early, selector(rows, 200)]
    if _allows_means(objective):
        found["extra trees"] = models.extra_trees(early, rows)
    if rows.target.ndim == 1 and classes <= MOST_BOOSTED_CLASSES:
        small = count < POLICY.small_table  # then only the shapes with random splits
        found |= models.boosted(BOOSTED, early, rows, LIGHTGBM[small:2], objective)
        if objective.kind != "quantile":  # LightGBM has no linear leaves for it
            scaled = [*early, StandardScaler(copy=False)]  # the step before has made a copy
            # On a long table the larger trees take most of the time and memory, and seldom win.
            shapes = LINEAR_LEAVES[small or count >= LONG_TABLE :]
            found |= models.boosted("boosted linear leaves", scaled, rows, shapes, objective)
    return found


def _for_means(features: Features, rows: Rows, X: Array, classes: int) -> dict[str, Grid]:
    linear, scaled, width = _linear_name(rows), features[""], X.shape[1]
    found = {linear: models.ridge(scaled, rows, 1, 1e-4, 10)}
    if classes == 2 and min(len(rows.data), width) <= 1000:
        name = "lasso" if rows.data.classes is None else "L1 logistic regression"
        found[name] = models.sparse_linear(scaled, rows, X)
    found[KERNEL] = models.ridge(features[KERNEL], rows, 1, 1e-6, 1e-2)
    if splines := features.get(" on splines"):
        found[f"{linear} on splines"] = models.ridge(splines, rows, 1, 1e-5, 0.3)
    if 1 < width <= MOST_FOR_PAIRS and classes == 2:
        pairs = [*scaled, PolynomialFeatures(2, include_bias=False)]
        found["a sparse quadratic model"] = models.sparse_linear(pairs, rows, X)
    return found


def _for_objective(features: Features, rows: Rows, objective: Objective) -> dict[str, Grid]:
    """Linear models that are fitted to a quantile or a deviance. No path serves them."""
    found, small = {}, len(rows.data) * rows.matrix.shape[1] <= MOST_QUANTILE_CELLS
    for name, steps in features.items() if rows.target.ndim == 1 else ():
        if objective.kind == "deviance":
            low = 1e-5 if name == KERNEL else 1e-4
            name = name if name == KERNEL else f"a log-linear model{name}"
            found[name] = models.log_link(steps, rows, objective.level, low)
        elif objective.kind == "quantile" and objective.reason and small and name != KERNEL:
            found[f"quantile regression{name}"] = models.quantile(steps, objective.level)
    return found


def _on_ngrams(early: list[Any], sample: Rows, objective: Objective) -> dict[str, Grid]:
    """A linear model can weigh each n-gram of prose together with the other columns."""
    plain = early and type(early[0]) is TableEncoder and len(early) == 1 and not early[0].sparse
    if not (plain and _allows_means(objective) and has_prose(sample.X)):
        return {}
    encoder, power = [TableEncoder(sparse=True)], 1 / len(sample.data)
    rows = sample.through(TableEncoder(sparse=True).fit_transform(sample.X))
    return {f"{_linear_name(sample)} on n-grams": models.ridge(encoder, rows, power, 0.1, 10, 1)}


def _allows_means(objective: Objective) -> bool:
    """Whether a model of the mean can do the same job: that of finding the centre."""
    return objective.kind in ("mean", "huber") or (objective.kind, objective.level) == (
        "quantile",
        0.5,
    )


def _linear_name(rows: Rows) -> str:
    return "ridge regression" if rows.data.classes is None else "logistic regression"


def _class_weight(weights: Array, data: Data) -> Any:
    if np.allclose(weights * np.bincount(data.target), len(data) / len(weights), rtol=0.02):
        return "balanced"
    rounded = (float(f"{weight:.3g}") for weight in weights)
    return dict(zip(np.asarray(data.classes).tolist(), rounded, strict=True))


def _changed(grids: dict[str, Grid], change: Callable[[Any], Any]) -> dict[str, Grid]:
    return {name: models.with_final(grid, change) for name, grid in grids.items()}
