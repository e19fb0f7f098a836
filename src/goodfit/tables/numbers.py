"""A whole column of texts as numbers, with the units and sentinels that concern a column."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from goodfit.core.numbers import CURRENCY, parse_number

Parses = dict[str, NDArray[Any]]
"""A column's distinct values under each convention, with NaN or NaT where it does not fit."""

CODE = r"^\s*(0\d+([.,]\d+)?|\d{16,})\s*$"
"""A number would lose its leading zeros, or the last of its many digits."""

_FIRST_PADDED, _PAST_PADDED = pa.scalar("00"), pa.scalar("0:")  # ":" follows "9"
_SCALE = re.compile(rf"(?i){CURRENCY}?([%‰kbt万亿]|bn|mn|mio|mrd|tsd|[a-z]+illion|(?-i:MM?))")


def cast_numbers(texts: pa.Array, mark: str | None) -> NDArray[np.float64] | None:
    """The quick way, for a column of bare numbers with this decimal mark or with none."""
    if mark != "." and pc.any(pc.match_substring(texts, ".")).as_py():
        return None
    if mark == ",":
        texts = pc.replace_substring(texts, ",", ".")
    try:
        # A cast goes on to the end after it fails, so a few cells are tried first.
        if len(texts) > 1000:
            texts[:100].cast(pa.float64())
        return texts.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def parse_numbers(texts: pa.Array) -> tuple[Parses, NDArray[np.object_]]:
    """The values under each decimal mark, and the unit of each text that is a number."""
    numbers = (parse_number(text.strip()) for text in texts.fill_null("").to_pylist())
    points, commas, units = zip(*numbers, strict=True)
    return {".": np.array(points), ",": np.array(commas)}, np.array(units, dtype=object)


def commonest_unit(units: NDArray[np.object_]) -> str:
    counts = Counter(unit for unit in units if unit is not None)
    return max(counts, key=counts.__getitem__, default="")


def fits_unit(units: NDArray[np.object_], unit: str) -> NDArray[np.bool_]:
    """Which cells have the column's unit. Only a currency may be left off: 1.5K is not 1.5."""
    return (units == unit) | ((units == "") & bool(re.fullmatch(CURRENCY, unit)))


def same_scale(unit: str, trained: str) -> bool:
    """Whether a new column in `unit` is on the scale of one that had `trained` in training."""
    if not trained:
        return bool(re.fullmatch(f"{CURRENCY}?", unit))
    # A spreadsheet shows 5 kg and holds 5, but shows 5% and holds 0.05.
    return unit == trained or not (unit or _SCALE.fullmatch(trained))


def is_sentinel(values: NDArray[Any], missing: Sequence[str], mark: str = ".") -> NDArray[np.bool_]:
    """Which values equal a text for a missing value, so that -999 covers -999.0 too."""
    pairs = [parse_number(text)[:2][:: 1 if mark == "." else -1] for text in missing]
    return np.isin(values, [other if np.isnan(first) else first for first, other in pairs])


def has_codes(cells: pa.Array, values: NDArray[np.float64]) -> bool:
    # Comparing texts is far quicker than matching the pattern.
    padded = pc.and_(pc.greater_equal(cells, _FIRST_PADDED), pc.less(cells, _PAST_PADDED))
    if not (padded.true_count or (values >= 1e15).any()):
        return False
    return bool(pc.any(pc.match_substring_regex(cells, CODE)).as_py())


def ints_if_whole(values: NDArray[np.float64]) -> NDArray[Any]:
    """Whole numbers without gaps become integers, whether written 12 or 12.0."""
    whole = (values == np.trunc(values)).all() and (np.abs(values) < 2**53).all()
    return values.astype(np.int64) if whole else values
