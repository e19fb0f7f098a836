"""The unparsed cells that the reader of every format yields."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from goodfit.core.errors import InputError
from goodfit.tables.limits import check_columns
from goodfit.tables.options import tidy


@dataclass(frozen=True)
class RowBlock:
    """Some rows, with the number that each has in the file."""

    cells: pa.Table
    rows: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.rows)

    def where(self, keep: NDArray[np.bool_]) -> "RowBlock":
        return self if keep.all() else RowBlock(self.cells.filter(keep), self.rows[keep])

    @classmethod
    def join(cls, blocks: Sequence[Self]) -> Self:
        if len(blocks) == 1:
            return blocks[0]
        cells = pa.concat_tables(block.cells for block in blocks)
        return cls(cells, np.concatenate([block.rows for block in blocks]))


@dataclass
class Source:
    """An open table. Its notes grow as its blocks are read."""

    header: list[str]
    blocks: Iterator[RowBlock]
    notes: list[str] = field(default_factory=list)
    separator: str | None = None
    names: list[str] = field(init=False)

    def __post_init__(self) -> None:
        check_columns(len(self.header))
        self.header = [tidy(name) for name in self.header]
        self.names = [name or f"column {place}" for place, name in enumerate(self.header, 1)]
        for name, times in Counter(self.names).items():
            if times > 1:
                raise InputError(f"{times} columns are named {name!r}. Give each its own name.")


def block_of(columns: Sequence[Any], rows: Any) -> RowBlock:
    cells = pa.table(list(columns), names=[str(place) for place in range(len(columns))])
    return RowBlock(cells, np.asarray(rows, dtype=np.int64))


def column_of(values: Sequence[Any]) -> pa.Array:
    """Python values as a column: numbers if they all are, and otherwise text."""
    types = set(map(type, values)) - {type(None)}
    if float in types and types <= {int, float}:
        return pa.array([None if value is None else float(value) for value in values])
    return pa.array([text_of(value) or None for value in values], pa.string())


def text_of(value: Any) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "" if value is None else str(value)


def excerpt(text: str) -> str:
    return repr(text if len(text) <= 40 else text[:37] + "...")
