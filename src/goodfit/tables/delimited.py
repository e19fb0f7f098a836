"""CSV, TSV, and columns with spaces between."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv

from goodfit.core.errors import InputError
from goodfit.show.words import count
from goodfit.tables.cells import Block, Source, block_of, column_of, excerpt
from goodfit.tables.layout import HEAD_ROWS, NUMBER, data_rows, find_layout
from goodfit.tables.limits import MB, MOST_LINE_BYTES, check_columns


def open_delimited(first: str, rest: Iterator[str]) -> Source:
    """The table in runs of lines, of which `first` is the first."""
    lines = _head_lines(first)
    declared = re.match(r'"?sep=(.)"?\s', first)
    separator = declared[1] if declared else _separator(lines)
    reader = _reader(lines, separator)
    head: list[list[str]] = []
    ends = []
    try:
        for row in islice(reader, HEAD_ROWS):
            check_columns(len(row))
            head.append([] if declared and not head else row)
            ends.append(reader.line_num)
    except csv.Error:
        raise _open_quote(len(head) + 1) from None
    layout = find_layout(head)
    above, header, notes = layout.rows_above_data, layout.header, layout.notes
    body = [row for row in head[above:] if row]
    if len(header) > 1 and _has_row_names(header, body):
        header = ["", *header]
        notes.append("The header is one name short, so the first column was taken for row names.")
    elif body and all(len(row) == len(header) + 1 and not row[-1].strip() for row in body):
        header = [*header, ""]
    runs = chain([first[sum(map(len, lines[: ends[above - 1]])) :]], rest)
    blocks = _blocks(runs, header, separator, above + 1)
    return Source(header, data_rows(blocks, notes), notes, separator)


def _head_lines(text: str) -> list[str]:
    """Enough lines to find the header in: fewer when they are very long."""
    lines: list[str] = []
    size = 0
    for line in re.finditer(r".*\n", text):
        lines.append(line[0])
        size += len(line[0])
        if len(lines) >= 2 * HEAD_ROWS or (size > MB // 4 and len(lines) >= 12):
            break
    return lines


def _reader(lines: Iterable[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _separator(lines: list[str]) -> str:
    """The one that cuts the most rows into the same number of cells."""
    text = "".join(lines)
    if re.fullmatch(r"[^,\t|\n]*\n(-?\d*(,\d+)?\n)*", text):
        return ";"  # One column, in which any comma is a decimal mark.

    def agreement(separator: str) -> tuple[int, int]:
        widths: Counter[int] = Counter()
        with suppress(csv.Error):
            widths.update(len(row) for row in _reader(lines, separator) if row)
        uncut = widths.pop(1, 0)
        if 3 * widths.total() < uncut:  # It is only part of some cells.
            return 0, 0
        return max(((rows, width) for width, rows in widths.items()), default=(0, 0))

    agreed = {mark: agreement(mark) for mark in ",\t;|" if mark == "," or mark in text}
    best = max(agreed, key=agreed.__getitem__)
    return " " if not agreed[best][0] and _spaces_part_numbers(lines) else best


def _spaces_part_numbers(lines: list[str]) -> bool:
    """Whether a file without other separators is a table, and not one column of phrases."""
    try:
        header, *body = (row for row in _reader(map(str.strip, lines), " ") if row)
    except (csv.Error, ValueError):
        return False

    def is_data(row: list[str]) -> bool:
        numbers = sum(map(bool, map(NUMBER.fullmatch, row)))
        fits = len(row) - len(header) in (0, 1)  # R gives its row labels no name
        return numbers >= (3 if not fits else 1 if len(header) > 2 or '"' in lines[0] else 2)

    return len(header) > 1 and 2 * sum(map(is_data, body)) > len(body)


def _has_row_names(header: list[str], body: list[list[str]]) -> bool:
    """R's write.table gives its column of row names no cell in the header."""
    longer = [row for row in body if len(row) == len(header) + 1]
    distinct = len({row[0] for row in longer})
    return 1 < distinct == len(body) and any(row[-1].strip() for row in longer)


def _blocks(runs: Iterator[str], header: list[str], separator: str, start: int) -> Iterator[Block]:
    for run in runs:
        while (block := _parse(run, header, separator, start)) is None:
            # The run ends inside a quoted cell, which should close in the next one.
            more = next(runs, "")
            if not more or len(run) > 2 * MOST_LINE_BYTES:
                raise _open_quote(start + sum(1 for _ in _rows(run, separator, start)) - 1)
            run += more
        start += len(block)
        yield block


def _parse(run: str, header: list[str], separator: str, start: int) -> Block | None:
    """Every row of the run, blank ones too, or None if it ends inside quotes."""
    run += "\n"  # This makes one more blank row, unless a quote is open.
    columns = _regular(run, len(header), separator)
    if columns is None:
        rows = list(_rows(run, separator, start))
        if rows[-1]:
            return None
        columns = _squared(rows, header, separator, start)
    elif any(column[-1].is_valid for column in columns):
        return None
    block = block_of(columns, start + np.arange(len(columns[0])))
    return Block(block.cells[:-1], block.rows[:-1])


def _regular(run: str, width: int, separator: str) -> list[pa.ChunkedArray] | None:
    """Arrow's reader is the fast one, but it needs equal rows and no space before a quote."""
    if '"' in run and f'{separator} "' in run:
        return None
    data, names = run.encode(), [str(place) for place in range(width)]
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(data),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
            arrow_csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, ignore_empty_lines=False
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    return table.columns


def _rows(run: str, separator: str, start: int) -> Iterator[list[str]]:
    try:
        for row in _reader(io.StringIO(run), separator):
            yield row
            start += 1
    except csv.Error:
        raise _open_quote(start) from None


def _squared(rows: list[list[str]], header: list[str], separator: str, start: int) -> list[Any]:
    """The rows as columns. They may differ in blank cells past the last name, and no more."""
    width = len(header)
    named = max(place for place, name in enumerate(header, 1) if name)
    for number, row in enumerate(rows, start):
        if len(row) == width:
            continue
        if "".join(row if len(row) < named else row[width:]).strip():
            cure = (
                "If the file is cut off, export it again; otherwise mend or remove that row."
                if len(row) < named
                else f"Put quotes around any cell that holds {separator!r}."
            )
            raise InputError(
                f"Row {number:,} ({excerpt(separator.join(row))}) has "
                f"{count(len(row), 'cell')}, but the header has {named:,}. {cure}"
            )
        row[:] = (row + [""] * width)[:width]
    return [column_of(values) for values in zip(*rows, strict=True)]


def _open_quote(row: int) -> InputError:
    return InputError(
        f"A quote opens in row {row:,} and does not close. "
        "If the file is cut off, export it again; otherwise close or remove the quote."
    )
