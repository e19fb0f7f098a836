"""Decide what each column holds, and convert its cells."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from goodfit.core.errors import InputError
from goodfit.core.numbers import parse_number
from goodfit.show.words import count, listing
from goodfit.tables.cells import Block, Source, column_of, excerpt, text_of
from goodfit.tables.conventions import Conventions, Readings
from goodfit.tables.dates import looks_like_dates, read_dates
from goodfit.tables.distinct import GAPS, QUANTITY_GAPS, Distinct
from goodfit.tables.options import ReadOptions

_CODE = r"^\s*(0\d+|\d{16,})\s*$"
_FEW_VALUES = 20


class Converter:
    """Turns a source's blocks into frames.

    A column's kind is "number", "boolean", "date", "text" or "verbatim" (text in which NA is a
    value). `wanted` maps names to their kinds, or to None where the cells are to decide.
    """

    def __init__(
        self, source: Source, options: ReadOptions, wanted: Mapping[str, str | None]
    ) -> None:
        self.source, self.wanted, self.missing = source, wanted, list(options.missing)
        self.conventions = Conventions(options, source.separator)
        self.doubts: list[str] = []
        self._units: dict[str, str] = {}
        self._twins: dict[str, str] = {}
        self._gaps = Counter[str]()
        self._gappy: dict[str, None] = {}
        self._quantity_gaps = pa.array(QUANTITY_GAPS + self.missing)

    def convert(self, block: Block) -> pd.DataFrame:
        cells = {
            name: column.combine_chunks()
            for name, column in zip(self.source.names, block.cells.columns, strict=True)
            if name in self.wanted
        }
        self.conventions.observe([each for each in cells.values() if each.type == pa.string()])
        columns = {name: self._column(name, each, block.rows) for name, each in cells.items()}
        return pd.DataFrame(columns, index=pd.RangeIndex(len(block)))

    def notes(self) -> list[str]:
        notes = self.conventions.notes()
        if self._gaps:
            notes.append(
                f"Took {listing(map(repr, self._gaps))} as missing: "
                f"{count(self._gaps.total(), 'cell')} in {listing(map(repr, self._gappy))}."
            )
        if self._units:
            units = (f"{name!r} without its {unit!r}" for name, unit in self._units.items())
            notes.append(f"Read {listing(units)}.")
        if self._twins:
            twins = (f"{pair} in {name!r}" for name, pair in self._twins.items())
            notes.append(
                f"Kept apart {listing(twins, 3)}. If they mean the same, spell them alike."
            )
        return notes + self.doubts

    def _column(self, name: str, cells: pa.Array, rows: NDArray[np.int64]) -> Any:
        kind = self.wanted[name]
        if pa.types.is_dictionary(cells.type) and not pa.types.is_integer(cells.type.value_type):
            kind = kind or "text"
        if cells.type != pa.string():
            if (typed := _typed(cells, kind)) is not None and not self.missing:
                return typed
            cells = _as_text(cells)
        if kind in (None, "number") and (plain := self._plain(name, cells, kind)) is not None:
            return plain
        if kind not in ("text", "verbatim"):
            column = Distinct(cells, rows, QUANTITY_GAPS + self.missing)
            for parse in (self._booleans, self._dates, self._numbers):
                if (parsed := parse(name, column, kind)) is not None:
                    self._count_gaps(name, column.gaps)
                    return parsed
        return self._text(name, cells, rows, kind)

    def _plain(self, name: str, cells: pa.Array, kind: str | None) -> NDArray[Any] | None:
        """Most columns hold bare numbers and gaps, and need no closer look."""
        mark = self.conventions.decimal
        gaps: list[str] = []
        numbers = None if self.missing else _cast_numbers(cells, mark)
        if numbers is None:
            gap = pc.is_in(cells, self._quantity_gaps)
            gaps = cells.filter(gap).to_pylist()
            cells = pc.if_else(gap, None, cells)
            if cells.null_count == len(cells) and not kind:
                return None
            if (numbers := _cast_numbers(pc.ascii_trim_whitespace(cells), mark)) is None:
                return None
        values = _narrowed(numbers.to_numpy(zero_copy_only=False))
        if not kind and _has_codes(cells, values):
            return None
        self._count_gaps(name, Counter(gaps))
        return values

    def _booleans(self, name: str, column: Distinct, kind: str | None) -> Any:
        if kind == "boolean":
            self._insist(name, column, column.matching(r"(?i)^(true|false|[01](\.0)?)$"), kind)
        elif kind or not 0 < len(column) < 10 or not column.matching("(?i)^(true|false)$").all():
            return None
        truth = column.spread(pd.array(column.matching("(?i)^(true|1)"), dtype="boolean"))
        return truth if truth.isna().any() else truth.to_numpy(bool)

    def _dates(self, name: str, column: Distinct, kind: str | None) -> Any:
        if kind != "date" and (kind or column.share(looks_like_dates(column.values)) < 0.5):
            return None
        readings = read_dates(column.values, self.conventions.orders)
        valid = max((~np.isnat(each) for each in readings.values()), key=column.share)
        if not self._accepts(name, column, valid, "date", kind):
            return None
        return column.spread(self.conventions.choose_dates(name, column, readings))

    def _numbers(self, name: str, column: Distinct, kind: str | None) -> Any:
        if not len(column) and (kind or column.gaps.keys() <= {*GAPS, *self.missing}):
            return column.spread(np.empty(0))
        if not kind and column.share(column.matching("^[^A-Za-z]{0,4}[0-9０-９]")) < 0.5:
            return None
        if not kind and column.matching(_CODE).any():
            return None
        by_mark, unit = _parse_numbers(column.values)
        readings = self.conventions.allowed(by_mark)
        valid = max((~np.isnan(each) for each in readings.values()), key=column.share)
        # A few values with a word, such as "36 months" or "1st", are labels, unlike "1.5 kg".
        worded = not kind and unit[:1].isalpha() and len(column) <= _FEW_VALUES
        if worded and not (valid.all() and column.matching(r"\d[.,]\d").any()):
            return None
        if not self._accepts(name, column, valid, "number", kind):
            return None
        if unit:
            self._units[name] = unit
        return _narrowed(column.spread(self.conventions.choose_numbers(name, column, readings)))

    def _text(self, name: str, cells: pa.Array, rows: NDArray[np.int64], kind: str | None) -> Any:
        column = Distinct(cells, rows, self.missing if kind == "verbatim" else GAPS + self.missing)
        # Among two-letter codes, NA is Namibia or North America.
        if not kind and "NA" in column.gaps and column.matching("^[A-Z]{2}$").mean() > 0.9:
            column = Distinct(cells, rows, [gap for gap in GAPS if gap != "NA"] + self.missing)
        self._count_gaps(name, column.gaps)
        if not kind and (twins := column.twins()):
            self._twins[name] = " and ".join(map(excerpt, twins))
        return column.spread(pd.array(column.values, dtype="str"))

    def _accepts(
        self, name: str, column: Distinct, valid: NDArray[np.bool_], what: str, kind: str | None
    ) -> bool:
        """Whether the column is of numbers (or dates). A few cells in the way are an error."""
        if kind:
            self._insist(name, column, valid, kind)
        if valid.all():
            return True
        share, strays = column.share(valid), column.counts[~valid].sum()
        if share < 0.5:
            return False
        cure = "Mend the cell or pass --missing with its text"
        if (share >= 0.9 and valid.sum() > _FEW_VALUES) or (strays <= 2 and share >= 0.75):
            raise InputError(
                f"Column {name!r} holds {what}s, but for {column.first(~valid)}"
                f"{f' and {strays - 1:,} more' if strays > 1 else ''}. "
                f"{cure}, or pass --text {name!r} to read the column as categories."
            )
        self.doubts.append(
            f"Read {name!r} as categories, though most of it is {what}s, because of "
            f"{column.first(~valid)}. {cure} to read {what}s."
        )
        return False

    def _insist(self, name: str, column: Distinct, valid: NDArray[np.bool_], kind: str) -> None:
        if not valid.all():
            raise InputError(
                f"Column {name!r} must hold {kind}s, as in training, but has "
                f"{column.first(~valid)}. Mend the cell or pass --missing with its text."
            )

    def _count_gaps(self, name: str, gaps: Counter[str]) -> None:
        if gaps:
            self._gaps += gaps
            self._gappy[name] = None


def _cast_numbers(texts: pa.Array, mark: str | None) -> pa.Array | None:
    """The quick way, for a column of bare numbers with this decimal mark or with none."""
    if mark != "." and pc.any(pc.match_substring(texts, ".")).as_py():
        return None
    if mark == ",":
        texts = pc.replace_substring(texts, ",", ".")
    try:
        # A cast goes on to the end after it fails, so a few cells are tried first.
        if len(texts) > 1000:
            texts[:100].cast(pa.float64())
        return texts.cast(pa.float64())
    except pa.ArrowInvalid:
        return None


def _parse_numbers(texts: pa.Array) -> tuple[Readings, str]:
    """The values under each mark, and the commonest unit. Only it counts: 5 kg is not 5 lb."""
    points, commas, units = zip(*map(parse_number, texts.to_pylist()), strict=True)
    counts = Counter(unit for unit in units if unit is not None)
    usual = max(counts, key=counts.__getitem__, default="")
    fits = [unit in ("", usual) for unit in units]
    return {".": np.where(fits, points, np.nan), ",": np.where(fits, commas, np.nan)}, usual


def _typed(cells: pa.Array, kind: str | None) -> Any:
    """A column that its file has typed already, or None if it must be read as text."""
    if pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
        moments = cells.cast(pa.timestamp("us"), safe=False)
        return moments.to_numpy(zero_copy_only=False) if kind in (None, "date") else None
    if kind not in (None, "number"):
        return None
    if pa.types.is_duration(cells.type):
        return cells.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s")
    if pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type):
        values = cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        too_long = pa.types.is_integer(cells.type) and (np.abs(values) >= 1e15).any()
        return None if too_long and not kind else _narrowed(values)
    return None


def _as_text(cells: pa.Array) -> pa.Array:
    if pa.types.is_floating(cells.type):
        return column_of([None if value != value else text_of(value) for value in cells.tolist()])
    return cells.cast(pa.string())


def _narrowed(values: NDArray[np.float64]) -> NDArray[Any]:
    """Whole numbers without gaps become integers, whether written 12 or 12.0."""
    whole = (values == np.trunc(values)).all() and (np.abs(values) < 2**53).all()
    return values.astype(np.int64) if whole else values


def _has_codes(cells: pa.Array, values: NDArray[Any]) -> bool:
    """Whether numbers would lose what was written: leading zeros, or the last of many digits."""
    if values.dtype.kind == "f" and (np.trunc(values) < values).any():
        return False
    short = values.dtype.kind == "i" and (values < 1e15).all()
    if short and pa.array(values).cast(pa.string()).equals(cells):
        return False
    return bool(pc.any(pc.match_substring_regex(cells, _CODE)).as_py())
