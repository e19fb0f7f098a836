"""Excel and OpenDocument workbooks."""

import zipfile
from contextlib import suppress
from typing import IO, Any

import numpy as np
from python_calamine import (
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from goodfit.core.errors import InputError
from goodfit.tables.cells import Source, block_of, column_of, text_of
from goodfit.tables.layout import HEAD_ROWS, find_layout
from goodfit.tables.limits import CELL_BYTES, check_size
from goodfit.tables.options import find_names
from goodfit.tables.totals import data_rows


def open_workbook(file: IO[bytes], name: str | None, has_header: bool) -> Source:
    """The table on the named sheet, or else on the largest visible one."""
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            check_size(sum(part.file_size for part in archive.infolist()))
    file.seek(0)
    with CalamineWorkbook.from_filelike(file) as book:
        names = find_names([name], book.sheet_names, "sheet") if name else _visible(book)
        sheets = (book.get_sheet_by_name(name) for name in names)
        sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width, default=None)
    if sheet is None or sheet.end is None:
        raise InputError("It is empty. Export the table again.")
    check_size(CELL_BYTES * (sheet.end[0] + 1) * (sheet.end[1] + 1))
    raw = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    rows = [[cell.value if isinstance(cell, CellError) else cell for cell in row] for row in raw]
    header, above, notes = find_layout(
        [[*map(text_of, row)] for row in rows[:HEAD_ROWS]], has_header
    )
    if len(names) > 1:
        notes.insert(0, f"Read {sheet.name!r}, the largest sheet. Pass --sheet for another.")
    with suppress(MergedCellsNotSupported):  # in OpenDocument
        _fill_merged(rows, above, sheet.merged_cell_ranges)
    columns = [column_of(values) for values in zip(*rows[above:], strict=True)]
    block = block_of(columns, np.arange(above, len(rows)) + 1)
    return Source(header, data_rows([block], notes), notes)


def _fill_merged(rows: list[list[Any]], above: int, ranges: list[Any]) -> None:
    """Repeat a merged cell's value, which only its first cell holds, among the rows of data."""
    for (top, left), (bottom, right) in ranges:
        if not above <= top < len(rows) or left >= len(rows[top]):
            continue
        is_banner = top == bottom and sum(cell is not None for cell in rows[top]) == 1
        for row in [] if is_banner else rows[top : bottom + 1]:
            row[left : right + 1] = [rows[top][left]] * len(row[left : right + 1])


def _visible(book: CalamineWorkbook) -> list[str]:
    return [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
