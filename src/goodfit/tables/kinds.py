"""What a table's columns hold, so that a second table can be read to match."""

import pandas as pd

from goodfit.core.encoding import column_kinds
from goodfit.tables.distinct import GAPS


def kinds_of(frame: pd.DataFrame) -> dict[str, str]:
    """Each column's kind. Text is "verbatim" where a text such as NA is one of its values."""
    return {
        str(name): "verbatim" if kind == "text" and frame[name].isin(GAPS).any() else kind
        for name, kind in zip(frame.columns, column_kinds(frame), strict=True)
    }
