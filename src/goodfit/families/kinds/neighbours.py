"""k nearest neighbours: one query for every k and every split, then running sums."""

from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from sklearn.neighbors import KDTree, KNeighborsClassifier, KNeighborsRegressor, NearestNeighbors

from goodfit.core.data import Array, Data, Inputs, Rows
from goodfit.core.predictions import from_outputs
from goodfit.core.settings import Setting
from goodfit.families.base import (
    Axis,
    Blocks,
    Declined,
    Family,
    Path,
    Predictor,
    Size,
    in_blocks,
    is_count,
)
from goodfit.families.round_numbers import round_counts
from goodfit.families.solvers.ties import (
    WIDEST_TREE,
    TieBreaker,
    TiedVotes,
    contributions,
    exchangeable,
    ties_that_matter,
)

Found = tuple[Array, Array]  # distances and positions: (rows, neighbours), the nearest first
PLAIN_METRICS = ("minkowski", "euclidean", "manhattan", "chebyshev", "cosine", "l1", "l2")


class NeighboursPath(Path):
    types = (KNeighborsRegressor, KNeighborsClassifier)
    varies = ("n_neighbors",)
    shares_rows = True
    trial: ClassVar[Setting] = {"n_neighbors": 1}
    whole: Found | None = None  # every row's neighbours in the whole table

    @classmethod
    def objection(cls, params: Setting, exact: bool) -> str | None:
        if not is_count(params["n_neighbors"]):
            return "n_neighbors is not a whole number from 1"
        if params["weights"] not in ("uniform", "distance"):
            return "the neighbours are weighted by a function"
        if params["metric"] not in PLAIN_METRICS or params["metric_params"]:
            return "the metric is not a plain distance between rows"
        return None

    def prepare(self, data: Data, trains: Sequence[Array]) -> None:
        self._check_worth(data.matrix)
        share = min(map(len, trains)) / len(data)
        most = self.values("n_neighbors").max() + 1
        # Enough that nearly every row keeps `most` neighbours in each training set.
        reach = min(int((most + 3 * np.sqrt(most * (1 - share)) + 1) / share), len(data))
        if len(trains) > 2 and share >= 0.4 and reach * len(data) <= 20_000_000:
            self.whole = self._search(data.matrix, data.matrix, reach)

    def fit(self, train: Rows) -> Predictor:
        ks = self.values("n_neighbors")
        possible = np.flatnonzero(ks <= len(train))
        if not len(possible):
            raise Declined("there are fewer rows than neighbours")
        if train.transformed is not None:
            self._check_worth(train.matrix)
        reach = min(ks[possible].max() + 1, len(train))
        judge = TieBreaker(self.model, train)

        def predict(rows: Rows) -> Blocks:
            distances, nearest = self._neighbours(train, rows, reach)
            swaps = self._swaps(distances, nearest, train)
            votes = _Votes(train, distances, nearest, self.model.weights == "distance")
            order = possible[np.argsort(ks[possible], kind="stable")]
            for positions in in_blocks(order, len(rows) * votes.outputs):
                own_ks = ks[positions]
                means, unclear = votes.means(own_ks), swaps[own_ks - 1]
                settle = partial(judge.settle, rows, own_ks, means)
                if train.data.classes is not None and unclear.any():
                    yield positions, TiedVotes(means, train.seen, unclear / own_ks[:, None], settle)
                else:
                    settle(unclear > 0)
                    yield positions, from_outputs(means.transpose(0, 2, 1), train)

        return predict

    def _check_worth(self, X: Inputs) -> None:
        """Tied rows are searched for twice, which a few values of k cannot make up for."""
        ks, rows = self.values("n_neighbors"), X.shape[0]
        if not self.exact or len(ks) > 20 or rows < max(1000, ks.max() + 2):
            return
        distances = self._search(X, X[:: rows // 16], ks.max() + 2, by_force=True)[0]
        tied = np.isclose(distances[:, ks], distances[:, ks + 1], rtol=1e-9)
        share = np.mean(tied / np.sum(distances <= distances[:, :1], axis=1, keepdims=True))
        if share > 0.1 and len(ks) * (1 - share) < 3:
            raise Declined("most rows have tied neighbours")

    def _search(self, among: Inputs, queries: Inputs, reach: int, by_force: bool = False) -> Found:
        plain = sparse.issparse(among) or self.model.metric == "cosine"
        if not plain:  # the same distances, with fewer digits lost
            among, queries = among - among[0], queries - among[0]
        search = NearestNeighbors(
            n_neighbors=reach,
            algorithm="kd_tree"
            if not (plain or by_force) and _tree_pays(among, len(queries), reach)
            else "brute",
            metric=self.model.metric,
            p=self.model.p,
        )
        return search.fit(among).kneighbors(queries)

    def _neighbours(self, train: Rows, rows: Rows, reach: int) -> Found:
        if self.whole is None or np.bincount(train.index).max() > 1:
            return self._search(train.matrix, rows.matrix, reach)
        place = np.full(len(train.data), -1, np.int32)
        place[train.index] = np.arange(len(train))
        candidates = place[self.whole[1][rows.index]]
        usable = candidates >= 0
        rank = usable.cumsum(axis=1, dtype=np.int32)
        short = rank[:, -1] < reach
        usable &= rank <= reach
        usable[short] = np.arange(usable.shape[1]) < reach  # placeholders, queried again below
        distances = self.whole[0][rows.index][usable].reshape(-1, reach)
        nearest = candidates[usable].reshape(-1, reach)
        if short.any():
            again = self._search(train.matrix, rows.data.matrix[rows.index[short]], reach)
            distances[short], nearest[short] = again
        return distances, nearest

    def _swaps(self, distances: Array, nearest: Array, train: Rows) -> Array:
        """For each k and row, how many of its neighbours a tie or rounding could change."""
        X = train.matrix
        single = getattr(train.X, "dtype", None) == np.float32
        largest = 1 if self.model.metric == "cosine" else (X * X).sum(axis=1).max()
        squares = np.ascontiguousarray(distances.T) ** 2
        rounding = 1e-14 * largest + (1e-6 if single else 1e-13) * squares
        unclear = np.zeros((len(squares), len(distances)), bool)
        unclear[:-1] = np.diff(squares, axis=0) <= rounding[1:]
        if unclear.any():
            unclear = ties_that_matter(unclear, train.target[nearest.T])
        if self.model.weights == "distance":  # one neighbour may outweigh all the others
            unclear |= squares[0] <= 1e3 * rounding[0]
            return unclear * len(squares)
        return exchangeable(unclear) if unclear.any() else unclear


class _Votes:
    """Running sums over the neighbours, carried on from one k to the next."""

    def __init__(self, train: Rows, distances: Array, nearest: Array, by_distance: bool) -> None:
        self.values = contributions(train)
        self.outputs = len(self.values)
        self.nearest = np.ascontiguousarray(nearest.T)
        self.weights = None
        if by_distance:  # a row that has copies among its neighbours listens to them alone
            copies = distances.T == 0
            self.weights = np.where(copies[0], copies, 1 / np.where(copies, 1, distances.T))
        self.total = np.zeros((self.outputs, len(nearest)))
        self.mass: Any = 0
        self.taken = 0

    def means(self, ks: Array) -> Array:
        """(ks, outputs, rows), for ks in rising order."""
        means = np.empty((len(ks), *self.total.shape))
        for mean, k in zip(means, ks, strict=True):
            for neighbour in range(self.taken, k):
                weight = 1 if self.weights is None else self.weights[neighbour]
                self.total += weight * self.values.take(self.nearest[neighbour], axis=1)
                self.mass += weight
            self.taken = k
            np.divide(self.total, self.mass, out=mean)
        return means


def _tree_pays(X: Array, queries: int, reach: int) -> bool:
    """Matrix products win, unless a tree can skip most rows. A few queries show if it can."""
    if X.shape[1] <= 4 or X.shape[1] > WIDEST_TREE or len(X) * queries < 10**7:
        return bool(X.shape[1] <= 4)
    tree, few = KDTree(X, leaf_size=30), X[:: len(X) // 20 + 1]
    tree.query(few, reach)
    return bool(tree.get_n_calls() < len(few) * len(X) / 6)


def counts(model: Any, rows: Rows) -> list[int]:
    return round_counts(1, min(max(200, 2 * model.n_neighbors), len(rows) // 2))


def size(model: Any, rows: Rows) -> Size:
    freedom = len(rows) / (model.n_neighbors if model.weights == "uniform" else 1)
    return Size(None, freedom, np.inf)


FAMILY = Family(
    "nearest neighbours",
    (KNeighborsRegressor, KNeighborsClassifier),
    axes=(Axis("n_neighbors", -1, counts, limits=(1, 1000)),),
    paths=(NeighboursPath,),
    size=size,
    needs_scaling=True,
    quadratic=True,
)
