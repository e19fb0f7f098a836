"""Settle what 1.234 and 01/02/2024 mean, from the user's word or the file's other cells."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from goodfit.core.errors import InputError
from goodfit.core.numbers import MARKS, PROOF_OF_MARK
from goodfit.tables.distinct import Distinct
from goodfit.tables.options import ReadOptions

Readings = dict[str, NDArray[Any]]
"""A column's distinct values under each convention, with NaN or NaT where it does not fit."""

_ORDERS = {"dmy": "day", "mdy": "month", "ymd": "year"}
_SHORT_DATE = r"^\s*{}[-/.]{}[-/.](\d\d|\d{{4}})(\s|$)"
_PAST_TWELVE, _MONTH = r"(1[3-9]|2\d|3[01])", r"(0?[1-9]|1[0-2])"
_PROOFS = {
    "dmy": _SHORT_DATE.format(_PAST_TWELVE, _MONTH),
    "mdy": _SHORT_DATE.format(_MONTH, _PAST_TWELVE),
}


class Conventions:
    """A column's own cells decide first. Where they cannot, the rest of the file does."""

    def __init__(self, options: ReadOptions, separator: str | None) -> None:
        self._options, self._separator = options, separator
        self.orders = [options.dates] if options.dates else ["dmy", "mdy"]
        self._proven: set[str] = set()
        self._used: dict[str, None] = {}

    def observe(self, columns: list[pa.Array]) -> None:
        """Look for proof among some of each column's cells."""
        if columns:
            rows = max(50_000 // len(columns), 5)
            texts = pa.concat_arrays([column[:rows] for column in columns]).unique()
            for convention, proof in (PROOF_OF_MARK | _PROOFS).items():
                if pc.any(pc.match_substring_regex(texts, proof)).as_py():
                    self._proven.add(convention)

    @property
    def decimal(self) -> str | None:
        """The mark under which to read a bare number such as 1.234, if there is no doubt."""
        if self._options.decimal:
            return self._options.decimal
        if proven := self._only_proven(MARKS):
            return proven
        # Semicolons are the sign of a country where 1.234 is a whole number.
        doubtful = self._separator == ";" or ("," in self._proven and self._separator != ",")
        return None if doubtful else "."

    def allowed(self, readings: Readings) -> Readings:
        mark = self._options.decimal
        return {mark: readings[mark]} if mark else readings

    def choose_numbers(self, name: str, column: Distinct, readings: Readings) -> NDArray[Any]:
        usual, commas = self.decimal, column.matching(",").any()
        # Between commas a point is usual, and a comma elsewhere may only be a list such as "1,2".
        if self._separator == ",":
            usual = None if usual == "," and not commas else usual
        elif commas:
            usual = self._only_proven(MARKS)
        cure = "Pass --decimal . if the point is the decimal mark, or --decimal , if the comma is."
        mark, decisive = self._choose(name, column, readings, usual, cure)
        if decisive and (commas or mark == ","):
            self._used[f"a decimal {MARKS[mark]}"] = None
        return readings[mark]

    def choose_dates(self, name: str, column: Distinct, readings: Readings) -> NDArray[Any]:
        cure = "Pass --dates dmy if the day comes first, or --dates mdy if the month does."
        order, decisive = self._choose(name, column, readings, self._only_proven(_PROOFS), cure)
        if decisive:
            self._used[f"the {_ORDERS[order]} first in dates"] = None
        return readings[order]

    def notes(self) -> list[str]:
        return [f"Read with {' and '.join(self._used)}."] if self._used else []

    def _choose(
        self, name: str, column: Distinct, readings: Readings, usual: str | None, cure: str
    ) -> tuple[str, bool]:
        """The convention to follow, and whether another would have read any cell otherwise."""
        fitting = [key for key, values in readings.items() if not np.isnan(values).any()]
        differs = readings[fitting[0]] != readings[fitting[-1]]
        if not differs.any():
            if len(fitting) < len(readings):
                self._proven.add(fitting[0])
            return fitting[0], len(fitting) < len(readings)
        if usual is None:
            raise InputError(f"Column {name!r} is ambiguous: {column.first(differs)}. {cure}")
        return usual, True

    def _only_proven(self, choices: dict[str, str]) -> str | None:
        proven = self._proven.intersection(choices)
        return proven.pop() if len(proven) == 1 else None
