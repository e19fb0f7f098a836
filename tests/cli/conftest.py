import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from goodfit.cli.app import main


@dataclass
class Ended:
    status: int
    out: str
    err: str

    @property
    def said(self):
        """Both streams, free of line wrapping."""
        return " ".join((self.out + self.err).split())


@pytest.fixture
def goodfit_command(monkeypatch, capsys, tmp_path):
    """Runs the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["goodfit", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        return Ended(ending.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def houses():
    """A raw table with an ID, text, dates and gaps."""
    rng = np.random.default_rng(0)
    rows = 160
    area, town = rng.uniform(40, 200, rows).round(), rng.choice(["Ås", "Bø", "[red]C"], rows)
    price = 3 * area + 100 * (town == "Bø") + rng.normal(0, 60, rows)
    return pd.DataFrame(
        {
            "house_id": np.arange(1, rows + 1),
            "area": np.where(rng.random(rows) < 0.05, np.nan, area),
            "town": town,
            "built": pd.Timestamp("1990-01-01")
            + pd.to_timedelta(rng.integers(9000, size=rows), "D"),
            "price": price.round(),
        }
    )
