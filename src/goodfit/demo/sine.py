"""The noisy sine that several topics use."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from goodfit.demo.example import Rows
from goodfit.show.page import Chart, Line, Mark, Points, Role

NOISE = 0.25
GRID = np.linspace(0, 1, 380)[:, None]


def sine(X: np.ndarray) -> np.ndarray:
    return np.sin(2 * np.pi * X[:, 0])


def noisy_sine(rows: int, seed: int = 0, spaced: bool = False) -> Rows:
    rng = np.random.default_rng(seed)
    X = np.linspace(0, 1, rows)[:, None] if spaced else rng.uniform(size=(rows, 1))
    return X, sine(X) + NOISE * rng.normal(size=rows)


NEW_ROWS = noisy_sine(5000, seed=99)


def points(rows: Rows) -> Points:
    return Points(rows[0][:, 0], rows[1], "training rows", "train")


def fit_line(model: Any, label: str = "the fit", role: Role = "held_out") -> Line:
    """A line of role "truth" is one of many, and is drawn faintly."""
    return Line(GRID[:, 0], model.predict(GRID), label, role, faint=role == "truth")


def sine_chart(title: str, marks: Sequence[Mark] = ()) -> Chart:
    truth = Line(GRID[:, 0], sine(GRID), "the true curve", "yours", dashed=True)
    return Chart(title, "x", "y", [truth, *marks], y_range=(-2.2, 2.2))
