import numpy as np
import pytest

from goodfit import diagnose_log


@pytest.fixture
def run():
    """Twenty epochs, numbered from 1, whose validation loss is lowest at epoch 8."""
    epochs = range(1, 21)
    return [
        {
            "e": e,
            "step": 100 * e,
            "loss": round(0.9 * 0.85**e + 0.0123, 4),
            "val": round(0.4321 + 0.3 * np.log(e / 8).item() ** 2, 4),
            "acc": round(0.9 - 0.1 * np.log(e / 8).item() ** 2, 4),
        }
        for e in epochs
    ]


@pytest.fixture
def read(tmp_path):
    """Diagnose text or bytes as a file whose name gives nothing away."""

    def diagnose(content, name="log", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return diagnose_log(path, **options)

    return diagnose
