"""A table, its target, and subsets of their rows."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from goodfit.core.errors import InputError

Array = np.ndarray
Inputs = Any  # an array, a CSR matrix, or a pandas or polars frame


@dataclass(frozen=True, eq=False)
class Data:
    """`X` and `y` as models receive them, and what scoring and splitting need beside them."""

    X: Inputs
    y: Array
    target: Array  # y as floats, or as positions in `classes`
    classes: Array | None = None
    weights: Array | None = None
    groups: Array | None = None  # numbered from 0
    time: Array | None = None  # the rank of each row's moment, from 0
    series: Array | None = None  # numbered from 0, where the job is the future of the same ones
    gap: Array | None = None  # for each moment, the first that is too recent to train on
    column_target: bool = False  # whether `y` came as a table of one column

    def __len__(self) -> int:
        return len(self.y)

    @cached_property
    def matrix(self) -> Inputs:
        return as_matrix(self.X)

    @property
    def columns(self) -> list[str]:
        width = self.X.shape[1] if len(self.X.shape) > 1 else 1
        return [str(name) for name in getattr(self.X, "columns", (f"x{i}" for i in range(width)))]

    def rows(self, index: Array | None = None) -> "Rows":
        return Rows(self, np.arange(len(self)) if index is None else index)

    def subset(self, index: Array) -> "Data":
        """A table of its own, with these rows alone."""
        per_row = ("y", "target", "weights", "groups", "time", "series")
        taken: dict[str, Any] = {name: _pick(getattr(self, name), index) for name in per_row}
        return replace(self, X=take(self.X, index), **taken)

    @property
    def stored_cells(self) -> int:
        return int(self.X.nnz) if sparse.issparse(self.X) else len(self) * len(self.columns)

    def copy(self) -> "Data":
        """For work that is put off, by when the user may have changed the arrays."""
        return deepcopy(self)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "matrix"}


class Rows:
    """Some rows of a table. Each part is copied out only when it is first needed."""

    def __init__(self, data: Data, index: Array, transformed: Inputs | None = None) -> None:
        self.data = data
        self.index = index
        self.transformed = transformed  # the inputs after a pipeline's early steps, if any ran

    def __len__(self) -> int:
        return len(self.index)

    @cached_property
    def X(self) -> Inputs:
        return self.fresh_X() if self.transformed is None else self.transformed

    def fresh_X(self) -> Inputs:
        """A copy that an estimator may overwrite."""
        if self.transformed is None:
            return take(self.data.X, self.index)
        X = self.transformed
        if isinstance(X, np.ndarray):
            return X.copy(order="K")  # the layout decides how a fit rounds
        return X.copy() if hasattr(X, "copy") else X.clone()

    @cached_property
    def matrix(self) -> Inputs:
        if self.transformed is None:
            return self.data.matrix[self.index]
        return as_matrix(self.transformed)

    @property
    def is_numeric(self) -> bool:
        """Whether the inputs are all finite numbers."""
        try:
            return self.matrix is not None
        except InputError:
            return False

    @property
    def y(self) -> Array:
        return self.data.y[self.index]

    @cached_property
    def target(self) -> Array:
        return self.data.target[self.index]

    @cached_property
    def weights(self) -> Array | None:
        return _pick(self.data.weights, self.index)

    @property
    def masses(self) -> Array:
        """Each row's weight, which is 1 where the table has none."""
        return np.ones(len(self)) if self.weights is None else self.weights

    @property
    def mass(self) -> float:
        return float(len(self) if self.weights is None else self.weights.sum())

    @cached_property
    def seen(self) -> Array:
        """The numbers of the classes among these rows."""
        return np.flatnonzero(np.bincount(self.target))

    def through(self, transformed: Inputs) -> "Rows":
        return Rows(self.data, self.index, transformed)


def take(X: Inputs, index: Array) -> Inputs:
    return X.iloc[index] if hasattr(X, "iloc") else X[index]


def column_of(X: Inputs, place: int) -> Array:
    return np.ravel(dense(X.iloc[:, [place]] if hasattr(X, "iloc") else X[:, [place]]))


def as_matrix(X: Inputs) -> Inputs:
    """`X` as finite floats: a two-dimensional array, or a CSR matrix if it was sparse."""
    if sparse.issparse(X):
        matrix = sparse.csr_array(X, dtype=float)
        values = matrix.data
    else:
        values = np.asarray(X)
        if values.dtype.kind not in "fiubO" or any(map(_is_text, _first_row(values))):
            raise InputError("The inputs are not all numbers.")
        try:
            matrix = values = np.ascontiguousarray(values, dtype=float)
        except (TypeError, ValueError):
            raise InputError("The inputs are not all numbers.") from None
    if matrix.ndim != 2 or not matrix.shape[1]:
        raise InputError("The inputs are not a table of rows and columns.")
    if not np.isfinite(values.sum()):
        raise InputError("The inputs have missing or infinite values.")
    return matrix


def columnwise(function: Callable[[Array], Array], targets: Array) -> Array:
    """A transformer's method, on targets or predictions of shape (settings, rows[, targets])."""
    table = targets.reshape(targets.shape[0] * targets.shape[1], -1)
    return np.reshape(np.asarray(function(table), float), targets.shape)


def dense(matrix: Inputs) -> Array:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def _first_row(values: Array) -> Array:
    return values[:1].ravel() if values.dtype == object and values.ndim else np.empty(0)


def _is_text(cell: object) -> bool:
    return isinstance(cell, str)


def _pick(values: Array | None, index: Array) -> Array | None:
    return None if values is None else values[index]
