"""Numbers and records as logs write them."""

import re
from collections.abc import Mapping
from typing import Any
from unicodedata import normalize

from goodfit.training.names import SPLITS, clock

# Columns whose text says what the numbers in the same row are.
SPLIT_KEYS = frozenset({"split", "phase", "mode", "stage", "set", "subset", "dataset", "type"})
NAME_KEYS = frozenset({"key", "tag", "metric", "name", "variable"})
_WRAPPED = re.compile(r"^(?:tensor|np\.float\d+)\(([^,)]*).*", re.DOTALL)
_PADDING = str.maketrans("−", "-", " '’%")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")


def to_number(value: Any, decimal_comma: bool = False) -> float | None:
    """`value` as a float, or None if it is not one number."""
    if type(value) is int and abs(value) < 2**63:
        return float(value)
    if isinstance(value, str):
        value = _WRAPPED.sub(r"\1", normalize("NFKC", value).strip()).translate(_PADDING)
        if decimal_comma:
            value = value.translate({ord(","): ".", ord("."): ","})
        if "_" in value:
            return None
        if _GROUPED.fullmatch(value):
            value = value.replace(",", "")
    elif isinstance(value, list) and len(value) == 1:
        return to_number(value[0])
    elif isinstance(value, bool):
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
    return {name if clock(name) else f"{prefix}-{name}": value for name, value in row.items()}
