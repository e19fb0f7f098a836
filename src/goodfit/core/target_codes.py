"""Codes for text that are learnt from the target. No training row is coded by its own target."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.preprocessing import TargetEncoder

from goodfit.core.data import Array

MOST_TARGETS = 8  # classes, the commonest, that each get a code
FOLDS = 5
LONGEST_TEXT = 2_000  # characters
HASHES = 2**17
_NGRAMS: dict[str, dict[str, Any]] = {
    "words": {"analyzer": "word", "ngram_range": (1, 2)},
    "letters": {"analyzer": "char_wb", "ngram_range": (4, 4)},
}


def as_targets(y: Any) -> Array:
    """(rows, targets): quantities as they are, and a flag for each common class."""
    y = np.asarray(y)
    if y.ndim > 1 or y.dtype.kind == "f" or (y.dtype.kind in "iu" and len(np.unique(y)) > 20):
        return y.reshape(len(y), -1)[:, :MOST_TARGETS].astype(float)
    codes, classes = pd.factorize(y, sort=True)
    commonest = np.argsort(-np.bincount(codes), kind="stable")[:MOST_TARGETS]
    return (codes[:, None] == ([1] if len(classes) == 2 else commonest)).astype(float)


def _folds(rows: int) -> KFold:
    return KFold(min(FOLDS, rows), shuffle=True, random_state=0)


class CategoryMeans:
    """The target's mean in each category, drawn towards the overall mean where rows are few."""

    def __init__(self, position: int) -> None:
        self.position = position

    def fit_encode(self, texts: Array, targets: Array) -> Array:
        codes, levels = pd.factorize(texts, sort=True)
        self.levels: list[str] = levels.tolist()
        self.encoders = [
            TargetEncoder(target_type="continuous", smooth=5.0, cv=_folds(len(texts)))
            for _ in targets.T
        ]
        pairs = zip(self.encoders, targets.T, strict=True)
        return np.hstack([each.fit_transform(codes[:, None], target) for each, target in pairs])

    def encode(self, texts: Array) -> Array:
        codes = pd.Index(self.levels).get_indexer(texts)
        return np.hstack([each.transform(codes[:, None]) for each in self.encoders])

    def endings(self) -> list[str]:
        return [f" mean {number}" for number in range(1, len(self.encoders) + 1)]


class ProseScores:
    """TF-IDF of word and letter n-grams: as they are, or as a ridge regression's predictions."""

    def __init__(self, position: int, reduced: bool) -> None:
        self.position, self.reduced = position, reduced

    def fit_encode(self, texts: Array, targets: Array | None) -> Any:
        counts = [_counts(texts, kind) for kind in _NGRAMS]
        # An n-gram of one text could only be memorised. Column 0 keeps a block from being empty.
        repeated = (np.bincount(each.indices, minlength=HASHES) > 1 for each in counts)
        self.kept = [np.union1d(np.flatnonzero(each), [0]) for each in repeated]
        counts = [each[:, kept] for each, kept in zip(counts, self.kept, strict=True)]
        self.weighers = [TfidfTransformer(sublinear_tf=True).fit(each) for each in counts]
        blocks = [
            weigher.transform(each) for weigher, each in zip(self.weighers, counts, strict=True)
        ]
        if not self.reduced or targets is None:
            return sparse.hstack(blocks, "csr")
        self.width = targets.shape[1]
        self.ridges = [Ridge(2.0, tol=1e-3).fit(block, targets) for block in blocks]
        folds = _folds(len(texts))
        pairs = zip(self.ridges, blocks, strict=True)
        return np.column_stack([cross_val_predict(*pair, targets, cv=folds) for pair in pairs])

    def encode(self, texts: Array) -> Any:
        blocks = [
            weigher.transform(_counts(texts, kind)[:, kept])
            for kind, kept, weigher in zip(_NGRAMS, self.kept, self.weighers, strict=True)
        ]
        if not self.reduced:
            return sparse.hstack(blocks, "csr")
        pairs = zip(self.ridges, blocks, strict=True)
        return np.column_stack([ridge.predict(block) for ridge, block in pairs])

    def endings(self) -> list[str]:
        if self.reduced:
            return [f" {kind} score {n}" for kind in _NGRAMS for n in range(1, self.width + 1)]
        pairs = zip(_NGRAMS, self.kept, strict=True)
        return [f" {kind} hash {code}" for kind, kept in pairs for code in kept]


def _counts(texts: Array, kind: str) -> Any:
    counter = HashingVectorizer(n_features=HASHES, alternate_sign=False, norm=None, **_NGRAMS[kind])
    return counter.transform(text[:LONGEST_TEXT] for text in texts)
