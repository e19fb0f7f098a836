"""Read a table as people save it."""

import warnings
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from goodfit.core.errors import InputError
from goodfit.show.words import count
from goodfit.tables.cells import RowBlock, Source, text_of
from goodfit.tables.columns import Converter
from goodfit.tables.formats import ColumnFormat, Matcher
from goodfit.tables.options import ReadOptions, find_names, listed_names, tidy
from goodfit.tables.sample import all_rows, sample_rows
from goodfit.tables.source import TablePath, open_source, read_errors

_MOST_LABELS = 1000


@dataclass(frozen=True)
class LoadedTable:
    """A table's frame, with notes on how it was read."""

    frame: pd.DataFrame
    rows: NDArray[np.int64]
    """The number of each row, as a spreadsheet shows the file."""
    total_rows: int
    """The rows in the file, which are more than the frame's if it is a sample."""
    notes: list[str]
    labels: dict[Any, str]
    """How the file spells each value of the target, where those are few and not text."""
    dropped: list[str]
    formats: dict[str, ColumnFormat]
    """The conventions by which each column was read."""

    def column(self, typed: str) -> str:
        """The name of the column that a user typed, whatever its case and padding."""
        return find_names([typed], self.frame.columns.tolist())[0]

    def describe(self) -> str:
        """Such as "2,930 rows, 83 columns (40 number, 43 text)"."""
        words = {"b": "boolean", "M": "date", "O": "text"}
        kinds = Counter(words.get(dtype.kind, "number") for dtype in self.frame.dtypes)
        rows, columns = self.frame.shape
        sampled = f"{rows:,} of " if rows < self.total_rows else ""
        types = ", ".join(f"{times:,} {kind}" for kind, times in kinds.most_common())
        return f"{sampled}{count(self.total_rows, 'row')}, {count(columns, 'column')} ({types})"


def read_table(
    path: TablePath,
    *,
    decimal: str | None = None,
    dates: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    missing: Sequence[str] = (),
    text: Sequence[str] = (),
    drop: Sequence[str] = (),
    header: bool = True,
) -> pd.DataFrame:
    r"""
    Read every row of a CSV, TSV, Excel, JSON, Parquet, Feather or Stata file.

    Numbers, dates and booleans get their types, however they are written. An ambiguous or damaged
    file raises InputError, and a column that is mostly numbers but stays text gives a warning.

    Parameters
    ----------
    path : str or path-like
        A file, which may be compressed; a folder of Parquet files; or "-" for standard input.
    decimal : {".", ","}, optional
        The decimal mark, where the file leaves 1.234 ambiguous.
    dates : {"dmy", "mdy", "ymd"}, optional
        The order in dates, where the file leaves 01/02/2024 ambiguous.
    encoding : str, optional
        The text's encoding, if it is not UTF-8, UTF-16 or Windows-1252.
    sheet : str, optional
        The name of a workbook's sheet. The default is the largest.
    missing : sequence of str, default=()
        More texts that mean a missing value.
    text : sequence of str, default=()
        Columns to keep as text.
    drop : sequence of str, default=()
        Columns to leave out.
    header : bool, default=True
        Whether the table names its columns. If not, they are "column 1", "column 2" and so on.

    Returns
    -------
    pandas.DataFrame
        The rows of data, without titles, blank rows or totals.

    See Also
    --------
    TableEncoder : Turn such a frame into numeric features.
    load_model : Open a saved model to predict from it.

    Examples
    --------
    >>> import goodfit, pathlib, tempfile
    >>> path = pathlib.Path(tempfile.mkdtemp(), "sales.csv")
    >>> _ = path.write_text("zip;price\n01067;1.234,50\n80331;n/a\n")
    >>> goodfit.read_table(path)
         zip   price
    0  01067  1234.5
    1  80331     NaN
    """
    options = ReadOptions(decimal, dates, encoding, sheet, missing, text, drop, header)
    try:
        with open_source(path, options) as source, read_errors(path):
            converter = Converter(source, options, columns_to_read(source, options))
            frame = _without_blanks(converter.convert(all_rows(filled_blocks(source))), source)
    except InputError as error:
        if " --" in str(error):
            error.add_note(
                "In Python, the option --name is read_table's keyword name=, "
                "and --no-header is header=False."
            )
        raise
    for message in converter.warnings:
        warnings.warn(message, stacklevel=2)
    return frame


def load_table(
    path: TablePath,
    options: ReadOptions | None = None,
    *,
    target: str | None = None,
    group: str | None = None,
    needed: Sequence[str | None] = (),
    kinds: Mapping[str, str | None] | None = None,
    optional: Mapping[str, str] = {},
    formats: Mapping[str, ColumnFormat] = {},
    most_rows: int | None = None,
    seed: int = 0,
) -> LoadedTable:
    """Read a table for a command: a random sample of it, if it would not fit in memory.

    Args:
        target: The column whose spellings to keep in `labels`.
        group: The column whose groups a sample keeps whole.
        needed: Other columns that options name, and that must not be dropped.
        kinds: Read just these columns, under these names and as these kinds (see `kinds_of`),
            as a test table must be read to match its training table.
        optional: More columns and their kinds, to read if the table has them.
        formats: How the training table wrote those columns (see `formats_of`).
        most_rows: The size of a sample. The default follows the memory.
    """
    options = options or ReadOptions()
    with open_source(path, options) as source:
        target, group = (name and find_names([name], source.names)[0] for name in (target, group))
        dropped = listed_names(options.drop, source.names)
        for name in listed_names([*filter(None, (target, group, *needed))], source.names):
            if name in dropped:
                raise InputError(
                    f"--drop names {name!r}, which another option needs. Keep one of them."
                )
        kinds = dict(kinds or {})
        for name, kind in optional.items():
            with suppress(InputError):
                find_names([name], source.names)
                kinds.setdefault(name, kind)
        found = dict(zip(find_names(kinds, source.names), kinds, strict=True))
        wanted = {name: kinds[found[name]] for name in found} or columns_to_read(source, options)
        saved = {name: formats[known] for name, known in found.items() if known in formats}
        with read_errors(path):
            place = source.names.index(group) if group else None
            block, total = sample_rows(filled_blocks(source), most_rows, place, seed)
            converter = Converter(source, options, wanted, saved)
            matcher = Matcher(saved)
            frame = matcher.match(converter.convert(block))
    notes = source.notes + converter.notes() + matcher.notes() + _serial_dates(frame)
    if len(block) < total:
        whole = f", in whole groups of {group!r}" if group else ""
        notes.append(f"Drew {len(block):,} of the {total:,} rows at random{whole} (seed {seed}).")
    labels = {}
    if target and target in frame:
        labels = _spellings(frame[target], block.cells[source.names.index(target)])
    frame = frame[list(found)].rename(columns=found) if kinds else _without_blanks(frame, source)
    return LoadedTable(frame, block.rows, total, notes, labels, dropped, converter.formats)


def filled_blocks(source: Source) -> Iterator[RowBlock]:
    """The source's blocks, of which there is at least one."""
    blocks = filter(len, source.blocks)
    if (first := next(blocks, None)) is None:
        raise InputError("It has no rows of data. Export the table again.")
    return chain([first], blocks)


def columns_to_read(source: Source, options: ReadOptions) -> dict[str, str | None]:
    dropped, text = (
        set(listed_names(names, source.names)) for names in (options.drop, options.text)
    )
    return {name: "text" if name in text else None for name in source.names if name not in dropped}


def _without_blanks(frame: pd.DataFrame, source: Source) -> pd.DataFrame:
    """Without the columns that have neither a name nor a value, as trailing separators leave."""
    unnamed = (name for name, given in zip(source.names, source.header, strict=True) if not given)
    empty = [name for name in unnamed if name in frame and frame[name].isna().all()]
    return frame.drop(columns=empty) if empty else frame


def _serial_dates(frame: pd.DataFrame) -> list[str]:
    """A spreadsheet that loses a column's format leaves its dates as days since 1900."""
    named = frame.filter(regex=r"(?i)date|day|time").select_dtypes("number")
    return [
        f"Read {name!r} as numbers. If they are a spreadsheet's serial numbers for dates, "
        "format them as dates and save it again."
        for name, values in named.items()
        if values.min() > 30_000 and values.max() < 55_000
    ]


def _spellings(values: pd.Series, cells: pa.ChunkedArray) -> dict[Any, str]:
    firsts = values.dropna().drop_duplicates()
    if values.dtype.kind == "O" or len(firsts) > _MOST_LABELS:
        return {}
    spelt = cells.take(firsts.index.to_numpy()).to_pylist()
    return {value: tidy(text_of(cell)) for value, cell in zip(firsts.tolist(), spelt, strict=True)}
