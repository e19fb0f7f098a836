"""Means and centred cross-products: all that a squared-error fit needs to know of its rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from goodfit.core.data import Array, Inputs, Rows
from goodfit.families.base import in_blocks


@dataclass(frozen=True)
class Moments:
    """Of the columns [inputs, targets]."""

    mass: float
    mean: Array
    scatter: Array  # the centred cross-products; only their diagonal, if one-dimensional

    @staticmethod
    def of(table: Array, weights: Array | None = None, diagonal: bool = False) -> "Moments":
        """Overwrites `table`."""
        weights_or_ones = np.ones(len(table)) if weights is None else weights
        mass = float(weights_or_ones.sum())
        mean = weights_or_ones @ table / (mass or 1)
        table -= mean
        if weights is not None:
            table *= np.sqrt(weights)[:, None]
        scatter = np.einsum("rc,rc->c", table, table) if diagonal else table.T @ table
        return Moments(mass, mean, scatter)

    @staticmethod
    def merge(parts: Sequence["Moments"]) -> "Moments":
        if len(parts) == 1:
            return parts[0]
        masses = np.array([part.mass for part in parts])
        means = np.array([part.mean for part in parts])
        between = Moments.of(means, masses, diagonal=parts[0].scatter.ndim == 1)
        for part in parts:
            np.add(between.scatter, part.scatter, out=between.scatter)
        return between

    def squared_error(self, coef: Array, intercept: Array) -> Array | None:
        """None where the fit is so close that the cross-products would cancel."""
        settings, _, targets = coef.shape
        minus_target = np.broadcast_to(-np.eye(targets), (settings, targets, targets))
        residual = np.concatenate([coef.transpose(0, 2, 1), minus_target], axis=2)
        residual = residual.reshape(settings * targets, -1)
        spread = np.vecdot(residual @ self.scatter, residual)
        terms = (np.abs(residual) @ np.sqrt(self.scatter.diagonal())) ** 2
        if (spread < 1e-6 * terms).any():
            return None
        offset = (residual @ self.mean).reshape(settings, targets) + intercept
        return spread.reshape(settings, targets) / self.mass + offset**2

    def uncentred(self) -> Array:
        return self.scatter + self.mass * np.outer(self.mean, self.mean)

    def scale(self) -> Array:
        """What StandardScaler divides by: 1 for a column that is constant up to rounding."""
        variance = (self.scatter if self.scatter.ndim == 1 else self.scatter.diagonal()) / self.mass
        rounding = self.mass * np.finfo(float).eps
        constant = variance <= rounding * variance + (rounding * self.mean) ** 2
        return np.where(constant, 1, np.sqrt(variance))


def moments_of(rows: Rows, targets: Array, weights: Array | None, diagonal: bool) -> Moments:
    """Read in slices, so that neither a long nor a sparse table is ever copied whole."""
    source, index = (
        (rows.data.matrix, rows.index)
        if rows.transformed is None
        else (rows.matrix, np.arange(len(rows)))
    )
    width = source.shape[1]
    is_sparse = sparse.issparse(source)
    # Slices that fit in the cache are quickest, but each must pay for merging its cross-products.
    values_each = source.nnz * 10 // source.shape[0] if is_sparse else min(width * 8, 2000)
    total: list[Moments] = []
    for part in in_blocks(np.arange(len(rows)), values_each):
        own_weights = None if weights is None else weights[part]
        if is_sparse:
            table = sparse.hstack([source[index[part]], sparse.csr_array(targets[part])], "csc")
            total.append(_of_sparse(table, own_weights))
        else:
            table = np.empty((len(part), width + targets.shape[1]))
            table[:, :width], table[:, width:] = source[index[part]], targets[part]
            total.append(Moments.of(table, own_weights, diagonal))
        total = [Moments.merge(total)]
    return total[0]


def _of_sparse(table: Inputs, weights: Array | None) -> Moments:
    """Columns that are mostly zero have small means, so they can be centred after the product."""
    weights = np.ones(table.shape[0]) if weights is None else weights
    mass = float(weights.sum())
    mean = weights @ table / (mass or 1)
    weighted = sparse.diags_array(weights) @ table
    full = np.diff(table.indptr) > table.shape[0] / 20
    thin, centred = np.flatnonzero(~full), table[:, full].toarray() - mean[full]
    scatter = np.empty((len(mean), len(mean)))
    among_thin = (weighted[:, thin].T @ table[:, thin]).toarray()
    scatter[np.ix_(thin, thin)] = among_thin - mass * np.outer(mean[thin], mean[thin])
    across = np.empty((len(mean), centred.shape[1]))
    across[thin], across[full] = weighted[:, thin].T @ centred, (centred.T * weights) @ centred
    scatter[:, full], scatter[full] = across, across.T
    return Moments(mass, mean, scatter)
