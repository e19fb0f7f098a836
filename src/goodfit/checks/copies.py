"""Find identical rows, and tell copies from the repeats that discrete columns give by chance."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from goodfit.checks.groups import SUBJECT_ROWS
from goodfit.checks.likeness import adjacent_pairs, likeness
from goodfit.checks.table import NumericTable, target_of
from goodfit.core.data import Array, Data, Inputs


@dataclass(frozen=True)
class CopyPolicy:
    # Tuned: how many copies matter, in rows and as a share, exact and edited.
    fewest: int = 3
    smallest_share: float = 0.005
    fewest_edited: int = 10
    smallest_edited_share: float = 0.02
    edited_blocks: int = 8  # an edit stays within one of this many runs of columns
    # Tuned: telling copies from chance.
    times_chance: float = 4  # and as many standard errors more
    same_targets: float = 0.7  # a likeness
    remeasured: float = 0.7  # the share of distinct inputs, below which targets may differ
    noisy: float = 1.05  # distinct rows over distinct inputs
    fewest_stacked: int = 10  # distinct rows
    # Tuned: a column settles the row if it has this share of the distinct rows as values, in
    # steps whose median is below this multiple of the smallest.
    settling_levels: float = 0.9
    even_steps: float = 2.5
    # Cost.
    blocks: tuple[int, int] = (8, 64)
    most_hashes: int = 1_000_000
    chunk_cells: int = 200_000
    most_settling: int = 20


POLICY = CopyPolicy()


def row_hashes(table: NumericTable) -> Array:
    return _block_hashes(table, 1)[:, 0]


def are_many(copies: int, rows: int) -> bool:
    return copies >= max(POLICY.fewest, POLICY.smallest_share * rows)


def target_hashes(data: Data) -> Array:
    targets = data.target.reshape(len(data), -1)
    return np.asarray(_hash(targets, -1 - np.arange(targets.shape[1])).sum(axis=1))


def copy_groups(table: NumericTable, data: Data, rng: np.random.Generator) -> Array | None:
    """A number for each row, which its copies share. None if chance explains the repeats."""
    inputs = pd.factorize(row_hashes(table))[0]
    distinct = inputs.max() + 1
    if not are_many(len(data) - distinct, len(data)):
        return None
    blocks = _block_hashes(table, int(np.clip(POLICY.most_hashes // len(data), *POLICY.blocks)))
    rows = pd.factorize(blocks.sum(axis=1) + target_hashes(data))[0]
    counts = np.bincount(rows)
    noisy = len(counts) > POLICY.noisy * distinct  # like inputs have unlike targets
    # Like inputs with unlike targets are other cases, unless most rows are measured again.
    same = distinct < POLICY.remeasured * len(data) or _same_targets(data, inputs, rng)
    if blocks.shape[1] == 1:
        same = not noisy  # one column cannot be shuffled against another
    if same and _beyond_chance(blocks, inputs, rng) and not _set_by_one_column(table, distinct):
        return np.asarray(inputs)
    blocks = np.column_stack([blocks, target_hashes(data)])
    # Chance does not repeat every row an even number of times. Stacking a table on itself does.
    stacked = len(counts) >= POLICY.fewest_stacked and np.gcd.reduce(counts) > 1
    # A target that follows from the inputs repeats with them, and is no further evidence.
    return np.asarray(rows) if stacked or (noisy and _beyond_chance(blocks, rows, rng)) else None


def edited_groups(table: NumericTable, data: Data, rng: np.random.Generator) -> Array | None:
    """The same for rows that match in their target and in all but a few neighbouring columns."""
    if len(table.names) < POLICY.edited_blocks:
        return None
    blocks = np.column_stack([_block_hashes(table, POLICY.edited_blocks), target_hashes(data)])
    whole = blocks.sum(axis=1)
    distinct = len(pd.unique(whole))
    fewest = max(POLICY.fewest_edited, POLICY.smallest_edited_share * len(data))
    for edited in range(POLICY.edited_blocks):
        groups = pd.factorize(whole - blocks[:, edited])[0]
        if distinct - groups.max() - 1 < fewest:
            continue
        inputs = pd.factorize(whole - blocks[:, edited] - blocks[:, -1])[0]
        firsts = ~pd.Series(whole).duplicated().to_numpy()
        rest = np.delete(blocks[firsts, :-1], edited, axis=1)
        few = np.median(np.bincount(groups)) < SUBJECT_ROWS
        if few and _same_targets(data, inputs, rng) and _beyond_chance(rest, inputs[firsts], rng):
            return np.asarray(groups)
    return None


def _same_targets(data: Data, groups: Array, rng: np.random.Generator) -> bool:
    first, second, tied = adjacent_pairs(groups, rng)
    return bool(likeness(target_of(data), first[tied], second[tied]) > POLICY.same_targets)


def _beyond_chance(blocks: Array, groups: Array, rng: np.random.Generator) -> bool:
    """Whether far more rows repeat than do when some columns are shuffled against the rest."""
    _, first, counts = np.unique(groups, return_index=True, return_counts=True)
    repeated = np.count_nonzero(counts > 1)
    if repeated < POLICY.fewest or not are_many(len(groups) - len(first), len(groups)):
        return False
    blocks = blocks[first]
    whole = blocks.sum(axis=1)
    chance = max(
        len(whole) - len(pd.unique(whole - part + rng.permutation(part)))
        for part in (*blocks.T, *blocks.cumsum(axis=1).T[1:-2])
    )
    return bool(repeated > POLICY.times_chance * (chance + np.sqrt(chance)))


def _set_by_one_column(table: NumericTable, distinct: int) -> bool:
    """Whether one coarse column settles the whole row, as an age does with its square."""
    if distinct > len(table.rows):
        return False
    places = np.flatnonzero(table.levels >= POLICY.settling_levels * distinct)
    for place in places[: POLICY.most_settling]:
        steps = np.diff(np.unique(table.sample[place]))
        coarse = len(steps) < 2 or np.nanmedian(steps) < POLICY.even_steps * np.nanmin(steps)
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
    step = POLICY.chunk_cells // width + 1
    for first in range(0, rows, step):
        each = _hash(matrix[first : first + step], np.arange(width))
        hashes[first : first + step] = np.add.reduceat(each, starts, axis=1)
    return hashes


def _hash(values: Array, columns: Array) -> Array:
    # Adding zero turns -0.0 into 0.0, and all NaNs must have the same bits.
    bits = np.where(np.isnan(values), np.nan, values.astype(float) + 0.0).view(np.uint64)
    salted = bits ^ pd.util.hash_array(columns.astype(np.int64) + 2**40)
    return np.asarray(pd.util.hash_array(salted.ravel()).reshape(values.shape))
