"""Columns in which some cells are not numbers, or not dates, as the others are."""

import numpy as np
from numpy.typing import NDArray

from goodfit.core.errors import InputError
from goodfit.tables.distinct import TextColumn

FEW_VALUES = 20
_CURE = "Mend the cell or pass --missing with its text"


def explain_mixed(name: str, column: TextColumn, valid: NDArray[np.bool_], kind: str) -> str:
    """Why the column is read as categories. If the odd cells look like mistakes, this raises."""
    share, invalid = column.share(valid), column.counts[~valid].sum()
    few = valid.sum() <= FEW_VALUES
    # A few repeated numbers and a word, such as 9, 10, 11 and other, are levels.
    repeated = kind == "number" and column.counts[valid].mean() >= 3
    levels = few and repeated and column.matching(r"^\D+$|\+$|^[<>]")[~valid].all()
    if not levels and ((share >= 0.9 and not few) or (invalid <= 2 and share >= 0.75)):
        raise InputError(
            f"Column {name!r} holds {kind}s, but for {column.first(~valid)}"
            f"{f' and {invalid - 1:,} more' if invalid > 1 else ''}. "
            f"{_CURE}, or pass --text {name!r} to read the column as categories."
        )
    return (
        f"Read {name!r} as categories, though most of it is {kind}s, because of "
        f"{column.first(~valid)}. {_CURE} to read {kind}s."
    )


def require(
    name: str, column: TextColumn, valid: NDArray[np.bool_], kind: str, order: str | None = None
) -> None:
    """Refuse a column that is not of its kind in training, where dates had this `order`."""
    if not valid.all():
        other = f" Training had them as {order}; for another order, pass --dates." if order else ""
        raise InputError(
            f"Column {name!r} must hold {kind}s, as in training, but has "
            f"{column.first(~valid)}. {_CURE}.{other}"
        )
