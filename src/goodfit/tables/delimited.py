"""CSV, TSV, and columns with spaces between."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from goodfit.core.dialects import DECLARATION, csv_rows, rank_separators
from goodfit.core.errors import InputError
from goodfit.show.words import count
from goodfit.tables.cells import RowBlock, Source, block_of, column_of, excerpt
from goodfit.tables.layout import HEAD_ROWS, find_layout
from goodfit.tables.limits import MB, MOST_LINE_BYTES, check_columns
from goodfit.tables.totals import data_rows


def open_delimited(first: str, rest: Iterator[str], has_header: bool) -> Source:
    """The table in chunks of lines, of which `first` is the first."""
    lines = _head_lines(first)
    separator = rank_separators(lines)[0]
    reader = csv_rows(lines, separator)
    head: list[list[str]] = []
    ends = [0]
    try:
        for row in islice(reader, HEAD_ROWS):
            check_columns(len(row))
            head.append([] if not head and DECLARATION.match(first) else row)
            ends.append(reader.line_num)
    except csv.Error:
        raise _open_quote(len(head) + 1) from None
    header, above, notes = find_layout(head, has_header)
    body = [row for row in head[above:] if row]
    if len(header) > 1 and _has_row_names(header, body):
        header = ["", *header]
        notes.append("The header is one name short, so the first column was taken for row names.")
    elif body and all(len(row) == len(header) + 1 and not row[-1].strip() for row in body):
        header = [*header, ""]
    chunks = chain([first[sum(map(len, lines[: ends[above]])) :]], rest)
    blocks = _blocks(chunks, header, separator, above + 1)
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


def _has_row_names(header: list[str], body: list[list[str]]) -> bool:
    """R's write.table gives its column of row names no cell in the header."""
    longer = [row for row in body if len(row) == len(header) + 1]
    distinct = len({row[0] for row in longer})
    return 1 < distinct == len(body) and any(row[-1].strip() for row in longer)


def _blocks(
    chunks: Iterator[str], header: list[str], separator: str, start: int
) -> Iterator[RowBlock]:
    for chunk in chunks:
        while (block := _parse(chunk, header, separator, start)) is None:
            # The chunk ends inside a quoted cell, which should close in the next one.
            more = next(chunks, "")
            if not more or len(chunk) > 2 * MOST_LINE_BYTES:
                raise _open_quote(start + sum(1 for _ in _rows(chunk, separator, start)) - 1)
            chunk += more
        if '"' in chunk and len(block) < chunk.count("\n"):
            _refuse_stray_quotes(chunk, block, separator)
        start += len(block)
        yield block


def _parse(chunk: str, header: list[str], separator: str, start: int) -> RowBlock | None:
    """Every row of the chunk, blank ones too, or None if it ends inside quotes."""
    chunk += "\n"  # This makes one more blank row, unless a quote is open.
    columns = _read_with_arrow(chunk, len(header), separator)
    if columns is None:
        rows = list(_rows(chunk, separator, start))
        if rows[-1]:
            return None
        columns = _to_columns(rows, header, separator, start)
    elif any(column[-1].is_valid for column in columns):
        return None
    block = block_of(columns, start + np.arange(len(columns[0])))
    return RowBlock(block.cells[:-1], block.rows[:-1])


def _read_with_arrow(chunk: str, width: int, separator: str) -> list[pa.ChunkedArray] | None:
    """Arrow's reader is the fast one, but it needs equal rows and no space before a quote."""
    if '"' in chunk and f'{separator} "' in chunk:
        return None
    data, names = chunk.encode(), [str(place) for place in range(width)]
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


def _rows(chunk: str, separator: str, start: int) -> Iterator[list[str]]:
    try:
        for row in csv_rows(io.StringIO(chunk), separator):
            yield row
            start += 1
    except csv.Error:
        raise _open_quote(start) from None


def _to_columns(rows: list[list[str]], header: list[str], separator: str, start: int) -> list[Any]:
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


def _refuse_stray_quotes(chunk: str, block: RowBlock, separator: str) -> None:
    """Two stray quotes make one cell of the rows between them, and leave a table of full rows."""
    per_row = max(block.cells.num_columns - 1, 1)
    for column in block.cells.itercolumns():
        lines, marks = (
            pc.count_substring(column, text).fill_null(0).to_numpy() for text in ("\n", separator)
        )
        # Prose may hold as many commas as a row does, but hardly as many tabs.
        stray = (lines > 0) & (marks == per_row * lines) & (separator == "\t")
        if not stray.any() and (doubtful := (lines > 0) & (marks >= per_row)).any():
            try:
                deque(csv_rows(io.StringIO(chunk), separator, strict=True), 0)
            except csv.Error:
                stray = doubtful
        if stray.any():
            raise InputError(
                f"A quote in row {block.rows[stray.argmax()]:,} makes one cell of several rows. "
                "Remove it, or export the table with proper quoting or as Parquet."
            )


def _open_quote(row: int) -> InputError:
    return InputError(
        f"A quote opens in row {row:,} and does not close. "
        "If the file is cut off, export it again; otherwise close or remove the quote."
    )
