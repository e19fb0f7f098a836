"""Find identical rows, and tell copies from the repeats that discrete columns give by chance."""

import numpy as np
import pandas as pd

from goodfit.checks.table import Table
from goodfit.core.data import Array, Data

BLOCKS = 8
CHUNK_CELLS = 200_000


def block_hashes(table: Table) -> Array:
    """(rows, blocks): a hash of each run of columns. Their sum is a hash of the row."""
    matrix = table.cells if table.whole is None else table.whole
    rows, width = matrix.shape
    starts = np.unique(np.linspace(0, width, BLOCKS, endpoint=False).astype(int))
    hashes = np.zeros((rows, len(starts)), np.uint64)
    if table.whole is not None:
        row, column = matrix.tocoo().coords
        block = np.searchsorted(starts, column, side="right") - 1
        np.add.at(hashes, (row, block), _hash(matrix.data, column))
        return hashes
    step = CHUNK_CELLS // width + 1
    for first in range(0, rows, step):
        each = _hash(matrix[first : first + step], np.arange(width))
        hashes[first : first + step] = np.add.reduceat(each, starts, axis=1)
    return hashes


def target_hashes(data: Data) -> Array:
    targets = data.target.reshape(len(data), -1)
    return np.asarray(_hash(targets, -1 - np.arange(targets.shape[1])).sum(axis=1))


def copy_groups(table: Table, data: Data, rng: np.random.Generator) -> Array | None:
    """A number for each row, which its copies share. None if chance explains the repeats."""
    blocks = block_hashes(table)
    inputs = pd.factorize(blocks.sum(axis=1))[0]
    distinct = inputs.max() + 1
    if len(data) - distinct < max(3, 0.005 * len(data)):
        return None
    if _beyond_chance(blocks, inputs, rng) and not _one_scale(table, distinct):
        return np.asarray(inputs)
    blocks = np.column_stack([blocks, target_hashes(data)])
    rows = pd.factorize(blocks.sum(axis=1))[0]
    counts = np.bincount(rows)
    # Chance does not repeat every row an even number of times. Stacking a table on itself does.
    stacked = len(counts) >= 10 and np.gcd.reduce(counts) > 1
    # A target that follows from the inputs repeats with them, and is no further evidence.
    noisy = len(counts) > 1.05 * distinct
    return np.asarray(rows) if stacked or (noisy and _beyond_chance(blocks, rows, rng)) else None


def _beyond_chance(blocks: Array, groups: Array, rng: np.random.Generator) -> bool:
    """Whether far more rows repeat than do when some columns are shuffled against the rest."""
    _, first, counts = np.unique(groups, return_index=True, return_counts=True)
    repeated = np.count_nonzero(counts > 1)
    if repeated < 3 or len(groups) - len(first) < 0.005 * len(groups):
        return False
    blocks = blocks[first]
    whole = blocks.sum(axis=1)
    chance = max(
        len(whole) - len(pd.unique(whole - part + rng.permutation(part)))
        for part in (*blocks.T, *blocks.cumsum(axis=1).T[1:-2])
    )
    return bool(repeated > 4 * chance + 4 * np.sqrt(chance))


def _one_scale(table: Table, distinct: int) -> bool:
    """Whether one coarse column settles the whole row, as an age does with its square."""
    if distinct > len(table.rows):
        return False
    for place in np.flatnonzero(table.levels >= 0.9 * distinct)[:20]:
        steps = np.diff(np.unique(table.sample[place]))
        coarse = len(steps) < 2 or np.nanmedian(steps) < 2.5 * np.nanmin(steps)
        if coarse and (table.kinds[place] != "text" or distinct < len(table.cells) / 4):
            return True
    return False


def _hash(values: Array, columns: Array) -> Array:
    # Adding zero turns -0.0 into 0.0, and all NaNs must have the same bits.
    bits = np.where(np.isnan(values), np.nan, values.astype(float) + 0.0).view(np.uint64)
    salted = bits ^ pd.util.hash_array(columns.astype(np.int64) + 2**40)
    return np.asarray(pd.util.hash_array(salted.ravel()).reshape(values.shape))
