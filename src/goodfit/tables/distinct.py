"""A column of text as its distinct values, which are far fewer to parse than its cells."""

from collections import Counter
from collections.abc import Sequence
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from goodfit.tables.cells import STORED_AS_NUMBER, excerpt
from goodfit.tables.options import tidy

GAPS = [
    *("NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "NaT", "\\N"),
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!", "#NV"),
]
"""Missing in any column."""

QUANTITY_GAPS = [*GAPS, "None", "none", "na", "n.a.", "missing", "?", ".", "-", "--", "–", "—"]
"""Missing among numbers, dates and booleans. In text, "None" or "?" may well be a category."""


class TextColumn:
    """The tidy values of a column, in order of first appearance, without its gaps."""

    def __init__(self, cells: pa.Array, rows: NDArray[np.int64], gaps: Sequence[str]) -> None:
        encoded = cells.dictionary_encode(null_encoding="encode")
        values = pc.utf8_trim(pc.utf8_trim_whitespace(encoded.dictionary.fill_null("")), "\0")
        if not pc.all(pc.string_is_ascii(values)).as_py():
            values = pa.array([tidy(value) for value in values.to_pylist()])
        codes = encoded.indices.to_numpy()
        counts = np.bincount(codes, minlength=len(values))
        gap = pc.is_in(values, pa.array(["", *gaps])).to_numpy(zero_copy_only=False)
        self.gaps = Counter[str]()
        for text, times in zip(values.filter(gap).to_pylist(), counts[gap].tolist(), strict=True):
            self.gaps[text] += times
        del self.gaps[""]
        self.values: pa.Array = values.filter(~gap)
        stored = pc.ends_with(encoded.dictionary.filter(~gap), STORED_AS_NUMBER)
        self.stored_as_numbers = stored.to_numpy(zero_copy_only=False)
        self.counts = counts[~gap]
        self._codes = np.where(gap, -1, np.cumsum(~gap) - 1)[codes]
        self._rows = rows

    def __len__(self) -> int:
        return len(self.values)

    def matching(self, pattern: str) -> NDArray[np.bool_]:
        return pc.match_substring_regex(self.values, pattern).to_numpy(zero_copy_only=False)

    def share(self, chosen: NDArray[np.bool_]) -> float:
        """The share of the filled cells that hold the chosen values."""
        return float(self.counts[chosen].sum() / max(self.counts.sum(), 1))

    def first(self, chosen: NDArray[np.bool_]) -> str:
        """The text and row of the first cell with a chosen value, for a message."""
        code = int(chosen.argmax())
        row = self._rows[(self._codes == code).argmax()]
        return f"{excerpt(self.values[code].as_py())} in row {row:,}"

    def variants(self) -> tuple[str, str] | None:
        """Two values that differ only in letter case, width or a full stop, among a few labels."""
        seen: dict[str, str] = {}
        for value in self.values.to_pylist() if len(self) <= 100 else []:
            other = seen.setdefault(normalize("NFKC", value).casefold().rstrip("."), value)
            if other != value:
                return other, value
        return None

    def expand(self, parsed: Any) -> Any:
        """The whole column, from one parsed value for each distinct text."""
        return pd.api.extensions.take(parsed, self._codes, allow_fill=True)
