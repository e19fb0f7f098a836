"""Find the table on a sheet or in a CSV file, among titles, units, blank rows and totals."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, pairwise
from statistics import median_low

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from goodfit.core.errors import InputError
from goodfit.core.numbers import LOOKS_NUMERIC
from goodfit.show.words import count
from goodfit.tables.cells import Block, text_of

HEAD_ROWS = 100

_UNIT = re.compile(r"[(\[].*[)\]]|[$€£¥%]|°.?|[kcm]?[gmsl](/\w+|[²³23])?|USD|EUR|GBP|years|min|h")
_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt|totale?|totaal|somme):?", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    header: list[str]
    rows_above_data: int
    notes: list[str]


def find_layout(head: Sequence[Sequence[str]]) -> Layout:
    """Where the header and the data are, from a table's first rows."""
    rows = {
        number: cells
        for number, row in enumerate(head, 1)
        if any(cells := [cell.strip() for cell in row])
    }
    if not rows:
        raise InputError("It is empty. Export the table again.")
    top = _header_row(rows)
    notes = []
    if titles := [number for number in rows if number < top]:
        notes.append(f"Skipped {count(len(titles), 'title row')} above the header in row {top}.")
    header, below = rows[top], [number for number in rows if number > top]
    if below and _is_data(header, rows[below[0]]):
        raise InputError(f"Row {top} holds numbers, not column names. Add a header above it.")
    if len(below) > 1 and _is_units(rows[below[0]], rows[below[1]]):
        top = below[0]
        notes.append(f"Skipped the units in row {top}.")
    return Layout(header, top, notes)


def data_rows(blocks: Iterable[Block], notes: list[str]) -> Iterator[Block]:
    """The blocks without their blank rows, and without a last row of totals."""
    last = None
    for block in blocks:
        if len(filled := block.where(~_blank(block))):
            if last is not None:
                yield last
            last = filled
    if last is None:
        return
    if _ends_in_totals(last):
        notes.append(f"Skipped the totals in row {last.rows[-1]:,}.")
        last = Block(last.cells[:-1], last.rows[:-1])
    yield last


def _header_row(rows: dict[int, list[str]]) -> int:
    # The corner above a column of row names is often empty, so it counts as filled.
    filled = {number: 1 + sum(map(bool, cells[1:])) for number, cells in rows.items()}
    wide = max(filled.values()) / 2
    numeric = [number for number, cells in rows.items() if any(map(LOOKS_NUMERIC.fullmatch, cells))]
    if numeric and 2 * len(numeric) > len([number for number in rows if number > numeric[0]]):
        usual = median_low(filled[number] for number in numeric)
        data = next(number for number in numeric if filled[number] >= usual)
        above = [number for number in rows if number < data]

        def promise(number: int) -> tuple[int, bool, int]:
            # Details of an export can be as wide as a narrow table, but a blank row ends them.
            opens = number > 1 and number - 1 not in rows and number + 1 in rows
            return filled[number], opens, len(set(rows[number]))

        fullest = max(above, key=promise, default=None)
        if fullest and filled[fullest] > wide:
            return fullest
    return next(number for number in rows if filled[number] > wide)


def _is_data(header: list[str], below: list[str]) -> bool:
    """Whether numbers head all numeric columns, and not in order, as years or wavelengths do."""
    names = list(compress(header, map(LOOKS_NUMERIC.fullmatch, below)))
    if not names or not all(re.fullmatch(r"-?\d+(\.\d+)?([eE][-+]?\d+)?", name) for name in names):
        return False
    steps = {np.sign(float(b) - float(a)) for a, b in pairwise(names)}
    years_or_places = all(re.fullmatch(r"(19|20)\d\d", name) for name in names) or names == ["0"]
    if len(names) < 6:
        return not years_or_places and names != [str(place) for place in range(len(names))]
    return steps not in ({1}, {-1})


def _is_units(row: list[str], below: list[str]) -> bool:
    if any(map(LOOKS_NUMERIC.fullmatch, row)):
        return False
    if all(re.fullmatch("[-–]*", cell) for cell in row):
        return True
    pairs = zip(row, below, strict=False)
    return any(_UNIT.fullmatch(unit) and LOOKS_NUMERIC.fullmatch(cell) for unit, cell in pairs)


def _blank(block: Block) -> np.ndarray:
    blank = np.ones(len(block), dtype=bool)
    for column in block.cells.itercolumns():
        spaces = pc.utf8_is_space(column) if column.type == pa.string() else column.is_null()
        blank &= spaces.fill_null(True).to_numpy()
        if not blank.any():
            break
    return blank


def _ends_in_totals(block: Block) -> bool:
    texts = ((column, text_of(column[-1].as_py()).strip()) for column in block.cells.itercolumns())
    filled = ((column, text) for column, text in texts if text)
    column, label = next(filled)
    if not _TOTAL.fullmatch(label) or pc.sum(pc.equal(column, column[-1])).as_py() > 1:
        return False
    return all(LOOKS_NUMERIC.search(text) or text == "-" for _, text in filled)
