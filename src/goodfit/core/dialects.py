"""Find what separates the cells of a table or a log, and split lines by it."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from goodfit.core.numbers import LOOKS_NUMERIC

DECLARATION = re.compile(r'"?sep=(.)"?(\s|$)')
"""The first line by which a file can tell Excel its separator."""


def csv_rows(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def rank_separators(lines: Sequence[str]) -> list[str]:
    """The possible separators. The first splits the most rows into the same number of cells."""
    text = "".join(line.rstrip("\n") + "\n" for line in lines)
    if declared := DECLARATION.match(text):
        return [declared[1]]
    if re.fullmatch(r"[^,\t|\n]*\n(-?\d*(,\d+)?\n)*", text):
        return [";"]  # One column, in which any comma is a decimal mark.
    scores = {mark: _agreement(lines, mark) for mark in ",\t;|" if mark == "," or mark in text}
    ranked = sorted(scores, key=scores.__getitem__, reverse=True)
    return [" ", *ranked] if not scores[ranked[0]][0] and _is_spaced_table(lines) else ranked


def _agreement(lines: Sequence[str], separator: str) -> tuple[int, int]:
    """How many rows have the commonest width above one, and that width."""
    widths: Counter[int] = Counter()
    with suppress(csv.Error):
        widths.update(len(row) for row in csv_rows(lines, separator) if row)
    unsplit = widths.pop(1, 0)
    if 3 * widths.total() < unsplit:  # It is only part of some cells.
        return 0, 0
    return max(((rows, width) for width, rows in widths.items()), default=(0, 0))


def _is_spaced_table(lines: Sequence[str]) -> bool:
    """Whether a file without other separators is a table, and not one column of phrases."""
    try:
        header, *body = (row for row in csv_rows(map(str.strip, lines), " ") if row)
    except (csv.Error, ValueError):
        return False

    def is_data(row: list[str]) -> bool:
        numbers = sum(map(bool, map(LOOKS_NUMERIC.fullmatch, row)))
        fits = len(row) - len(header) in (0, 1)  # R gives its row labels no name
        return numbers >= (3 if not fits else 1 if len(header) > 2 or '"' in lines[0] else 2)

    return len(header) > 1 and 2 * sum(map(is_data, body)) > len(body)
