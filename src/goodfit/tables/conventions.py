"""Decide what 1.234 and 01/02/2024 mean, from the options or the file's other cells."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from goodfit.core.errors import InputError
from goodfit.core.numbers import MARKS, PROOF_OF_MARK
from goodfit.tables.dates import read_dates, read_with_year_first
from goodfit.tables.distinct import TextColumn
from goodfit.tables.formats import ColumnFormat
from goodfit.tables.numbers import Parses
from goodfit.tables.options import ReadOptions

_ORDERS = {"dmy": "day", "mdy": "month", "ymd": "year"}
_SHORT_DATE = r"^\s*{}[-/.]{}([/.]\d\d|[-/.]\d{{4}})(\s|$)"  # not 24-01-31
_PAST_TWELVE, _MONTH = r"(1[3-9]|2\d|3[01])", r"(0?[1-9]|1[0-2])"
_PROOFS = {
    "dmy": _SHORT_DATE.format(_PAST_TWELVE, _MONTH),
    "mdy": _SHORT_DATE.format(_MONTH, _PAST_TWELVE),
}


class Conventions:
    """A column's own cells decide first. Failing that, training and the rest of the file do."""

    def __init__(self, options: ReadOptions, separator: str | None) -> None:
        self._options, self._separator = options, separator
        self._proven: set[str] = set()
        self._used: dict[str, None] = {}

    def observe(self, columns: list[pa.Array]) -> None:
        """Note the conventions that the first cells of these columns require."""
        if columns:
            rows = max(50_000 // len(columns), 5)
            texts = pa.concat_arrays([column[:rows] for column in columns]).unique()
            for convention, proof in (PROOF_OF_MARK | _PROOFS).items():
                if pc.any(pc.match_substring_regex(texts, proof)).as_py():
                    self._proven.add(convention)

    def decimal(self, saved: ColumnFormat, mark: str | None = None) -> str | None:
        """The decimal mark, if there is no doubt. `mark` is the one in an ambiguous cell."""
        if self._options.decimal:
            return self._options.decimal
        proven = self._only_proven(MARKS)
        if mark and mark in (saved.decimal, saved.thousands):
            return saved.decimal if proven in (None, saved.decimal) else None
        if proven:
            # Between commas a point is usual, and a comma elsewhere may be a list such as "1,2".
            return None if (self._separator, proven, mark) == (",", ",", ".") else proven
        if self._separator == ",":
            return None if saved.decimal == "," else "."
        # Semicolons suggest a locale where 1.234 is a whole number.
        doubtful = self._separator == ";" or "," in (mark, saved.decimal, *self._proven)
        return None if doubtful else "."

    def allowed(self, parses: Parses) -> Parses:
        mark = self._options.decimal
        return {mark: parses[mark]} if mark else parses

    def dates(self, column: TextColumn, saved: ColumnFormat) -> Parses:
        if order := self._options.dates or saved.dates:
            return read_dates(column.values, [order])
        return read_with_year_first(column.values, read_dates(column.values, list(_PROOFS)))

    def choose_mark(
        self, name: str, column: TextColumn, parses: Parses, saved: ColumnFormat
    ) -> str:
        commas = column.matching(",").any()
        cure = "Pass --decimal . if the point is the decimal mark, or --decimal , if the comma is."
        usual = self.decimal(saved, "," if commas else ".")
        mark, decisive = self._choose(name, column, parses, usual, cure)
        if decisive and (commas or mark == ","):
            self._used[f"a decimal {MARKS[mark]}"] = None
        return mark

    def choose_order(self, name: str, column: TextColumn, parses: Parses) -> tuple[str, bool]:
        """The order of day, month and year, and whether it mattered."""
        cure = "Pass --dates dmy if the day comes first, mdy if the month does, or ymd if the year."
        year_fits = "ymd" in parses and not np.isnat(parses["ymd"]).any()
        usual = None if year_fits else self._only_proven(_PROOFS)
        order, decisive = self._choose(name, column, parses, usual, cure)
        if decisive:
            self._used[f"the {_ORDERS[order]} first in dates"] = None
        return order, decisive or bool(self._options.dates)

    def notes(self) -> list[str]:
        return [f"Read with {' and '.join(self._used)}."] if self._used else []

    def _choose(
        self, name: str, column: TextColumn, parses: Parses, usual: str | None, cure: str
    ) -> tuple[str, bool]:
        """The convention to follow, and whether another would have read any cell otherwise."""
        fitting = [key for key, values in parses.items() if not np.isnan(values).any()]
        differs = np.any([parses[key] != parses[fitting[0]] for key in fitting], axis=0)
        if not differs.any():
            if len(fitting) < len(parses):
                self._proven.add(fitting[0])
            return fitting[0], len(fitting) < len(parses)
        if usual is None:
            raise InputError(f"Column {name!r} is ambiguous: {column.first(differs)}. {cure}")
        return usual, True

    def _only_proven(self, choices: dict[str, str]) -> str | None:
        proven = self._proven.intersection(choices)
        return proven.pop() if len(proven) == 1 else None
