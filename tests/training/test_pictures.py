import numpy as np
import pandas as pd

from goodfit import diagnose_log
from goodfit.show.page import Line, Region


def test_the_headline_quotes_the_table():
    noise = np.random.default_rng(0).normal(0, 0.1, 40)
    report = diagnose_log({"val_loss": 1 + (np.arange(40) - 10) ** 2 / 500 + noise})
    best, *_, last = report.page().summary[0].rows
    assert f"worse: from {best[-1]} to {last[-1]}." in report.headline


def test_a_run_that_diverges_at_once_shows_the_rest_of_the_run():
    chart = diagnose_log({"val_loss": [2.4, *[np.nan] * 19]}).chart()
    assert Region(1, 19, "NaN or infinite", "overfit") in chart.marks


def test_a_comparison_draws_every_run_or_names_those_that_it_leaves_out(tmp_path):
    for run in range(9):
        log = {"epoch": range(1, 9), "val_loss": run + 1 / np.arange(1, 9)}
        pd.DataFrame(log).to_csv(tmp_path / f"run{run}.csv", index=False)
    comparison = diagnose_log(sorted(tmp_path.iterdir()))
    labels = [mark.label for mark in comparison.chart().marks if isinstance(mark, Line)]
    assert labels == [*(f"run{run}.csv" for run in range(7)), *["2 other runs"] * 2]
    assert "Not drawn: run7.csv and run8.csv." in str(comparison)
