"""How a training table wrote each column, so that a new table can be brought to match."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from goodfit.show.words import count, listing
from goodfit.tables.kinds import kinds_of
from goodfit.tables.numbers import is_sentinel

_MOST_LEVELS = 1000
_LONGEST_LEVEL = 100
_CODE = re.compile(r"\d{1,15}(\.\d{1,6})?")


@dataclass(frozen=True)
class ColumnFormat:
    """None, or an empty sequence, stands for what the training table did not show."""

    missing: Sequence[str] = ()
    decimal: str | None = None
    thousands: str | None = None
    unit: str | None = None
    dates: str | None = None
    span: Sequence[float] = ()  # the lowest and the highest value; dates in days since 1970
    levels: Sequence[str] = ()
    digits: int | None = None  # of codes with leading zeros
    categories: Sequence[Any] = ()  # of a pandas Categorical, in order


def formats_of(frame: pd.DataFrame, read_as: Mapping[str, ColumnFormat]) -> dict[str, ColumnFormat]:
    """The conventions that the columns were `read_as`, with a summary of their values."""
    return {
        name: replace(read_as.get(name, ColumnFormat()), **_summary(column, kind))
        for (name, kind), (_, column) in zip(kinds_of(frame).items(), frame.items(), strict=True)
    }


class Matcher:
    """Spells a new table's values as in training, and counts those that training never saw."""

    def __init__(self, formats: Mapping[str, ColumnFormat]) -> None:
        self._formats = formats
        self._respelt, self._unseen, self._far = Counter[str](), Counter[str](), Counter[str]()

    def match(self, frame: pd.DataFrame) -> pd.DataFrame:
        frame = frame.copy(deep=False)
        for name, saved in self._formats.items():
            if name not in frame:
                continue
            if saved.levels or saved.digits:
                frame[name] = self._labels(name, frame[name], saved)
            elif saved.span and frame[name].dtype.kind in "fiuM":
                values = _floats(frame[name])
                missing = () if frame[name].dtype.kind == "M" else saved.missing
                if (gaps := is_sentinel(values, missing, saved.decimal or ".")).any():
                    frame[name] = frame[name].mask(gaps)
                low, high = saved.span
                far = (values < 2 * low - high) | (values > 2 * high - low)
                self._far[name] += int((far & ~gaps).sum())
        return frame

    def notes(self) -> list[str]:
        findings = {
            "Spelt as in training": +self._respelt,
            "Not seen in training": +self._unseen,
            "Far outside the training range": +self._far,
        }
        return [
            f"{what}: {listing(count(n, 'cell') + f' in {name!r}' for name, n in cells.items())}."
            for what, cells in findings.items()
            if cells
        ]

    def _labels(self, name: str, column: pd.Series, saved: ColumnFormat) -> pd.Series:
        texts, known = column.astype("str"), set(saved.levels)
        loose = Counter(map(_loosely, known))
        unique = {key: level for level in known if loose[key := _loosely(level)] == 1}
        changes: dict[str, str | None] = {}
        for text, times in texts.value_counts().items():
            if text in known:
                continue
            key = _loosely(text)
            padded = key.zfill(saved.digits) if saved.digits and key.isdigit() else text
            if text in saved.missing:
                changes[text] = None
                continue
            if (spelt := unique.get(key, padded)) != text:
                changes[text] = spelt
                self._respelt[name] += times
            if spelt not in known and len(known) < _MOST_LEVELS:
                self._unseen[name] += times
        if changes:
            column = texts = texts.mask(texts.isin(changes), texts.map(changes))
        if not saved.categories:
            return column
        # Boosters take a category by its place among those of training.
        codes = pd.Index([str(each) for each in saved.categories]).get_indexer(texts)
        return pd.Series(pd.Categorical.from_codes(codes, saved.categories), column.index)


def _summary(column: pd.Series, kind: str) -> dict[str, Any]:
    if column.dtype.kind in "fiuM":
        values = _floats(column)
        values = values[np.isfinite(values)]
        return {"span": [values.min(), values.max()] if len(values) else []}
    if kind not in ("text", "verbatim"):
        return {}
    texts = column.astype("str").value_counts().index
    lengths = texts.str.len()
    if not len(texts) or lengths.max() > _LONGEST_LEVEL:
        return {}
    summary: dict[str, Any] = {"levels": texts[:_MOST_LEVELS].tolist()}
    if lengths.nunique() == 1 and texts.str.isdigit().all() and texts.str.startswith("0").any():
        summary["digits"] = int(lengths[0])
    if column.dtype == "category" and column.cat.categories.inferred_type in ("string", "integer"):
        summary["categories"] = column.cat.categories.tolist()
    return summary


def _floats(column: pd.Series) -> np.ndarray:
    if column.dtype.kind == "M":
        column = (column.dt.tz_localize(None) - pd.Timestamp(0).as_unit("s")) / pd.Timedelta(days=1)
    return column.to_numpy(float, na_value=np.nan)


def _loosely(text: str) -> str:
    """What is left of a label after a change of case, or a spreadsheet's dropping of zeros."""
    if not _CODE.fullmatch(text):
        return normalize("NFKC", text).casefold()
    whole, _, fraction = text.partition(".")
    return f"{int(whole)}.{fraction}".rstrip("0").removesuffix(".")
