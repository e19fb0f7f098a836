"""Turn a raw table into the numbers that a model needs.

A ColumnTransformer of scikit-learn's parts does much the same, but a diagnosis fits the encoder
in every split, where the cost of those parts for each column would outweigh most models.
"""

from collections import Counter
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from goodfit.core.errors import InputError

ColumnKind = Literal["number", "boolean", "date", "text"]

MOST_LEVELS = 40
RAREST = 1e-4  # of the rows
MOST_WORDS = 100
MOST_LANDMARKS = 1000

_DTYPE_KINDS: dict[str, ColumnKind] = {
    "b": "boolean",
    "M": "date",
    **dict.fromkeys("iufm", "number"),
}
_OBJECT_KINDS: dict[str, ColumnKind] = {
    "boolean": "boolean",
    **dict.fromkeys(["date", "datetime"], "date"),
    **dict.fromkeys(["decimal", "floating", "integer", "mixed-integer-float"], "number"),
}


def column_kinds(frame: pd.DataFrame) -> list[ColumnKind]:
    """What each column holds. Categories count as text."""
    return [
        _OBJECT_KINDS.get(pd.api.types.infer_dtype(frame.iloc[:, position]), "text")
        if dtype == np.dtype(object)
        else _DTYPE_KINDS.get(dtype.kind, "text")
        for position, dtype in enumerate(frame.dtypes)
    ]


class TableEncoder(TransformerMixin, BaseEstimator):
    """Encode a raw DataFrame as a dense, finite, unscaled matrix, without using the target.

    - Numbers and booleans stay as they are. A gap takes the column's mean, and a column that
      had gaps in training gains a flag for them.
    - A date becomes days since 1970, the season, the weekday and the hour.
    - Text gets a flag for each of its 40 commonest repeated values, a gap among them; other
      and unseen values raise none. With more values than that, a flag needs one row in 10,000,
      the text also gets its place in the alphabet, and prose gets a flag for each of its 100
      commonest words.

    Attributes
    ----------
    feature_names_in_ : ndarray of str
        The columns that `transform` needs, in any order.

    See Also
    --------
    read_table : Reads a file into a frame whose columns have the right kinds.

    Examples
    --------
    >>> frame = pd.DataFrame({"size": [1.0, None, 3.0], "sold": ["no", "yes", "no"]})
    >>> TableEncoder().fit(frame).get_feature_names_out().tolist()
    ['size', 'size is missing', 'sold=yes']
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        frame = pd.DataFrame(X)
        self.feature_names_in_ = np.array([str(name) for name in frame.columns], dtype=object)
        self.n_features_in_ = frame.shape[1]
        kinds = np.array(column_kinds(frame))
        self.numbers_ = np.flatnonzero(np.isin(kinds, ["number", "boolean"]))
        self.dates_ = np.flatnonzero(kinds == "date")
        self.texts_ = [
            TextCode(position, frame.iloc[:, position])
            for position in np.flatnonzero(kinds == "text").tolist()
        ]
        values = self._quantities(frame)
        known = ~np.isnan(values)
        counts = known.sum(axis=0)
        self.means_ = values.sum(axis=0, where=known) / np.maximum(counts, 1)
        gappy = (counts > 0) & (counts < len(frame))
        # The parts of a date are missing together, so its first part speaks for all.
        gappy[len(self.numbers_) + len(self.dates_) :] = False
        self.flagged_ = np.flatnonzero(gappy)
        return self

    def transform(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self)
        frame = self._aligned(pd.DataFrame(X))
        values = self._quantities(frame)
        missing = np.isnan(values)
        blocks = [values, missing[:, self.flagged_]]
        blocks += [text.encode(frame.iloc[:, text.position]) for text in self.texts_]
        matrix = np.empty((len(frame), sum(block.shape[1] for block in blocks)))
        np.concatenate(blocks, axis=1, out=matrix)
        np.copyto(matrix[:, : values.shape[1]], self.means_, where=missing)
        return matrix

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        check_is_fitted(self)
        columns = self.feature_names_in_
        names = [*columns[self.numbers_], *columns[self.dates_]]
        names += [f"{name} {part}" for part in _CALENDAR for name in columns[self.dates_]]
        names += [f"{names[position]} is missing" for position in self.flagged_]
        names += [columns[text.position] + end for text in self.texts_ for end in text.endings()]
        return np.array(names, dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags

    def _aligned(self, frame: pd.DataFrame) -> pd.DataFrame:
        names, wanted = [str(name) for name in frame.columns], self.feature_names_in_.tolist()
        if names == wanted:
            return frame
        if absent := sorted(set(wanted).difference(names)):
            raise InputError(f"The table lacks the column {absent[0]!r}, which the model needs.")
        return frame.set_axis(names, axis=1)[wanted]

    def _quantities(self, frame: pd.DataFrame) -> NDArray[np.float64]:
        """Numbers, then dates, then each part of the dates, with NaN for a gap."""
        values = _floats(frame.iloc[:, self.numbers_])
        if (infinite := np.isinf(values).any(axis=0)).any():
            name = self.feature_names_in_[self.numbers_[infinite][0]]
            raise InputError(
                f"Column {name!r} holds an infinite value. Empty that cell or drop the column."
            )
        if not len(self.dates_):
            return values
        days = np.column_stack([_days(frame.iloc[:, position]) for position in self.dates_])
        return np.hstack([values, days, *(part(days) for part in _CALENDAR.values())])


class TextCode:
    """What TableEncoder learns of one text column."""

    def __init__(self, position: int, column: pd.Series) -> None:
        codes, values = _distinct(column)
        counts = np.bincount(codes, minlength=len(values))
        order = values.argsort()
        commonest = order[np.argsort(-counts[order], kind="stable")[:MOST_LEVELS]]
        # One flag tells two values apart. A value seen once could only be memorised, and among
        # very many, one that is all but absent would cost a column and move no error.
        least = max(2, RAREST * len(codes) * (len(values) > MOST_LEVELS))
        flagged = commonest[-1:] if len(values) <= 2 else commonest[counts[commonest] >= least]
        self.position = position
        self.levels: list[str] = values[flagged].tolist()
        self.landmarks: list[str] = []
        self.words: list[str] = []
        if len(values) > MOST_LEVELS or not self.levels:
            self.landmarks = values[order[:: len(order) // MOST_LANDMARKS + 1]].tolist()
            if np.median([text.count(" ") for text in self.landmarks]) >= 2:
                self.words = _commonest_words(values[order[:: len(order) // 10_000 + 1]])

    def encode(self, column: pd.Series) -> NDArray[Any]:
        codes, values = _distinct(column)
        texts = values.to_numpy(dtype=object)
        flag_of = {level: flag for flag, level in enumerate(self.levels)}
        flags = np.array([flag_of.get(text, -1) for text in texts], dtype=int)
        blocks = [flags[:, None] == np.arange(len(self.levels))]
        if self.landmarks:
            places = np.searchsorted(np.array(self.landmarks, dtype=object), texts)
            blocks.append((places[:, None] / len(self.landmarks)).astype(np.float32))
        if self.words:
            counter = CountVectorizer(vocabulary=self.words, binary=True, dtype=np.float32)
            blocks.append(counter.transform(texts).toarray())
        return np.hstack(blocks)[codes]

    def endings(self) -> list[str]:
        """What follows the column's name in the name of each feature."""
        return [
            *(f"={level}" if level else " is missing" for level in self.levels),
            *([" alphabetically"] if self.landmarks else []),
            *(f" has {word}" for word in self.words),
        ]


_CALENDAR = {
    "season sine": lambda days: np.sin(2 * np.pi * days / 365.2425),
    "season cosine": lambda days: np.cos(2 * np.pi * days / 365.2425),
    "weekday": lambda days: (np.floor(days) + 3) % 7,  # 1970 began on a Thursday
    "hour": lambda days: days % 1 * 24,
}


def _floats(frame: pd.DataFrame) -> NDArray[np.float64]:
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind == "m":
            frame.isetitem(position, frame.iloc[:, position].dt.total_seconds())
        elif dtype.kind == "O":
            frame.isetitem(position, pd.to_numeric(frame.iloc[:, position]).astype("Float64"))
    return frame.to_numpy(dtype=float, na_value=np.nan)


def _days(column: pd.Series) -> NDArray[np.float64]:
    moments = pd.to_datetime(column, utc=True).to_numpy(dtype="datetime64[us]")
    return (moments - np.datetime64(0, "us")) / np.timedelta64(1, "D")


def _distinct(column: pd.Series) -> tuple[NDArray[np.intp], Any]:
    """A code for each row and the text of each code, in which a gap is the empty text."""
    return column.astype("str").array.fillna("").factorize()


def _commonest_words(texts: Any) -> list[str]:
    words_of = CountVectorizer().build_analyzer()
    counts = Counter(word for text in texts for word in sorted(set(words_of(text))))
    return [word for word, times in counts.most_common(MOST_WORDS) if times > 1]
