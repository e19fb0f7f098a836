"""Products of columns up to a degree, as plain powers or in a well-conditioned basis."""

from collections import Counter
from itertools import combinations, combinations_with_replacement, product
from math import prod

import numpy as np
from scipy import sparse

from goodfit.core.data import Array

Term = tuple[int, ...]  # the columns that are multiplied, in order; () is the constant


def terms_up_to(degree: int, inputs: int, interaction_only: bool = False) -> list[Term]:
    """In the order of PolynomialFeatures, so that each lower degree is a prefix."""
    choose = combinations if interaction_only else combinations_with_replacement
    return [term for order in range(degree + 1) for term in choose(range(inputs), order)]


def products(X: Array, terms: list[Term], chebyshev: bool = False) -> Array:
    """A column for each term. With `chebyshev`, Chebyshev polynomials take the place of powers."""
    columns = np.ascontiguousarray(X.T)
    table = np.empty((len(terms), len(X)), X.dtype)
    table[0] = 1
    made = dict(zip(terms, table, strict=True))
    for term in terms[1:]:
        values = np.multiply(made[term[:-1]], columns[term[-1]], out=made[term])
        if chebyshev and term[-2:-1] == term[-1:]:
            values *= 2
            values -= made[term[:-2]]
    return table.T


class Basis:
    """Chebyshev polynomials over the range of each column: far from collinear, unlike powers."""

    def __init__(self, X: Array, weights: Array | None, degree: int) -> None:
        counted = X if weights is None else X[weights > 0]
        low, high = counted.min(axis=0), counted.max(axis=0)
        self.centre = (low + high) / 2
        self.radius = np.where(high > low, (high - low) / 2, 1)
        self.terms = terms_up_to(degree, X.shape[1])

    def __call__(self, X: Array) -> Array:
        return products((X - self.centre) / self.radius, self.terms, chebyshev=True)

    def to_powers(self) -> sparse.csr_array:
        """The upper triangular matrix that turns weights on this basis into raw coefficients."""
        degree = len(self.terms[-1])
        radius = self.radius.astype(np.longdouble)[:, None]
        # expansion[k, column, j] is the coefficient of x^j in that column's k-th polynomial.
        expansion = np.zeros((degree + 1, len(radius), degree + 1), np.longdouble)
        expansion[0, :, 0] = 1
        for k in range(degree):
            times_x = np.roll(expansion[k], 1, axis=1)
            mapped = (times_x - self.centre[:, None] * expansion[k]) / radius
            expansion[k + 1] = 2 * mapped - expansion[k - 1] if k else mapped
        place = {term: number for number, term in enumerate(self.terms)}
        values, rows, columns = [], [], []
        for number, term in enumerate(self.terms):
            factors = [
                [((column,) * j, expansion[k, column, j]) for j in range(k + 1)]
                for column, k in Counter(term).items()
            ]
            for chosen in product(*factors):
                rows.append(place[sum((part for part, _ in chosen), ())])
                values.append(prod(value for _, value in chosen))
                columns.append(number)
        return sparse.csr_array((np.array(values, np.longdouble), (rows, columns)))
