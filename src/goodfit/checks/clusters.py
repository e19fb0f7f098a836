"""Find rows that lie in small, tight clusters, as near-copies and repeated subjects do.

Between independent rows, the number of pairs within a distance grows steadily with it. Clusters
leave a valley: a stretch of distances, past their own width, that holds few pairs. Clusters that
touch leave only a dip, which counts if the targets of the pairs stop being alike there.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from sklearn.neighbors import NearestNeighbors

from goodfit.checks.groups import SUBJECT_ROWS, components
from goodfit.checks.likeness import likeness
from goodfit.checks.table import NumericTable
from goodfit.core.data import Array


@dataclass(frozen=True)
class ClusterPolicy:
    # Tuned: the tables and columns in which clusters mean something.
    fewest_rows: int = 40
    levels: tuple[int, int] = (15, 100)  # bounds on a tenth of the rows
    commonest_value: float = 0.2
    filled: float = 0.9
    # Tuned: over a valley the distance grows `depth` times faster than usual, more so on few
    # pairs, while the number of pairs grows by `step`.
    step: float = 1.2
    depth: float = 2.5
    depth_noise: float = 25
    least_growth: float = 0.08
    # Tuned: a dip, and the likeness of pairs before and, as a share of that, after it.
    dip_columns: int = 4  # in fewer, the turns of a spiral or a band leave such a dip too
    dip: float = 0.9
    alike_inside: float = 0.6
    alike_outside: float = 0.3
    alike_link: float = 0.8
    # Tuned: the clusters themselves.
    links: tuple[int, int] = (2, 8)
    largest: float = 0.2  # of the rows
    fewest_clusters: int = 8
    copy_tightness: float = 4
    # Cost.
    columns: tuple[int, int] = (16, 300)
    most_cells: int = 2_000_000
    most_dimensions: int = 48
    most_knots: int = 256
    most_distances: int = 3_000_000
    queries: tuple[int, int] = (60, 1_000)
    pairs_per_query: tuple[int, int] = (10, 400)
    large: int = 20_000  # rows, from which neighbours are sought in fewer dimensions
    large_dimensions: int = 8


POLICY = ClusterPolicy()


class Clusters(NamedTuple):
    groups: Array
    tightness: float  # the distance to a row outside the cluster over that to one inside

    @property
    def are_copies(self) -> bool:
        sizes = np.bincount(self.groups)
        small = np.median(sizes[sizes > 1]) < SUBJECT_ROWS
        return bool(self.tightness > POLICY.copy_tightness and small)


class RowPairs(NamedTuple):
    """The closest pairs that some rows make with any others, the closest first."""

    distances: Array
    alike: Array  # the likeness of each pair's targets
    rows: int


def lazy_clusters(table: NumericTable, target: Array, seed: int) -> Callable[[], Clusters | None]:
    return cache(lambda: _find_clusters(table, target, np.random.default_rng(seed)))


def _find_clusters(table: NumericTable, target: Array, rng: np.random.Generator) -> Clusters | None:
    measured = np.flatnonzero(_measurements(table))
    if len(measured) < 2 or len(table.cells) < POLICY.fewest_rows:
        return None
    most = np.clip(POLICY.most_cells // len(table.cells), *POLICY.columns)
    points = _points(table, rng.permutation(measured)[:most], rng)
    pairs = _closest_pairs(points, target, rng)
    distances = pairs.distances
    dip = _dip(pairs) if len(measured) >= POLICY.dip_columns else 0
    for inside, by in ((_valley(distances), None), (dip, target)):
        if not inside:
            continue
        radius = np.sqrt(distances[inside - 1] * distances[int(inside * 1.05)])
        groups = _link(points, radius, int(np.clip(inside / pairs.rows / 2, *POLICY.links)), by)
        sizes = np.bincount(groups)
        many = np.count_nonzero(sizes > 1) >= POLICY.fewest_clusters
        if many and sizes.max() <= POLICY.largest * len(points):
            return Clusters(groups, float(distances[int(inside * 1.5)] / distances[inside // 2]))
    return None


def _measurements(table: NumericTable) -> Array:
    """Columns with many values and no common one. Others form clusters by their nature."""
    sample = np.sort(table.sample)
    run = max(int(POLICY.commonest_value * sample.shape[1]), 1)
    has_common_value = np.any(sample[:, run:] == sample[:, :-run], axis=1)
    varied = table.levels >= np.clip(sample.shape[1] / 10, *POLICY.levels)
    filled = table.filled > POLICY.filled * sample.shape[1]
    return varied & filled & ~has_common_value & (table.kinds == "number")


def _points(table: NumericTable, columns: Array, rng: np.random.Generator) -> Array:
    """Quantiles, so that no unit or tail matters. Ties are spread out, or they would cluster."""
    points = np.empty((len(table.cells), len(columns)), np.float32, order="F")
    for place, column in enumerate(columns):
        sample, cells = table.sample[column], np.ascontiguousarray(table.cells[:, column])
        values, counts = np.unique(sample[~np.isnan(sample)], return_counts=True)
        knots = np.linspace(0, len(values) - 1, min(len(values), POLICY.most_knots)).astype(int)
        ranks = np.interp(cells, values[knots], (counts.cumsum() - counts / 2)[knots])
        if counts.max() > 1:
            ties = np.interp(cells, values[knots], counts[knots] - 1)
            ranks += ties * (rng.random(len(cells)) - 0.5)
        points[:, place] = np.nan_to_num(ranks / len(sample) - 0.5)
    if len(columns) <= POLICY.most_dimensions:
        return points
    return points @ rng.standard_normal((len(columns), POLICY.most_dimensions), np.float32)


def _closest_pairs(points: Array, target: Array, rng: np.random.Generator) -> RowPairs:
    rows = len(points)
    queries = rng.permutation(rows)[: np.clip(POLICY.most_distances // rows, *POLICY.queries)]
    each = int(np.clip(rows / 5, *POLICY.pairs_per_query))
    norms = np.einsum("ij,ij->i", points, points)
    others, squares = [], []
    for chunk in np.array_split(queries, -(-len(queries) * rows // POLICY.most_distances)):
        to_all = norms[chunk, None] + norms - 2 * points[chunk] @ points.T
        to_all[np.arange(len(chunk)), chunk] = np.inf
        others.append(np.argpartition(to_all, each, axis=1)[:, :each].copy())
        squares.append(np.take_along_axis(to_all, others[-1], axis=1))
    floor = 1e-6 * norms.mean()  # below which rounding decides
    distances = np.sqrt(np.maximum(np.concatenate(squares).ravel(), floor))
    order = distances.argsort()
    first, second = queries[order // each], np.concatenate(others).ravel()[order]
    return RowPairs(
        distances[order], likeness(target, first[:, None], second[:, None]), len(queries)
    )


def _valley(distances: Array) -> int:
    """How many pairs come before the deepest valley, or 0 if chance could have left it."""
    logs = np.arange(np.log(16), np.log(len(distances) / 2), np.log(POLICY.step) / 4)
    counts = np.exp(logs).astype(int)
    growth = np.log(distances[(counts * POLICY.step).astype(int)] / distances[counts - 1])
    needed = POLICY.depth + POLICY.depth_noise / np.sqrt(counts)
    depth = growth / (np.median(growth[growth > 0]) * needed)
    if not (depth.max() >= 1 and growth[depth.argmax()] >= POLICY.least_growth):
        return 0
    start = counts[depth.argmax()]
    stretch = np.log(distances[start - 1 : int(start * POLICY.step) + 1])
    return int(start + np.searchsorted(stretch, stretch[[0, -1]].mean()) - 1)


def _dip(pairs: RowPairs) -> int:
    """How many pairs come before their targets stop being alike, or 0 if there is no dip there."""
    closest = pairs.alike[: pairs.rows].mean()
    inside = int(np.argmax(np.cumsum(pairs.alike - closest / 2)))
    if closest < POLICY.alike_inside or not 2 * pairs.rows < inside < len(pairs.alike) / 4:
        return 0
    start, middle, stop = np.log(pairs.distances[[inside // 2, int(1.4 * inside), 4 * inside]])
    dips = middle - start > POLICY.dip * (stop - middle)
    outside = pairs.alike[2 * inside : 4 * inside].mean()
    return inside if dips and outside < POLICY.alike_outside * closest else 0


def _link(points: Array, radius: float, links: int, target: Array | None) -> Array:
    """Join each row to its nearest few within `radius`. So few links seldom bridge clusters.

    Where clusters touch, a link must also hold both ways and join rows with a like `target`.
    """
    rows = np.arange(len(points))
    few = points[:, : POLICY.large_dimensions] if len(points) > POLICY.large else points
    nearest = NearestNeighbors(n_neighbors=links).fit(few).kneighbors(return_distance=False)
    close = np.column_stack(
        [np.linalg.norm(points - points[other], axis=1) <= radius for other in nearest.T]
    )
    if target is not None:
        close &= np.column_stack([(rows == nearest[other].T).any(axis=0) for other in nearest.T])
        close[:, 0] = True
        close &= likeness(target, rows[:, None, None], nearest[..., None]) > POLICY.alike_link
    return components(np.nonzero(close)[0], nearest[close], len(points))
