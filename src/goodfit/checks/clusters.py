"""Find rows that lie in small, tight clusters, as near-copies and repeated subjects do.

Between independent rows, the number of pairs within a distance grows steadily with it. Clusters
leave a valley: a stretch of distances, past their own width, that holds few pairs. Clusters that
touch leave only a dip, which counts if the targets of the pairs stop being alike there.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.neighbors import NearestNeighbors

from goodfit.checks.likeness import likeness
from goodfit.checks.table import NumericTable
from goodfit.core.data import Array

SUBJECT_ROWS = 4  # from which a cluster is a subject, not a row with a copy or two
MOST_DIMENSIONS = 48
MOST_COLUMNS = 300
MOST_CELLS = 2_000_000
MOST_KNOTS = 256
MOST_DISTANCES = 3_000_000
FEWEST_QUERIES = 60
LARGE = 20_000  # rows, from which neighbours are sought in a few dimensions only
STEP = 1.2


class Clusters(NamedTuple):
    groups: Array
    tightness: float  # the distance to a row outside the cluster over that to one inside

    @property
    def are_copies(self) -> bool:
        sizes = np.bincount(self.groups)
        return bool(self.tightness > 4 and np.median(sizes[sizes > 1]) < SUBJECT_ROWS)


class Pairs(NamedTuple):
    """The closest pairs that some rows make with any others, the closest first."""

    distances: Array
    alike: Array  # the likeness of each pair's targets
    rows: int


def find_clusters(table: NumericTable, target: Array, rng: np.random.Generator) -> Clusters | None:
    measured = np.flatnonzero(_measurements(table))
    if len(measured) < 2 or len(table.cells) < 40:
        return None
    most = np.clip(MOST_CELLS // len(table.cells), 16, MOST_COLUMNS)
    points = _points(table, rng.permutation(measured)[:most], rng)
    pairs = _closest_pairs(points, target, rng)
    distances = pairs.distances
    # In fewer dimensions, the turns of a spiral or a band leave such a dip too.
    cliff = _cliff(pairs) if len(measured) >= 4 else 0
    for inside, by in ((_valley(distances), None), (cliff, target)):
        if not inside:
            continue
        radius = np.sqrt(distances[inside - 1] * distances[int(inside * 1.05)])
        groups = _link(points, radius, int(np.clip(inside / pairs.rows / 2, 2, 8)), by)
        sizes = np.bincount(groups)
        if sizes.max() <= len(points) / 5 and np.count_nonzero(sizes > 1) >= 8:
            return Clusters(groups, float(distances[int(inside * 1.5)] / distances[inside // 2]))
    return None


def joined(first: Array | None, second: Array) -> Array:
    """The finest groups that keep together whatever either keeps together."""
    if first is None:
        return second
    return _components(first, second + first.max() + 1, first.max() + second.max() + 2)[first]


def _measurements(table: NumericTable) -> Array:
    """Columns with many values and no common one. Others form clusters by their nature."""
    sample = np.sort(table.sample)
    fifth = max(sample.shape[1] // 5, 1)
    lumpy = np.any(sample[:, fifth:] == sample[:, :-fifth], axis=1)
    varied = table.levels >= np.clip(sample.shape[1] / 10, 15, 100)
    return varied & ~lumpy & (table.kinds == "number") & (table.filled > 0.9 * sample.shape[1])


def _points(table: NumericTable, columns: Array, rng: np.random.Generator) -> Array:
    """Quantiles, so that no unit or tail matters. Ties are spread out, or they would cluster."""
    points = np.empty((len(table.cells), len(columns)), np.float32, order="F")
    for place, column in enumerate(columns):
        sample, cells = table.sample[column], np.ascontiguousarray(table.cells[:, column])
        values, counts = np.unique(sample[~np.isnan(sample)], return_counts=True)
        knots = np.linspace(0, len(values) - 1, min(len(values), MOST_KNOTS)).astype(int)
        ranks = np.interp(cells, values[knots], (counts.cumsum() - counts / 2)[knots])
        if counts.max() > 1:
            ranks += np.interp(cells, values[knots], counts[knots] - 1) * (
                rng.random(len(cells)) - 0.5
            )
        points[:, place] = np.nan_to_num(ranks / len(sample) - 0.5)
    if len(columns) <= MOST_DIMENSIONS:
        return points
    return points @ rng.standard_normal((len(columns), MOST_DIMENSIONS), np.float32)


def _closest_pairs(points: Array, target: Array, rng: np.random.Generator) -> Pairs:
    rows = len(points)
    queries = rng.permutation(rows)[: np.clip(MOST_DISTANCES // rows, FEWEST_QUERIES, 1_000)]
    each = int(np.clip(rows / 5, 10, 400))
    norms = np.einsum("ij,ij->i", points, points)
    others, squares = [], []
    for chunk in np.array_split(queries, -(-len(queries) * rows // MOST_DISTANCES)):
        to_all = norms[chunk, None] + norms - 2 * points[chunk] @ points.T
        to_all[np.arange(len(chunk)), chunk] = np.inf
        others.append(np.argpartition(to_all, each, axis=1)[:, :each].copy())
        squares.append(np.take_along_axis(to_all, others[-1], axis=1))
    floor = 1e-6 * norms.mean()  # below which rounding decides
    distances = np.sqrt(np.maximum(np.concatenate(squares).ravel(), floor))
    order = distances.argsort()
    first, second = queries[order // each], np.concatenate(others).ravel()[order]
    return Pairs(distances[order], likeness(target, first[:, None], second[:, None]), len(queries))


def _valley(distances: Array) -> int:
    """How many pairs come before the deepest valley, or 0 if chance could have left it."""
    counts = np.exp(np.arange(np.log(16), np.log(len(distances) / 2), np.log(STEP) / 4)).astype(int)
    growth = np.log(distances[(counts * STEP).astype(int)] / distances[counts - 1])
    depth = growth / (np.median(growth[growth > 0]) * (2.5 + 25 / np.sqrt(counts)))
    if not (depth.max() >= 1 and growth[depth.argmax()] >= 0.08):
        return 0
    start = counts[depth.argmax()]
    stretch = np.log(distances[start - 1 : int(start * STEP) + 1])
    return int(start + np.searchsorted(stretch, stretch[[0, -1]].mean()) - 1)


def _cliff(pairs: Pairs) -> int:
    """How many pairs come before their targets stop being alike, or 0 if there is no dip there."""
    closest = pairs.alike[: pairs.rows].mean()
    inside = int(np.argmax(np.cumsum(pairs.alike - closest / 2)))
    if closest < 0.6 or not 2 * pairs.rows < inside < len(pairs.alike) / 4:
        return 0
    start, middle, stop = np.log(pairs.distances[[inside // 2, int(1.4 * inside), 4 * inside]])
    dips = middle - start > 0.9 * (stop - middle)
    return inside if dips and pairs.alike[2 * inside : 4 * inside].mean() < 0.3 * closest else 0


def _link(points: Array, radius: float, links: int, target: Array | None) -> Array:
    """Join each row to its nearest few within `radius`. So few links seldom bridge clusters.

    Where clusters touch, a link must also hold both ways and join rows with a like `target`.
    """
    rows = np.arange(len(points))
    few = points[:, :8] if len(points) > LARGE else points
    nearest = NearestNeighbors(n_neighbors=links).fit(few).kneighbors(return_distance=False)
    close = np.column_stack(
        [np.linalg.norm(points - points[other], axis=1) <= radius for other in nearest.T]
    )
    if target is not None:
        close &= np.column_stack([(rows == nearest[other].T).any(axis=0) for other in nearest.T])
        close[:, 0] = True
        close &= likeness(target, rows[:, None, None], nearest[..., None]) > 0.8
    return _components(np.nonzero(close)[0], nearest[close], len(points))


def _components(first: Array, second: Array, nodes: int) -> Array:
    graph = sparse.coo_array((np.ones(len(first), bool), (first, second)), (nodes, nodes))
    return np.asarray(connected_components(graph, directed=False)[1], dtype=np.intp)
