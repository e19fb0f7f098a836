"""One topic of the tour, and the noisy sine that several topics use."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from goodfit.show.page import Chart, Line, Mark, Points

NOISE = 0.25
GRID = np.linspace(0, 1, 200)[:, None]


@dataclass(frozen=True)
class Example:
    """Two sentences and a picture. The first chart is also sketched in the terminal."""

    explanation: str
    charts: Sequence[Chart]

    @property
    def pictures(self) -> list[Chart]:
        return [replace(chart, in_terminal=not place) for place, chart in enumerate(self.charts)]


def sine(X: np.ndarray) -> np.ndarray:
    return np.sin(2 * np.pi * X[:, 0])


def noisy_sine(rows: int, seed: int = 0, spaced: bool = False) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(seed)
    X = np.linspace(0, 1, rows)[:, None] if spaced else rng.uniform(size=(rows, 1))
    return X, sine(X) + NOISE * rng.normal(size=rows)


def sine_chart(
    title: str, fits: Sequence[Mark], rows: tuple[np.ndarray, np.ndarray] | None = None
) -> Chart:
    truth = Line(GRID[:, 0], sine(GRID), "the true curve", "truth", dashed=True)
    points = [] if rows is None else [Points(rows[0][:, 0], rows[1], "rows")]
    return Chart(title, "x", "y", [*points, truth, *fits], y_range=(-1.8, 1.8))


def fresh_mse(model: Any) -> float:
    X, y = noisy_sine(5000, seed=99)
    return float(np.mean((model.predict(X) - y) ** 2))
