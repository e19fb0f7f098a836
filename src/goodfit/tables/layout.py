"""Find the header and the data on a sheet or in a CSV file, below any titles and units."""

import re
from collections.abc import Sequence
from itertools import compress, pairwise
from statistics import median_low
from typing import NamedTuple

import numpy as np

from goodfit.core.errors import InputError
from goodfit.core.numbers import LOOKS_NUMERIC
from goodfit.show.words import count

HEAD_ROWS = 100

_UNIT = re.compile(r"[(\[].*[)\]]|[$€£¥%]|°.?|[kcm]?[gmsl](/\w+|[²³23])?|USD|EUR|GBP|years|min|h")


class Layout(NamedTuple):
    header: list[str]
    rows_above_data: int
    notes: list[str]


def find_layout(head: Sequence[Sequence[str]], has_header: bool) -> Layout:
    """Where the header and the data are, from a table's first rows."""
    rows = {
        number: cells
        for number, row in enumerate(head, 1)
        if any(cells := [cell.strip() for cell in row])
    }
    if not rows:
        raise InputError("It is empty. Export the table again.")
    if not has_header:
        width = len(rows[min(rows)])
        return Layout([f"column {place + 1}" for place in range(width)], min(rows) - 1, [])
    top = _header_row(rows)
    notes = []
    if titles := [number for number in rows if number < top]:
        notes.append(f"Skipped {count(len(titles), 'title row')} above the header in row {top}.")
    header, below = rows[top], [number for number in rows if number > top]
    if below and _is_data(header, rows[below[0]]):
        raise InputError(
            f"Row {top} holds numbers, not column names. Add a header above it, "
            "or pass --no-header."
        )
    if len(below) > 1 and _is_units(rows[below[0]], rows[below[1]]):
        top = below[0]
        notes.append(f"Skipped the units in row {top}.")
    return Layout(header, top, notes)


def _header_row(rows: dict[int, list[str]]) -> int:
    # The corner above a column of row names is often empty, so it counts as filled.
    filled = {number: 1 + sum(map(bool, cells[1:])) for number, cells in rows.items()}
    wide = max(filled.values()) / 2
    numeric = [number for number, cells in rows.items() if any(map(LOOKS_NUMERIC.fullmatch, cells))]
    if numeric and 2 * len(numeric) > len([number for number in rows if number > numeric[0]]):
        usual = median_low(filled[number] for number in numeric)
        data = next(number for number in numeric if filled[number] >= usual)
        above = [number for number in rows if number < data]

        def score(number: int) -> tuple[int, bool, int]:
            # Metadata above a narrow table can be as wide as it is, but ends in a blank row.
            follows_blank = number > 1 and number - 1 not in rows and number + 1 in rows
            return filled[number], follows_blank, len(set(rows[number]))

        fullest = max(above, key=score, default=None)
        if fullest and filled[fullest] > wide:
            return fullest
    return next(number for number in rows if filled[number] > wide)


def _is_data(header: list[str], below: list[str]) -> bool:
    """Whether the first row is data: numbers above numbers, unless in sequence like years."""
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
