"""Find rows that lie in small, tight clusters, as near-copies and repeated subjects do.

Between independent rows, the number of pairs within a distance grows steadily with it. Clusters
leave a valley: a stretch of distances, past their own width, that holds almost no pairs.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.neighbors import NearestNeighbors

from goodfit.checks.table import Table
from goodfit.core.data import Array

MOST_DIMENSIONS = 48
MOST_COLUMNS = 500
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
        return bool(self.tightness > 4 and np.median(sizes[sizes > 1]) < 4)


def find_clusters(table: Table, rng: np.random.Generator) -> Clusters | None:
    measured = np.flatnonzero(_measurements(table))
    if len(measured) < 2 or len(table.cells) < 40:
        return None
    points = _points(table, rng.permutation(measured)[:MOST_COLUMNS], rng)
    distances, queries = _closest_pairs(points, rng)
    pairs = _pairs_before_valley(distances)
    if not pairs:
        return None
    radius = np.sqrt(distances[pairs - 1] * distances[int(pairs * 1.05)])
    links = int(np.clip(pairs / queries / 2, 2, 8))
    groups = _link(points, radius, links)
    sizes = np.bincount(groups)
    if sizes.max() > len(points) / 6 or np.count_nonzero(sizes > 1) < 8:
        return None
    return Clusters(groups, float(distances[int(pairs * 1.5)] / distances[pairs // 2]))


def joined(first: Array | None, second: Array) -> Array:
    """The finest groups that keep together whatever either keeps together."""
    if first is None:
        return second
    return _components(first, second + first.max() + 1, first.max() + second.max() + 2)[first]


def _measurements(table: Table) -> Array:
    """Columns with many values and no common one. Others form clusters by their nature."""
    sample = np.sort(table.sample)
    fifth = max(sample.shape[1] // 5, 1)
    lumpy = np.any(sample[:, fifth:] == sample[:, :-fifth], axis=1)
    varied = table.levels >= np.clip(sample.shape[1] / 10, 15, 100)
    return varied & ~lumpy & (table.kinds == "number") & (table.filled > 0.9 * sample.shape[1])


def _points(table: Table, columns: Array, rng: np.random.Generator) -> Array:
    """Quantiles, so that no unit or tail matters. Ties are spread out, or they would cluster."""
    rows = len(table.cells)
    points = np.empty((rows, len(columns)), np.float32, order="F")
    for place, column in enumerate(columns):
        values, counts = np.unique(table.sample[column], return_counts=True)
        middles = counts.cumsum() - counts / 2
        cells = table.cells[:, column]
        known = ~np.isnan(values)
        if rows > LARGE and known.all() and len(values) == len(table.rows):
            # No ties to spread, and a few knots are much quicker to search.
            ranks = np.interp(cells, values[::200], middles[::200])
        else:
            ties = np.interp(cells, values[known], counts[known] - 1)
            ranks = np.interp(cells, values[known], middles[known])
            ranks += ties * (rng.random(rows) - 0.5)
        points[:, place] = np.nan_to_num(ranks / len(table.rows) - 0.5)
    if len(columns) <= MOST_DIMENSIONS:
        return points
    return points @ rng.standard_normal((len(columns), MOST_DIMENSIONS), np.float32)


def _closest_pairs(points: Array, rng: np.random.Generator) -> tuple[Array, int]:
    """The smallest distances, in order, from some rows to all others, and how many rows."""
    rows = len(points)
    queries = rng.permutation(rows)[: max(MOST_DISTANCES // rows, FEWEST_QUERIES)]
    each = int(np.clip(rows / 6, 10, 400))
    norms = np.einsum("ij,ij->i", points, points)
    found = []
    for chunk in np.array_split(queries, -(-len(queries) * rows // MOST_DISTANCES)):
        squares = norms[chunk, None] + norms - 2 * points[chunk] @ points.T
        squares[np.arange(len(chunk)), chunk] = np.inf
        found.append(np.partition(squares, each, axis=1)[:, :each].ravel())
    floor = 1e-6 * norms.mean()  # below which rounding decides
    return np.sqrt(np.maximum(np.sort(np.concatenate(found)), floor)), len(queries)


def _pairs_before_valley(distances: Array) -> int:
    steps = np.arange(np.log(16), np.log(len(distances) / 2), np.log(STEP) / 4)
    counts = np.exp(steps).astype(int)
    growth = np.log(distances[(counts * STEP).astype(int)] / distances[counts - 1])
    usual = np.median(growth[growth > 0])
    depth = growth / (usual * (2.5 + 25 / np.sqrt(counts)))
    if depth.max() < 1 or growth[depth.argmax()] < 0.08:
        return 0
    start = counts[depth.argmax()]
    stretch = np.log(distances[start - 1 : int(start * STEP) + 1])
    return int(start + np.searchsorted(stretch, stretch[[0, -1]].mean()) - 1)


def _link(points: Array, radius: float, links: int) -> Array:
    """Join each row to its nearest few within `radius`. So few links seldom bridge clusters."""
    few = points[:, :8] if len(points) > LARGE else points
    nearest = NearestNeighbors(n_neighbors=links).fit(few).kneighbors(return_distance=False)
    close = np.column_stack(
        [np.linalg.norm(points - points[other], axis=1) <= radius for other in nearest.T]
    )
    return _components(np.nonzero(close)[0], nearest[close], len(points))


def _components(first: Array, second: Array, nodes: int) -> Array:
    graph = sparse.coo_array((np.ones(len(first), bool), (first, second)), (nodes, nodes))
    return np.asarray(connected_components(graph, directed=False)[1], dtype=np.intp)
