"""Find identical rows, and tell copies from the repeats that discrete columns give by chance."""

import numpy as np
import pandas as pd

from goodfit.checks.clusters import SUBJECT_ROWS
from goodfit.checks.likeness import likeness, neighbours
from goodfit.checks.table import NumericTable, target_of
from goodfit.core.data import Array, Data, Inputs

EDITED_BLOCKS = 8
CHUNK_CELLS = 200_000
FEWEST_COPIES = 3
SMALLEST_SHARE = 0.005


def row_hashes(table: NumericTable) -> Array:
    return _block_hashes(table, 1)[:, 0]


def are_many(copies: int, rows: int) -> bool:
    return copies >= max(FEWEST_COPIES, SMALLEST_SHARE * rows)


def target_hashes(data: Data) -> Array:
    targets = data.target.reshape(len(data), -1)
    return np.asarray(_hash(targets, -1 - np.arange(targets.shape[1])).sum(axis=1))


def copy_groups(table: NumericTable, data: Data, rng: np.random.Generator) -> Array | None:
    """A number for each row, which its copies share. None if chance explains the repeats."""
    inputs = pd.factorize(row_hashes(table))[0]
    distinct = inputs.max() + 1
    if not are_many(len(data) - distinct, len(data)):
        return None
    blocks = _block_hashes(table, int(np.clip(1_000_000 // len(data), 8, 64)))
    rows = pd.factorize(blocks.sum(axis=1) + target_hashes(data))[0]
    counts = np.bincount(rows)
    noisy = len(counts) > 1.05 * distinct  # the target differs where the inputs repeat
    # Like inputs with unlike targets are other cases, unless most rows are measured again.
    same = distinct < 0.7 * len(data) or _same_targets(data, inputs, rng)
    if blocks.shape[1] == 1:
        same = not noisy  # one column cannot be shuffled against another
    if same and _beyond_chance(blocks, inputs, rng) and not _one_scale(table, distinct):
        return np.asarray(inputs)
    blocks = np.column_stack([blocks, target_hashes(data)])
    # Chance does not repeat every row an even number of times. Stacking a table on itself does.
    stacked = len(counts) >= 10 and np.gcd.reduce(counts) > 1
    # A target that follows from the inputs repeats with them, and is no further evidence.
    return np.asarray(rows) if stacked or (noisy and _beyond_chance(blocks, rows, rng)) else None


def edited_groups(table: NumericTable, data: Data, rng: np.random.Generator) -> Array | None:
    """The same for rows that match in their target and in all but a few neighbouring columns."""
    if len(table.names) < EDITED_BLOCKS:
        return None
    blocks = np.column_stack([_block_hashes(table, EDITED_BLOCKS), target_hashes(data)])
    whole = blocks.sum(axis=1)
    distinct = len(pd.unique(whole))
    for edited in range(EDITED_BLOCKS):
        groups = pd.factorize(whole - blocks[:, edited])[0]
        if distinct - groups.max() - 1 < max(10, 0.02 * len(data)):
            continue
        inputs = pd.factorize(whole - blocks[:, edited] - blocks[:, -1])[0]
        firsts = ~pd.Series(whole).duplicated().to_numpy()
        rest = np.delete(blocks[firsts, :-1], edited, axis=1)
        few = np.median(np.bincount(groups)) < SUBJECT_ROWS
        if few and _same_targets(data, inputs, rng) and _beyond_chance(rest, inputs[firsts], rng):
            return np.asarray(groups)
    return None


def _same_targets(data: Data, groups: Array, rng: np.random.Generator) -> bool:
    first, second, tied = neighbours(groups, rng)
    return bool(likeness(target_of(data), first[tied], second[tied]) > 0.7)


def _beyond_chance(blocks: Array, groups: Array, rng: np.random.Generator) -> bool:
    """Whether far more rows repeat than do when some columns are shuffled against the rest."""
    _, first, counts = np.unique(groups, return_index=True, return_counts=True)
    repeated = np.count_nonzero(counts > 1)
    if repeated < FEWEST_COPIES or not are_many(len(groups) - len(first), len(groups)):
        return False
    blocks = blocks[first]
    whole = blocks.sum(axis=1)
    chance = max(
        len(whole) - len(pd.unique(whole - part + rng.permutation(part)))
        for part in (*blocks.T, *blocks.cumsum(axis=1).T[1:-2])
    )
    return bool(repeated > 4 * chance + 4 * np.sqrt(chance))


def _one_scale(table: NumericTable, distinct: int) -> bool:
    """Whether one coarse column settles the whole row, as an age does with its square."""
    if distinct > len(table.rows):
        return False
    for place in np.flatnonzero(table.levels >= 0.9 * distinct)[:20]:
        steps = np.diff(np.unique(table.sample[place]))
        coarse = len(steps) < 2 or np.nanmedian(steps) < 2.5 * np.nanmin(steps)
        if coarse and (table.kinds[place] != "text" or distinct < len(table.cells) / 4):
            return True
    return False


def _block_hashes(table: NumericTable, blocks: int) -> Array:
    """(rows, blocks): a hash of each run of columns. Their sum is the hash of the row."""
    matrix: Inputs = table.cells if table.whole is None else table.whole
    rows, width = matrix.shape
    starts = np.unique(np.linspace(0, width, blocks, endpoint=False).astype(int))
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


def _hash(values: Array, columns: Array) -> Array:
    # Adding zero turns -0.0 into 0.0, and all NaNs must have the same bits.
    bits = np.where(np.isnan(values), np.nan, values.astype(float) + 0.0).view(np.uint64)
    salted = bits ^ pd.util.hash_array(columns.astype(np.int64) + 2**40)
    return np.asarray(pd.util.hash_array(salted.ravel()).reshape(values.shape))
