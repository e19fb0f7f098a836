"""Drop a table's blank rows, and a row of totals at its end with any footer below that."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from goodfit.core.numbers import parse_number
from goodfit.tables.cells import RowBlock, text_of
from goodfit.tables.numbers import cast_numbers, parse_numbers

_LAST_ROWS = 8  # where totals are looked for
_MOST_ROWS, _MOST_COLUMNS = 5000, 30  # that are summed
_FEWEST_TERMS = 5  # Without a label, 1, 2, 3 is more likely data than a sum.
_LABEL = re.compile(r"(?i)\b(totals?|sum|summe|gesamt|totale|totaal|somme)\b")


def data_rows(blocks: Iterable[RowBlock], notes: list[str]) -> Iterator[RowBlock]:
    held: list[RowBlock] = []
    rows = 0
    for block in blocks:
        if len(filled := block.where(~_blank(block))):
            if len(filled) > 10 * _LAST_ROWS:
                yield from held
                held = []
            held.append(filled)
            rows += len(filled)
    if held:
        last = RowBlock.join(held)
        yield last.where(~np.isin(last.rows, _footer(last, rows, notes)))


def _blank(block: RowBlock) -> NDArray[np.bool_]:
    blank = np.ones(len(block), dtype=bool)
    for column in block.cells.itercolumns():
        spaces = pc.utf8_is_space(column) if column.type == pa.string() else column.is_null()
        blank &= spaces.fill_null(True).to_numpy()
        if not blank.any():
            break
    return blank


def _footer(block: RowBlock, rows: int, notes: list[str]) -> list[int]:
    """The numbers of the row of totals, and of the rows of remarks below it."""
    cells = block.cells.select(range(min(block.cells.num_columns, _MOST_COLUMNS)))[-_MOST_ROWS:]
    numbers = block.rows[-_MOST_ROWS:].tolist()
    ending = [
        [text_of(cell).strip() for cell in row.values()] for row in cells[-_LAST_ROWS:].to_pylist()
    ]
    columns = [
        _values(column.combine_chunks())
        for column, texts in zip(cells.columns, zip(*ending, strict=True), strict=True)
        if any(not np.isnan(parse_number(text)[:2]).all() for text in texts)
    ]
    remarks: list[int] = []
    whole = len(cells) == rows
    for place, texts in reversed(list(enumerate(ending, len(cells) - len(ending)))):
        labelled = bool(_LABEL.search(next(filter(None, texts), "")))
        is_last = place + len(remarks) + 1 == len(cells)
        if place and (labelled or is_last) and _is_totals(columns, place, labelled, whole):
            below = " and the remarks below it" if remarks else ""
            notes.append(f"Skipped the totals in row {numbers[place]:,}{below}.")
            return [numbers[place], *remarks]
        if all(np.isnan(values[:, place]).all() for values in columns):
            remarks.append(numbers[place])
        elif labelled and is_last:
            notes.append(f"Kept row {numbers[place]:,} as data, since it holds no column's sum.")
    return []


def _values(column: pa.Array) -> NDArray[np.float64]:
    """The column under each decimal mark, as (2, rows)."""
    if column.type != pa.string():
        return np.tile(column.to_numpy(zero_copy_only=False), (2, 1))
    grouped = pc.all(pc.match_substring_regex(column, r"^[^.]*(\.\d{3})?$")).as_py()
    if (values := cast_numbers(column, None if grouped else ".")) is not None:
        return np.tile(values, (2, 1))
    return np.array(list(parse_numbers(column)[0].values()))


def _is_totals(columns: list[NDArray[np.float64]], place: int, labelled: bool, whole: bool) -> bool:
    """Whether a row holds sums of those above: one sum if it is `labelled`, else mostly sums."""
    filled = sums = means = 0
    for values in columns:
        cell, above = values[:, place], np.nan_to_num(values[:, :place], posinf=0, neginf=0)
        if np.isnan(cell).all():
            continue
        total, largest = above.sum(axis=1), np.abs(above).max(axis=1)
        if whole:  # The cells may be rounded for display, and their total computed before that.
            equal = np.isclose(cell, total, rtol=0.002, atol=0)
            enough = (np.count_nonzero(above, axis=1) >= _FEWEST_TERMS) & (np.abs(cell) > largest)
            is_sum = equal & (cell != 0 if labelled else enough)
        else:  # Only the last rows are at hand, and no row of data outweighs all of them.
            least = 3 * largest if labelled else np.maximum(0.998 * np.abs(total), 10 * largest)
            is_sum = (np.abs(cell) >= least) & (largest > 0)
        filled, sums = filled + 1, sums + is_sum.any()
        means += not is_sum.any() and np.isclose(cell, total / place, rtol=0.002).any()
    return sums > 0 and (labelled or 2 * (sums + means) > filled)
