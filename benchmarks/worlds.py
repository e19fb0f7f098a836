"""Simulated data sources that can supply as many fresh rows as a benchmark needs."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax


@dataclass(frozen=True)
class World:
    inputs: Callable  # (rng, rows) -> X
    signal: Callable  # X -> the mean, or the class log-odds
    noise: float | None = None  # its standard deviation; None for classes
    heavy_tails: bool = False

    def draw(self, rows, seed):
        rng = np.random.default_rng(seed)
        X = self.inputs(rng, rows)
        signal = self.signal(X)
        if self.noise is not None:
            noise = (
                rng.standard_t(5, rows) * 0.6**0.5 if self.heavy_tails else rng.normal(size=rows)
            )
            return X, signal + self.noise * noise
        if signal.ndim == 1:
            return X, (rng.random(rows) < expit(signal)).astype(int)
        return X, (rng.random((rows, 1)) > softmax(signal, axis=1).cumsum(axis=1)).sum(axis=1)


def normal(columns, correlation=0.0):
    def draw(rng, rows):
        common = correlation**0.5 * rng.normal(size=(rows, 1))
        return common + (1 - correlation) ** 0.5 * rng.normal(size=(rows, columns))

    return draw


def uniform(columns):
    return lambda rng, rows: rng.uniform(-1, 1, (rows, columns))


def survey(rng, rows):
    """Age, income, years of school, and six yes-or-no answers."""
    age = rng.integers(18, 80, rows)
    income = np.round(np.exp(rng.normal(10, 0.6, rows)), -2)
    answers = rng.random((rows, 6)) < [0.5, 0.3, 0.1, 0.6, 0.2, 0.05]
    return np.column_stack([age, income, rng.integers(8, 21, rows), answers]).astype(float)


def opinion(X):
    age, income, school, first, second = X[:, :5].T
    return -(((age - 50) / 25) ** 2) + np.log(income / 2e4) + 0.1 * (school - 14) + first * second


def fading(columns):
    weights = (-1) ** np.arange(columns) / (1 + np.arange(columns))
    return lambda X: X @ weights


WORLDS = {
    "bump": World(uniform(1), lambda X: 1 / (1 + 16 * X[:, 0] ** 2), 0.12),
    "saddle": World(uniform(3), lambda X: 3 * X[:, 0] * X[:, 1] + np.exp(X[:, 2]), 0.5),
    "fading": World(normal(80, 0.3), fading(80), 0.9),
    "spread": World(normal(35), lambda X: X.sum(axis=1) / 6, 1.0, heavy_tails=True),
    "hinges": World(normal(8), lambda X: np.abs(X[:, 0]) + np.maximum(X[:, 1], 0) + X[:, 2], 0.8),
    "cells": World(uniform(4), lambda X: 3.0 * ((X[:, 0] > 0.2) & (X[:, 1] < 0.4)), 0.8),
    "survey": World(survey, opinion, 1.2, heavy_tails=True),
    "vote": World(survey, lambda X: 1.5 * opinion(X)),
    "wave": World(uniform(2), lambda X: 7 * (X[:, 1] - 0.6 * np.sin(4 * X[:, 0]))),
    "plane": World(normal(25, 0.2), lambda X: 2 * fading(25)(X) - 1),
    "corner": World(normal(7), lambda X: 4 * np.minimum(X[:, 0], X[:, 1])),
    "four": World(normal(5), lambda X: 2 * np.c_[X[:, :2], -X[:, :2].sum(1), X[:, 2] * X[:, 3]]),
}
