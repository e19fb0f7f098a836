"""Any table as one number for each cell, which is all that the screens need."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.stats import rankdata

from goodfit.core.columns import stacked_inputs
from goodfit.core.data import Array, Data, Inputs
from goodfit.core.encoding import column_kinds


@dataclass(frozen=True)
class SamplePolicy:
    # Cost: the size of the sample that the screens read.
    fewest_rows: int = 200
    most_rows: int = 5_000
    most_cells: int = 2_000_000
    sparse_columns: int = 100
    strong_column: float = 0.5  # Tuned: the R² from which a sparse column is always among them.


POLICY = SamplePolicy()


@dataclass(frozen=True)
class NumericTable:
    """Numbers stay, a date counts seconds, text is its place in the alphabet and a gap is NaN."""

    cells: Array
    names: list[str]
    kinds: Array
    whole: Inputs = None  # a sparse matrix, of which `cells` holds only some columns

    @staticmethod
    def of(data: Data) -> "NumericTable":
        if not sparse.issparse(data.X):
            cells, kinds = as_cells(data.X)
            numbered = [f"x{place}" for place in range(len(kinds))]
            named = len(data.columns) == len(kinds)
            return NumericTable(cells, data.columns if named else numbered, kinds)
        whole = sparse.csr_array(data.X, dtype=float, copy=True)
        whole.sum_duplicates()
        whole.eliminate_zeros()
        shown = _screened_columns(whole, data)
        names = data.columns
        kinds = np.full(len(shown), "number")
        return NumericTable(
            whole[:, shown].toarray(), [names[each] for each in shown], kinds, whole
        )

    def without(self, names: Collection[str]) -> "NumericTable":
        """The other columns, if there are any."""
        kept = [place for place, name in enumerate(self.names) if name not in names]
        if len(kept) in (0, len(self.names)):
            return self
        names = [self.names[place] for place in kept]
        return replace(self, cells=self.cells[:, kept], names=names, kinds=self.kinds[kept])

    def only(self, names: Collection[str]) -> "NumericTable":
        """These columns. A sparse table has already chosen its own."""
        return self.without({*self.names} - {*names}) if self.whole is None else self

    def subset(self, rows: Array) -> "NumericTable":
        whole = None if self.whole is None else self.whole[rows]
        return replace(self, cells=self.cells[rows], whole=whole)

    @cached_property
    def rows(self) -> Array:
        """The rows that screens look at, in random order so that ties favour no neighbour."""
        affordable = POLICY.most_cells // max(len(self.names), 1)
        most = np.clip(affordable, POLICY.fewest_rows, POLICY.most_rows)
        return np.random.default_rng(0).permutation(len(self.cells))[:most]

    @cached_property
    def sample(self) -> Array:
        """(columns, rows)"""
        return np.ascontiguousarray(self.cells[self.rows].T)

    @cached_property
    def filled(self) -> Array:
        """For each column, how many cells of the sample have a value."""
        return np.asarray(np.sum(~np.isnan(self.sample), axis=1))

    @cached_property
    def levels(self) -> Array:
        """For each column, how many different values the sample has."""
        return np.asarray(np.sum(np.diff(np.sort(self.sample)) > 0, axis=1) + (self.filled > 0))

    @cached_property
    def integral(self) -> Array:
        """Which columns hold text or whole numbers."""
        return ~np.any(self.sample > np.floor(self.sample), axis=1) & (self.kinds != "date")


def as_frame(X: Inputs) -> pd.DataFrame:
    if isinstance(X, np.ndarray):
        return pd.DataFrame(X.reshape(len(X), -1))
    return X if isinstance(X, pd.DataFrame) else X.to_pandas()


def stacked(train: Data, test: Data) -> Data:
    """One table, so that text has the same codes on both sides."""
    X = stacked_inputs(train.X, test.X)
    y = np.concatenate([train.y, test.y])
    if train.classes is None:
        return Data(X, y, y.astype(float))
    return Data(X, y, *pd.factorize(y))


def as_cells(X: Inputs) -> tuple[Array, Array]:
    """The cells of a dense table, and the kind of each column."""
    if isinstance(X, np.ndarray) and X.dtype.kind in "fiub":
        cells = X.reshape(len(X), -1)
        cells = cells if cells.dtype == np.float32 else cells.astype(float, copy=False)
        return cells, np.full(cells.shape[1], "number")
    frame = as_frame(X)
    kinds = np.array(column_kinds(frame), dtype=object)
    plain = np.array([dtype.kind in "fiub" for dtype in frame.dtypes])
    if plain.all():
        return frame.to_numpy(dtype=float, na_value=np.nan), kinds
    cells = np.empty(frame.shape, order="F")
    cells[:, plain] = frame.iloc[:, plain].to_numpy(dtype=float, na_value=np.nan)
    for place in np.flatnonzero(~plain):
        if kinds[place] == "text" and _spells_dates(frame.iloc[:, place]):
            kinds[place] = "date"
        cells[:, place] = _numbers(frame.iloc[:, place], kinds[place])
    return cells, kinds


def target_of(data: Data) -> Array:
    """Classes, or the ranks of the (first) target, which no outlier can dominate."""
    if data.classes is not None:
        return data.target
    return np.asarray(rankdata(first_target(data.target)) / len(data))


def as_ranks(cells: Array) -> Array:
    """Each column's values, evenly spread. A gap becomes a value of its own, far below."""
    ranks = np.column_stack([np.unique(column, return_inverse=True)[1] for column in cells.T])
    return np.where(np.isnan(cells), -ranks.max(axis=0), ranks).astype(np.float32)


def is_sorted(values: Array) -> bool:
    """In either direction."""
    steps = np.diff(values)
    return not (np.any(steps < 0) and np.any(steps > 0))


def first_target(values: Array) -> Array:
    return values.reshape(len(values), -1)[:, 0]


def _spells_dates(column: pd.Series) -> bool:
    """Year first only: other spellings leave the order open, and a table's reader settles them."""
    texts = column.dropna().iloc[:100].astype("str")
    return len(texts) > 0 and bool(texts.str.match(r"\d{4}-[01]\d-[0-3]\d($|[ T])").all())


def _numbers(column: pd.Series, kind: str) -> Array:
    if kind == "text":
        codes = pd.factorize(column.astype("str"), sort=True)[0]
        return np.where(codes < 0, np.nan, codes)
    if kind == "date":
        column = column if column.dtype.kind == "M" else column.astype(object)
        column = pd.to_datetime(column, utc=True, format="ISO8601", errors="coerce")
        column -= pd.Timestamp(0, tz="UTC")
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    return np.asarray(pd.to_numeric(column).astype("Float64").to_numpy(float, na_value=np.nan))


def _screened_columns(matrix: Inputs, data: Data) -> Array:
    """The fullest columns, and those that follow the target too closely for it to be chance."""
    target = target_of(data)
    if data.classes is not None:
        target = target == np.bincount(target).argmax()
    centred = target - target.mean()
    squares = matrix.power(2).sum(axis=0) - matrix.sum(axis=0) ** 2 / len(data)
    explained = (centred @ matrix) ** 2 / np.maximum(squares * (centred @ centred), 1e-300)
    filled = np.bincount(matrix.indices, minlength=matrix.shape[1])
    return np.sort(np.lexsort((-filled, explained < POLICY.strong_column))[: POLICY.sparse_columns])
