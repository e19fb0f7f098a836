import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def write(tmp_path):
    """Save text or bytes, and return the path."""

    def write(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def shop():
    """A table with every kind of column, typed as it should be read."""
    random = np.random.default_rng(0)
    rows = 40
    return pd.DataFrame(
        {
            "city": random.choice(["Zürich", "São Paulo", "Paris, TX", 'the "Hub"'], rows),
            "price": random.uniform(10, 9000, rows).round(2),
            "visits": random.integers(-5, 50_000, rows),
            "zip": [f"{code:05}" for code in random.integers(100, 20_000, rows)],
            "day": pd.date_range("2024-01-01", periods=rows, freq="5D", unit="us"),
            "member": random.random(rows) < 0.5,
        }
    )
