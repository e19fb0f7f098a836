"""Decision trees: grow one, then prune it to any cost or number of leaves."""

from abc import abstractmethod
from typing import Any

import numpy as np
from sklearn.tree import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ExtraTreeClassifier,
    ExtraTreeRegressor,
)

from goodfit.core.data import Array, Rows
from goodfit.core.pipelines import fit_fresh
from goodfit.core.predictions import from_outputs
from goodfit.core.settings import Setting
from goodfit.families.base import (
    Axis,
    Blocks,
    Family,
    Path,
    Predictor,
    Size,
    in_blocks,
    is_count,
    is_positive,
)
from goodfit.families.round_numbers import round_counts, round_decades
from goodfit.families.solvers.grown import Grown

TREES = (DecisionTreeRegressor, DecisionTreeClassifier, ExtraTreeRegressor, ExtraTreeClassifier)


def depth_objection(params: Setting, exact: bool) -> str | None:
    if params["max_depth"] is not None and not is_count(params["max_depth"]):
        return "max_depth is not None or a whole number from 1"
    if params["max_leaf_nodes"] is not None or params["ccp_alpha"] or _constrained(params):
        return "another limit on the tree acts together with its depth"
    if exact and params["random_state"] is not None:
        return "a cut tree breaks ties differently from a seeded refit; pass exact=False"
    return None


def deepest(depths: Array) -> int | None:
    return None if np.isinf(depths.max()) else int(depths.max())


class _TreePath(Path):
    """Subclasses say which tree to grow, and which of its nodes each setting makes leaves."""

    types = TREES

    @abstractmethod
    def largest(self) -> Setting: ...

    @abstractmethod
    def collapsed(self, grown: Grown, positions: Array) -> tuple[Array, Array]:
        """The positions that it can answer for, and for them a (nodes, positions) mask."""

    def fit(self, train: Rows) -> Predictor:
        tree = fit_fresh(self.model, train, self.largest())
        grown = Grown([tree])

        def predict(rows: Rows) -> Blocks:
            leaves = tree.apply(rows.X)
            each = max(len(rows) * grown.values.shape[1], len(grown.values))
            for wanted in in_blocks(np.arange(len(self.settings)), each):
                positions, collapsed = self.collapsed(grown, wanted)
                if len(positions):
                    nodes = grown.stand_ins(collapsed)[leaves].T
                    yield positions, from_outputs(grown.values[nodes], train)

        return predict


class DepthPath(_TreePath):
    varies = ("max_depth",)
    objection = staticmethod(depth_objection)

    def largest(self) -> Setting:
        return {"max_depth": deepest(self.values("max_depth"))}

    def collapsed(self, grown: Grown, positions: Array) -> tuple[Array, Array]:
        depth = grown.trees[0].compute_node_depths() - 1
        return positions, depth[:, None] >= self.values("max_depth")[positions]


class LeavesPath(_TreePath):
    """With a limit on its leaves a tree grows best first, so a smaller tree is a prefix."""

    varies = ("max_leaf_nodes",)

    @classmethod
    def objection(cls, params: Setting, exact: bool) -> str | None:
        if not is_count(params["max_leaf_nodes"], least=2):
            return "max_leaf_nodes is not a whole number from 2"
        if params["ccp_alpha"] or _constrained(params):
            return "another limit on the tree acts together with its leaves"
        return None

    def largest(self) -> Setting:
        return {"max_leaf_nodes": int(self.values("max_leaf_nodes").max())}

    def collapsed(self, grown: Grown, positions: Array) -> tuple[Array, Array]:
        return positions, grown.left[:, None] >= 2 * self.values("max_leaf_nodes")[positions] - 1


class PruningPath(_TreePath):
    varies = ("ccp_alpha",)

    @classmethod
    def objection(cls, params: Setting, exact: bool) -> str | None:
        if params["ccp_alpha"] == 0 or is_positive(params["ccp_alpha"]):
            return None
        return "ccp_alpha is not a number from 0"

    def largest(self) -> Setting:
        return {"ccp_alpha": 0.0}

    def collapsed(self, grown: Grown, positions: Array) -> tuple[Array, Array]:
        tree, alphas = grown.trees[0], self.values("ccp_alpha")[positions]
        mass = tree.weighted_n_node_samples
        cost = (tree.impurity * mass / mass[0])[:, None] + alphas
        collapsed, tied = np.zeros((2, *cost.shape), bool)
        for nodes in reversed(grown.levels):
            as_leaf, below = cost[nodes], cost[grown.left[nodes]] + cost[grown.right[nodes]]
            collapsed[nodes] = (as_leaf <= below) & (alphas > 0)
            tied[nodes] = np.abs(as_leaf - below) <= 1e-13 * below
            cost[nodes] = np.minimum(as_leaf, below)
        # At an exact tie, rounding inside the estimator decides.
        clear = ~(tied.any(axis=0) & (alphas > 0) & self.exact)
        return positions[clear], collapsed[:, clear]


def depths(model: Any, rows: Rows) -> list[int | None]:
    most = 2 * np.log2(len(rows))
    return [*(each for each in (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 30) if each < most), None]


def leaf_sizes(model: Any, rows: Rows) -> list[int]:
    sizes = (1, 5, 20) if len(rows) < 150 else (1, 5, 10, 20, 40)
    return [size for size in sizes if size <= len(rows) // 4]


def costs(model: Any, rows: Rows) -> list[float]:
    impurity = float(rows.target.var(axis=0).mean()) if rows.data.classes is None else 0.5
    return [0.0, *round_decades(0.2 * impurity / len(rows), 0.2 * impurity, 6)]


def leaf_counts(model: Any, rows: Rows) -> list[int]:
    limit = model.max_leaf_nodes
    return [] if limit is None else round_counts(2, min(len(rows), 8 * limit))


def size(model: Any, rows: Rows) -> Size:
    """A column and a threshold for each split, and the values of each leaf."""
    trees = [tree.tree_ for tree in getattr(model, "estimators_", [model])]
    leaves = [tree.n_leaves for tree in trees]
    return Size(int(sum(leaves) * (2 + trees[0].value[0].size) - 2 * len(trees)))


def _constrained(params: Setting) -> bool:
    return params["monotonic_cst"] is not None


DEPTH = Axis("max_depth", 1, depths, limits=(1, 1))
LEAF_SIZE = Axis("min_samples_leaf", -1, leaf_sizes, limits=(1, np.inf))
FAMILY = Family(
    "tree",
    TREES,
    axes=(DEPTH, Axis("ccp_alpha", -1, costs), LEAF_SIZE, Axis("max_leaf_nodes", 1, leaf_counts)),
    paths=(DepthPath, PruningPath, LeavesPath),
    size=size,
    unstable=True,
)
