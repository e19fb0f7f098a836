"""Changes to single columns of an array or a frame, which keep its container and its types."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from goodfit.core.data import Array, Inputs, take


def has_columns(X: Any) -> bool:
    """Whether `X` is a table, and not images or a list of texts."""
    shape: Any = getattr(X, "shape", ())
    return len(shape) == 2 and shape[1] > 0


def mixed_rows(X: Inputs, index: Array, sources: Mapping[int, Array]) -> Inputs:
    """The rows `index` of a dense table, with the columns in `sources` taken from other rows."""
    mixed = take(X, index)
    for place, rows in sources.items():
        if isinstance(X, pd.DataFrame):
            mixed.isetitem(place, X.iloc[rows, place].array)
        elif isinstance(X, np.ndarray):
            mixed[:, place] = X[rows, place]
        else:
            mixed = mixed.with_columns(X[:, place].gather(rows))
    return mixed


def stacked_inputs(first: Inputs, second: Inputs) -> Inputs:
    """One table with the rows of both, in the columns of the first."""
    if sparse.issparse(first):
        return sparse.vstack([first, sparse.csr_array(second)], format="csr")
    if isinstance(first, np.ndarray):
        return np.concatenate([first, second])
    upper, lower = (
        each.to_pandas() if hasattr(each, "to_pandas") else pd.DataFrame(each)
        for each in (first, second)
    )
    if not hasattr(second, "columns"):
        lower = lower.set_axis(upper.columns, axis=1)
    return pd.concat([upper, lower], ignore_index=True)[upper.columns]


class LeaveOut(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Hide some columns from the steps after it, by holding each at one value.

    The table keeps its shape, so later steps may still pick columns by name or by position.

    Parameters
    ----------
    columns : sequence of str or int
        Names in a frame, or positions in an array.

    Attributes
    ----------
    values_ : list
        The value at which each of the columns is held.

    See Also
    --------
    diagnose : Tries it on a column that the model memorises.

    Examples
    --------
    >>> LeaveOut([0]).fit_transform(np.array([[1, 2], [3, 4]])).tolist()
    [[1, 2], [1, 4]]
    """

    def __init__(self, columns: Sequence[Any] = ()) -> None:
        self.columns = columns

    def fit(self, X: Any, y: Any = None) -> Self:
        validate_data(self, X, skip_check_array=True)
        if sparse.issparse(X):
            raise TypeError("LeaveOut takes a dense table.")
        framed = hasattr(X, "columns")
        columns = (X[each] if framed else np.asarray(X)[:, each] for each in self.columns)
        self.values_ = [_first_known(pd.Series(list(each))) for each in columns]
        return self

    def transform(self, X: Any) -> Inputs:
        check_is_fitted(self)
        if not hasattr(X, "columns"):
            X = np.array(X)
            X[:, list(self.columns)] = self.values_
            return X
        for name, value in zip(self.columns, self.values_, strict=True):
            column = X[name]
            if isinstance(X, pd.DataFrame):
                X = X.copy(deep=False)
                X[name] = _repeated(value, len(X), column.dtype).array
            else:
                held = _repeated(value, len(X), column[:0].to_pandas().dtype)
                X = X.with_columns(type(column)(name, held).cast(column.dtype))
        return X


def _repeated(value: Any, rows: int, kind: Any) -> pd.Series:
    # Another table's categories may lack the value.
    unknown = isinstance(kind, pd.CategoricalDtype) and value not in kind.categories
    return pd.Series(value, range(rows)).astype("category" if unknown else kind)


def _first_known(column: pd.Series) -> Any:
    """As a plain value, which a saved model can hold."""
    value = column.loc[column.first_valid_index() or 0]
    if isinstance(value, pd.Timestamp | pd.Timedelta):
        return value.isoformat()
    return value.item() if isinstance(value, np.generic) else value
