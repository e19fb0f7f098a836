"""Decide what each column holds, and convert its cells."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from goodfit.core.errors import InputError
from goodfit.show.words import count, listing
from goodfit.tables.cells import RowBlock, Source, as_text, excerpt, text_of, typed_values
from goodfit.tables.conventions import Conventions
from goodfit.tables.dates import looks_like_dates
from goodfit.tables.distinct import GAPS, QUANTITY_GAPS, TextColumn
from goodfit.tables.formats import ColumnFormat
from goodfit.tables.mixed import FEW_VALUES, explain_mixed, require
from goodfit.tables.numbers import (
    CODE,
    cast_numbers,
    commonest_unit,
    fits_unit,
    has_codes,
    ints_if_whole,
    is_sentinel,
    parse_numbers,
    same_scale,
)
from goodfit.tables.options import ReadOptions

_REGIONS = "^(EMEA|APAC|APJ|LATAM|AMER|ANZ|MEA|MENA|OCE|EU|EUW|EUROPE|ASIA|ROW)$"


class Converter:
    """Turns a source's blocks into frames.

    A column's kind is "number", "boolean", "date", "text" or "verbatim" (text in which NA is a
    value). `wanted` maps names to their kinds, or to None where the cells are to decide.
    `formats` start as those of training, if any, and gain the conventions that the cells show.
    """

    def __init__(
        self,
        source: Source,
        options: ReadOptions,
        wanted: Mapping[str, str | None],
        formats: Mapping[str, ColumnFormat] = {},
    ) -> None:
        self.source, self.wanted = source, wanted
        saved = {name: formats.get(name, ColumnFormat()) for name in wanted}
        self._saved = {
            name: replace(each, missing=[*each.missing, *options.missing])
            for name, each in saved.items()
        }
        self.formats = dict(self._saved)
        self.conventions = Conventions(options, source.separator)
        self.warnings: list[str] = []
        self._variants: dict[str, str] = {}
        self._gaps = Counter[str]()
        self._gap_columns: dict[str, None] = {}

    def convert(self, block: RowBlock) -> pd.DataFrame:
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
                f"{count(self._gaps.total(), 'cell')} in {listing(map(repr, self._gap_columns))}."
            )
        units = {name: each.unit for name, each in self.formats.items() if each.unit}
        if units:
            notes.append(f"Read {listing(f'{n!r} without its {u!r}' for n, u in units.items())}.")
        if self._variants:
            variants = (f"{pair} in {name!r}" for name, pair in self._variants.items())
            notes.append(
                f"Kept apart {listing(variants, 3)}. If they mean the same, spell them alike."
            )
        return notes + self.warnings

    def _column(self, name: str, cells: pa.Array, rows: NDArray[np.int64]) -> Any:
        kind, missing = self.wanted[name], self._saved[name].missing
        if pa.types.is_dictionary(cells.type) and not pa.types.is_integer(cells.type.value_type):
            kind = kind or "text"
        if cells.type != pa.string():
            typed = typed_values(cells, kind)
            if typed is not None and typed.dtype.kind == "f":
                return self._finish_numbers(name, typed)
            if typed is not None and not missing:
                return typed
            cells = as_text(cells)
        if kind in (None, "number") and (plain := self._plain(name, cells, kind)) is not None:
            return plain
        if kind not in ("text", "verbatim"):
            column = TextColumn(cells, rows, [*QUANTITY_GAPS, *missing])
            for parse in (self._booleans, self._dates, self._numbers):
                if (parsed := parse(name, column, kind)) is not None:
                    self._count_gaps(name, column.gaps)
                    return parsed
        return self._text(name, cells, rows, kind)

    def _plain(self, name: str, cells: pa.Array, kind: str | None) -> NDArray[Any] | None:
        """The fast path, for a column of bare numbers and gaps."""
        saved = self._saved[name]
        mark = self.conventions.decimal(saved)
        mark = mark if saved.decimal in (None, mark) else None
        gaps: list[str] = []
        if saved.missing or (values := cast_numbers(cells, mark)) is None:
            gap = pc.is_in(cells, pa.array([*QUANTITY_GAPS, *saved.missing]))
            gaps = cells.filter(gap).to_pylist()
            cells = pc.ascii_trim_whitespace(pc.if_else(gap, None, cells))
            if cells.null_count == len(cells) and not kind:
                return None
            if (values := cast_numbers(cells, mark)) is None:
                return None
        if not kind and has_codes(cells, values):
            return None
        self._count_gaps(name, Counter(gaps))
        return self._finish_numbers(
            name, values, decimal=mark if (np.floor(values) < values).any() else None
        )

    def _booleans(self, name: str, column: TextColumn, kind: str | None) -> Any:
        if kind == "boolean":
            require(name, column, column.matching(r"(?i)^(true|false|[01](\.0)?)$"), kind)
        elif kind or not 0 < len(column) < 10 or not column.matching("(?i)^(true|false)$").all():
            return None
        truth = column.expand(pd.array(column.matching("(?i)^(true|1)"), dtype="boolean"))
        return truth if truth.isna().any() else truth.to_numpy(bool)

    def _dates(self, name: str, column: TextColumn, kind: str | None) -> Any:
        if kind != "date" and (kind or column.share(looks_like_dates(column.values)) < 0.5):
            return None
        parses = self.conventions.dates(column, self._saved[name])
        valid = max((~np.isnat(each) for each in parses.values()), key=column.share)
        if not self._accepts(name, column, valid, "date"):
            return None
        order, matters = self.conventions.choose_order(name, column, parses)
        if matters:
            self.formats[name] = replace(self.formats[name], dates=order)
        return column.expand(parses[order])

    def _numbers(self, name: str, column: TextColumn, kind: str | None) -> Any:
        saved = self._saved[name]
        if not len(column) and (kind or column.gaps.keys() <= {*GAPS, *saved.missing}):
            return column.expand(np.empty(0))
        if not kind and column.share(column.matching("^[^A-Za-z]{0,4}[0-9０-９]")) < 0.5:
            return None
        if not kind and column.matching(CODE).any():
            return None
        parses, units = parse_numbers(column.values)
        parses[","] = np.where(column.stored_as_numbers, parses["."], parses[","])
        # Zero is zero in any unit, and a sentinel is written without one.
        unitless = (parses["."] == 0) | is_sentinel(parses["."], saved.missing)
        unit = commonest_unit(units[~unitless])
        fits = fits_unit(units, unit) | unitless
        parses = {k: np.where(fits, v, np.nan) for k, v in self.conventions.allowed(parses).items()}
        valid = max((~np.isnan(each) for each in parses.values()), key=column.share)
        # A few values with a word, such as "36 months" or "1st", are labels, unlike "1.5 kg".
        worded = not kind and unit[:1].isalpha() and len(column) <= FEW_VALUES
        if worded and not (valid.all() and column.matching(r"\d[.,]\d").any()):
            return None
        if not self._accepts(name, column, valid, "number"):
            return None
        mark = self.conventions.choose_mark(name, column, parses, saved)
        written = {m for m in ".," if (column.matching(f"[{m}]") & ~column.stored_as_numbers).any()}
        thousands = min(written - {mark}, default=None)
        values = column.expand(parses[mark])
        return self._finish_numbers(name, values, unit, mark if written else None, thousands)

    def _finish_numbers(
        self,
        name: str,
        values: NDArray[np.float64],
        unit: str = "",
        decimal: str | None = None,
        thousands: str | None = None,
    ) -> NDArray[Any]:
        """Blank the sentinels, hold the unit to that of training, and record the conventions."""
        saved = self._saved[name]
        if saved.missing and (gaps := is_sentinel(values, saved.missing, decimal or ".")).any():
            self._count_gaps(name, Counter(map(text_of, values[gaps].tolist())))
            values = np.where(gaps, np.nan, values)
        if (
            saved.unit is not None
            and not same_scale(unit, saved.unit)
            and np.nan_to_num(values).any()
        ):
            now, before = (repr(each) if each else "no unit" for each in (unit, saved.unit))
            raise InputError(
                f"Column {name!r} has {now}, but had {before} in training. Write its values as "
                "they were then; from a spreadsheet, saving as CSV keeps what the cells show."
            )
        self.formats[name] = replace(saved, unit=unit, decimal=decimal, thousands=thousands)
        return ints_if_whole(values)

    def _text(self, name: str, cells: pa.Array, rows: NDArray[np.int64], kind: str | None) -> Any:
        missing = self._saved[name].missing
        column = TextColumn(cells, rows, missing if kind == "verbatim" else [*GAPS, *missing])
        # Among countries and regions, NA is Namibia or North America.
        if (
            not kind
            and "NA" in column.gaps
            and (column.matching("^[A-Z]{2}$").mean() > 0.9 or column.matching(_REGIONS).any())
        ):
            column = TextColumn(cells, rows, [*(gap for gap in GAPS if gap != "NA"), *missing])
        self._count_gaps(name, column.gaps)
        if not kind and (variants := column.variants()):
            self._variants[name] = " and ".join(map(excerpt, variants))
        return column.expand(pd.array(column.values, dtype="str"))

    def _accepts(self, name: str, column: TextColumn, valid: NDArray[np.bool_], kind: str) -> bool:
        """Whether the column is of this kind, going by which of its values are `valid`."""
        if self.wanted[name]:
            require(name, column, valid, kind, self._saved[name].dates)
        if not valid.all() and column.share(valid) >= 0.5:
            self.warnings.append(explain_mixed(name, column, valid, kind))
        return bool(valid.all())

    def _count_gaps(self, name: str, gaps: Counter[str]) -> None:
        if gaps:
            self._gaps += gaps
            self._gap_columns[name] = None
