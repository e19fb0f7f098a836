from importlib.util import find_spec

import numpy as np
import pytest

collect_ignore_glob = [] if find_spec("torch") else ["test_*.py"]


@pytest.fixture(scope="session")
def noisy():
    """`noisy(rows, seed)`: a curved signal in two of ten columns, under noise of variance 1."""

    def draw(rows, seed=0, classes=0):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(rows, 10))
        y = np.sin(2 * X[:, 0]) + X[:, 1] + rng.normal(size=rows)
        if classes:
            y = np.array(["low", "mid", "top"])[y.argsort().argsort() * classes // rows]
        return X, y

    return draw
