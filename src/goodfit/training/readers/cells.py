"""Numbers and records as logs write them."""

import re
from collections.abc import Mapping
from math import isnan, nan
from typing import Any

from goodfit.core.numbers import parse_number
from goodfit.training.names import SPLITS, counter_unit

# Columns whose text says what the numbers in the same row are.
SPLIT_KEYS = frozenset({"split", "phase", "mode", "stage", "set", "subset", "dataset", "type"})
NAME_KEYS = frozenset({"key", "tag", "metric", "name", "variable"})
_WRAPPED = re.compile(r"^(?:tensor|np\.float\d+)\(([^,)]*).*", re.DOTALL)


def to_number(value: Any, decimal_comma: bool = False) -> float | None:
    """`value` as a float, or None if it is not one number."""
    if type(value) is int and abs(value) < 2**63:
        return float(value)
    if isinstance(value, str):
        text = _WRAPPED.sub(r"\1", value.strip())
        if text.lower().lstrip("+-") == "nan":  # In a log, NaN is a result and not a gap.
            return nan
        point, comma, unit = parse_number(text)
        number = comma if decimal_comma else point
        return None if isnan(number) or unit not in ("", "%") else number
    if isinstance(value, list) and len(value) == 1:
        return to_number(value[0])
    if isinstance(value, bool):
        return None
    try:
        return float(value.item() if hasattr(value, "item") else value)
    except (TypeError, ValueError, OverflowError, RuntimeError):
        return None


def to_row(record: Mapping[Any, Any], prefix: str = "") -> dict[str, float]:
    """The numbers in a record, named by their path and by any text that says what they are."""
    row: dict[str, float] = {}
    split = label = ""
    for key, value in record.items():
        name = str(key)
        if type(value) is float:
            row[name] = value
        elif (number := to_number(value)) is not None:
            row[name] = number
        elif isinstance(value, Mapping):
            row |= to_row(value, name)
        elif name.casefold() in SPLIT_KEYS and str(value).casefold() in SPLITS:
            split = value
        elif name.casefold() in NAME_KEYS and isinstance(value, str):
            label = value
    if label:
        row = {label if name.casefold() == "value" else name: value for name, value in row.items()}
    return prefixed(prefixed(row, split), prefix)


def prefixed(row: dict[str, float], prefix: str) -> dict[str, float]:
    if not prefix:
        return row
    return {
        name if counter_unit(name) else f"{prefix}-{name}": value for name, value in row.items()
    }
