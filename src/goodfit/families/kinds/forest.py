"""Random forests and extra trees: a smaller forest is a prefix, and a shallower one a cut."""

from functools import lru_cache
from typing import Any, ClassVar

import numpy as np
from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.utils import check_array

from goodfit.core.data import Array, Rows
from goodfit.core.pipelines import fit_fresh
from goodfit.core.predictions import from_outputs
from goodfit.core.settings import Setting
from goodfit.families.base import (
    COSTLY_FROM,
    Axis,
    Blocks,
    Family,
    Path,
    Predictor,
    Shape,
    is_count,
)
from goodfit.families.kinds import tree
from goodfit.families.round_numbers import round_counts
from goodfit.families.solvers.grown import Grown
from goodfit.stats.validation import LARGE_TABLE

FORESTS = (RandomForestRegressor, RandomForestClassifier, ExtraTreesRegressor, ExtraTreesClassifier)
MOST_LEAVES = 30_000_000  # of rows in trees, remembered from one depth to the next


class SizePath(Path):
    types = FORESTS
    varies: ClassVar[tuple[str, ...]] = ("n_estimators",)

    @classmethod
    def objection(cls, params: Setting, exact: bool) -> str | None:
        if params["oob_score"] and not params["bootstrap"]:
            return "the estimator refuses oob_score without bootstrap"
        return None if is_count(params["n_estimators"]) else "n_estimators is not a whole number"

    def fit(self, train: Rows) -> Predictor:
        sizes = self.values("n_estimators")
        largest: dict[str, Any] = {"n_estimators": int(sizes.max()), "oob_score": False}
        depths = np.full(len(sizes), np.inf)
        if "max_depth" in self.varies:
            depths = self.values("max_depth")
            largest["max_depth"] = tree.deepest(depths)
        forest = fit_fresh(self.model, train, largest)
        grown = Grown(forest.estimators_)

        def predict(rows: Rows) -> Blocks:
            X = check_array(rows.X, "csr", dtype=np.float32, ensure_all_finite="allow-nan")

            @lru_cache(MOST_LEAVES // len(rows))
            def leaves(member: int) -> Array:
                return forest.estimators_[member].apply(X, check_input=False) + grown.roots[member]

            values = grown.values.copy()
            for depth in np.unique(depths)[::-1]:
                if depth < depths.max():
                    _cut(grown, values, int(depth))
                positions = np.flatnonzero(depths == depth)
                total, taken = np.zeros((len(rows), values.shape[1])), 0
                for size in np.unique(sizes[positions]):
                    for member in range(taken, size):
                        total += values.take(leaves(member), axis=0)
                    taken, same = size, positions[sizes[positions] == size]
                    yield same, from_outputs((total / size)[None].repeat(len(same), axis=0), train)

        return predict


class SizeDepthPath(SizePath):
    varies = ("n_estimators", "max_depth")

    @classmethod
    def objection(cls, params: Setting, exact: bool) -> str | None:
        return super().objection(params, exact) or tree.depth_objection(params, exact)


def _cut(grown: Grown, values: Array, depth: int) -> None:
    """Give every node below `depth` the value of its ancestor there."""
    for nodes in grown.levels[depth:]:
        values[grown.left[nodes]] = values[grown.right[nodes]] = values[nodes]


def sizes(model: Any, rows: Rows) -> list[int]:
    """More trees only help a forest that has few."""
    return round_counts(1, max(model.n_estimators, 100 if model.n_estimators < 50 else 0))


def leaf_sizes(model: Any, rows: Rows) -> list[int]:
    sizes = (1, 5, 20) if len(rows.data) < LARGE_TABLE else (1, 20)  # the shapes lie between
    return [size for size in sizes if size <= len(rows) // 4]


def feature_shares(model: Any, rows: Rows) -> list[float]:
    uses_all = model.max_features in (1.0, None) and rows.X.shape[1] > 2
    return [0.33] if uses_all and len(rows.data) < LARGE_TABLE else []


def shapes(model: Any, rows: Rows) -> list[Shape]:
    """Fewer columns at each split suit smaller leaves."""
    full = {"max_depth": None, "min_samples_split": 2}
    return [
        [{"max_features": share, "min_samples_leaf": leaf, **full}]
        for share, leaf in ((0.33, 3), (0.6, 8))
        if rows.X.shape[1] > 2
    ]


FAMILY = Family(
    "forest",
    FORESTS,
    axes=(
        tree.DEPTH,
        Axis("min_samples_leaf", -1, leaf_sizes, limits=(1, np.inf)),
        Axis("max_features", 1, feature_shares, limits=(1, 1)),
        Axis("n_estimators", -1, sizes, role="ensemble", limits=(1, 1000)),
    ),
    paths=(SizePath, SizeDepthPath),
    shapes=shapes,
    size=tree.size,
    costly_from=COSTLY_FROM,
    has_solver=False,
)
