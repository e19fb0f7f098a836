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

STORED_AS_NUMBER = "\x1f"
"""Ends a number in a column that also holds text, so that its point is never taken for a mark of
thousands. It counts as white space, so trimming a cell removes it."""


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
    texts = (text_of(value) + STORED_AS_NUMBER * (type(value) is float) for value in values)
    return pa.array([text or None for text in texts], pa.string())


def text_of(value: Any) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "" if value is None else str(value)


def excerpt(text: str) -> str:
    return repr(text if len(text) <= 40 else text[:37] + "...")


def typed_values(cells: pa.Array, kind: str | None) -> Any:
    """A column that its file has typed already, or None if it must be read as text."""
    if pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
        moments = cells.cast(pa.timestamp("us"), safe=False)
        return moments.to_numpy(zero_copy_only=False) if kind in (None, "date") else None
    if kind not in (None, "number"):
        return None
    if pa.types.is_duration(cells.type):
        return cells.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s")
    if pa.types.is_decimal(cells.type) and cells.type.scale > 0:
        return typed_values(cells.cast(pa.string()).cast(pa.float64()), kind)
    if pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type):
        values = cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        too_long = pa.types.is_integer(cells.type) and (np.abs(values) >= 1e15).any()
        return None if too_long and not kind else values
    return None


def as_text(cells: pa.Array) -> pa.Array:
    if pa.types.is_floating(cells.type):
        return column_of([None if value != value else text_of(value) for value in cells.tolist()])
    return cells.cast(pa.string())
