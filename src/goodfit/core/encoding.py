"""Turn a raw table into the numbers that a model needs.

A ColumnTransformer of scikit-learn's parts does much the same, but a diagnosis fits the encoder
in every split, where the cost of those parts for each column would outweigh most models.
"""

from collections import Counter
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, hstack, issparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import StandardScaler
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from goodfit.core.errors import InputError
from goodfit.core.target_codes import CategoryMeans, ProseScores, as_targets

ColumnKind = Literal["number", "boolean", "date", "text"]

MOST_LEVELS = 40
RAREST = 1e-4  # of the rows
MOST_WORDS = 100
MOST_LANDMARKS = 1000
BESIDE_NGRAMS = 0.2  # the spread of other columns, which one penalty then suits as well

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


def has_prose(X: Any) -> bool:
    frame = pd.DataFrame(X).iloc[:2_000]
    kinds = enumerate(column_kinds(frame))
    return any(kind == "text" and TextCode(at, frame.iloc[:, at]).words for at, kind in kinds)


class TableEncoder(TransformerMixin, BaseEstimator):
    """Encode a raw DataFrame as a finite matrix of numbers.

    - Numbers and booleans stay as they are. A gap takes the column's mean, and a column that
      had gaps in training gains a flag for them.
    - A date becomes days since 1970, the season, the weekday and the hour.
    - Text gets a flag for each of its 40 commonest repeated values, a gap among them; other
      and unseen values raise none. With more values than that, a flag needs one row in 10,000.
    - Text with more values also gets the target's mean for each value, or with no target its place
      in the alphabet. Prose gets a flag for each of its 100 commonest words, and with a target the
      predictions of a ridge regression on its word and letter n-grams.

    `fit_transform` codes each row from the targets of other rows alone.

    Parameters
    ----------
    sparse : bool, default=False
        For a linear model: give prose as the TF-IDF of its n-grams, beside the other features
        scaled to match, in a sparse matrix. Otherwise the matrix is dense and unscaled.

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

    def __init__(self, sparse: bool = False) -> None:
        self.sparse = sparse

    def fit(self, X: Any, y: Any = None) -> Self:
        self._learn(pd.DataFrame(X), y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        frame = pd.DataFrame(X)
        return self._with(self._learn(frame, y), self._plain(frame))

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        frame = self._aligned(pd.DataFrame(X))
        learnt = [code.encode(_texts(frame.iloc[:, code.position])) for code in self.learnt_]
        return self._with(learnt, self._plain(frame))

    def _learn(self, frame: pd.DataFrame, y: Any) -> list[Any]:
        """Returns the features that are learnt from the target, for these rows."""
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
        targets = None if y is None or len(frame) < 2 else as_targets(y)
        self.learnt_ = [
            code
            for text in self.texts_
            if (code := text.hand_over(targets is not None, self.sparse))
        ]
        learnt = [
            code.fit_encode(_texts(frame.iloc[:, code.position]), targets) for code in self.learnt_
        ]
        if self.sparse:
            scaled = [block for block in learnt if not issparse(block)]
            self.scaler_ = StandardScaler().fit(
                np.hstack([self._plain(frame), *scaled, np.zeros((len(frame), 1))])
            )
        return learnt

    def _with(self, learnt: list[Any], plain: NDArray[np.float64]) -> Any:
        if not self.sparse:
            return np.hstack([plain, *learnt]) if learnt else plain
        filler = np.zeros((len(plain), 1))  # a scaler needs a column, which prose alone lacks
        numbers = np.hstack([plain, *(block for block in learnt if not issparse(block)), filler])
        scaled = BESIDE_NGRAMS * np.clip(self.scaler_.transform(numbers)[:, :-1], -6, 6)
        return hstack([csr_matrix(scaled), *filter(issparse, learnt)], "csr")

    def _plain(self, frame: pd.DataFrame) -> NDArray[np.float64]:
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
        ngrams_last = sorted(self.learnt_, key=lambda code: not getattr(code, "reduced", True))
        names += [columns[code.position] + end for code in ngrams_last for end in code.endings()]
        return np.array(names, dtype=object)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Models saved in format 1 had no learnt codes."""
        learnt: dict[str, Any] = {"learnt_": []} if "texts_" in state else {}
        super().__setstate__({"sparse": False, **learnt, **state})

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

    def hand_over(self, has_target: bool, sparse: bool) -> Any:
        """The learnt code, if any, that takes the place of the alphabet."""
        if self.words and sparse:
            self.landmarks, self.words = [], []
            return ProseScores(self.position, reduced=False)
        if not (self.landmarks and has_target):
            return None
        self.landmarks = []
        return ProseScores(self.position, True) if self.words else CategoryMeans(self.position)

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


def _texts(column: pd.Series) -> NDArray[np.object_]:
    codes, values = _distinct(column)
    return np.asarray(values.to_numpy(dtype=object)[codes])


def _commonest_words(texts: Any) -> list[str]:
    words_of = CountVectorizer().build_analyzer()
    counts = Counter(word for text in texts for word in sorted(set(words_of(text))))
    return [word for word, times in counts.most_common(MOST_WORDS) if times > 1]
