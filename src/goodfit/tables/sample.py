"""Collect a table's rows in one pass: all of them, or a random sample that fits."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from goodfit.core.errors import InputError
from goodfit.tables.cells import RowBlock
from goodfit.tables.limits import check_size, rows_that_fit

Keys = NDArray[np.uint64]
Held = list[tuple[RowBlock, Keys]]


def all_rows(blocks: Iterable[RowBlock]) -> RowBlock:
    held, size = [], 0
    for block in blocks:
        held.append(block)
        size += block.cells.get_total_buffer_size()
        check_size(size, "`goodfit check` draws a sample of such a file by itself.")
    return RowBlock.join(held)


def sample_rows(
    blocks: Iterator[RowBlock], most: int | None, group: int | None, seed: int
) -> tuple[RowBlock, int]:
    """At most `most` rows, in the file's order, and how many there were in all.

    Each row, or each group, has a random key, and those with the lowest keys stay. So the sample
    is uniform, its groups are whole, and it does not depend on how the file is cut into blocks.
    """
    first = next(blocks)
    most = most or rows_that_fit(first.cells.num_columns, first.cells.nbytes / len(first))
    held: Held = []
    total, cutoff = 0, np.uint64(2**64 - 1)
    for block in chain([first], blocks):
        keys = _keys(block, total, group, seed)
        total += len(block)
        held.append((block.where(keys < cutoff), keys[keys < cutoff]))
        if sum(len(keys) for _, keys in held) > 1.5 * most:
            held, cutoff = _lowest_keys(held, most)
    if sum(len(keys) for _, keys in held) > most:
        held, cutoff = _lowest_keys(held, most)
    sample = RowBlock.join([block for block, _ in held])
    if not len(sample):
        raise InputError(
            f"One group alone has more than the {most:,} rows that fit in memory. "
            "Group by a column with smaller groups."
        )
    return sample, total


def _lowest_keys(held: Held, most: int) -> tuple[Held, np.uint64]:
    keys = np.concatenate([keys for _, keys in held])
    cutoff = np.partition(keys, most)[most]
    block = RowBlock.join([block.where(keys < cutoff) for block, keys in held])
    return [(RowBlock(block.cells.combine_chunks(), block.rows), keys[keys < cutoff])], cutoff


def _keys(block: RowBlock, start: int, group: int | None, seed: int) -> Keys:
    identities = np.arange(start, start + len(block), dtype=np.uint64)
    if group is not None:
        labels = pc.utf8_trim_whitespace(block.cells[group].cast(pa.string()))
        codes, distinct = labels.to_pandas().factorize()
        named = codes >= 0
        identities[named] = pd.util.hash_array(distinct.to_numpy(), categorize=False)[codes[named]]
    salt = np.random.default_rng(seed).integers(2**64, dtype=np.uint64)
    return pd.util.hash_array(pd.util.hash_array(identities) ^ salt)
