"""Operations on groups of rows, which are numbered from 0."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from goodfit.core.data import Array

SUBJECT_ROWS = 4  # Tuned: from this size a group is a subject, not a row with a copy or two.


def merge_groups(first: Array | None, second: Array) -> Array:
    """The finest groups that keep together whatever either keeps together."""
    if first is None:
        return second
    return components(first, second + first.max() + 1, first.max() + second.max() + 2)[first]


def components(first: Array, second: Array, nodes: int) -> Array:
    """The connected components of the graph with an edge from each `first` to its `second`."""
    graph = sparse.coo_array((np.ones(len(first), bool), (first, second)), (nodes, nodes))
    return np.asarray(connected_components(graph, directed=False)[1], dtype=np.intp)


def first_rows(groups: Array) -> Array:
    """The position of each group's first row, in the table's order."""
    return np.sort(np.unique(groups, return_index=True)[1])


def group_means(values: Array, by: Array) -> Array:
    """For each row, the mean of `values` over the rows that share its `by`."""
    codes = np.unique(by, return_inverse=True)[1]
    return np.asarray((np.bincount(codes, values) / np.bincount(codes))[codes])
