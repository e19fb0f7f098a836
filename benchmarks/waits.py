"""The wait for a printed diagnosis of a default model, as a number of that model's own fits.

python benchmarks/waits.py

Each case runs in a process of its own, so that the start of its workers counts.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
from catboost import CatBoostRegressor
from interfaces import COMMAND, process, seconds, seconds_once
from lightgbm import LGBMRegressor
from sklearn.base import clone
from sklearn.datasets import make_friedman1
from sklearn.ensemble import RandomForestRegressor

import goodfit

CASES = {
    "Random forest": (RandomForestRegressor(), 10_000, 20),
    "LightGBM": (LGBMRegressor(verbose=-1), 100_000, 40),
    "CatBoost": (CatBoostRegressor(verbose=0, allow_writing_files=False), 300, 6),
}


def wait(name):
    model, rows, columns = CASES[name]
    X, y = make_friedman1(rows, columns, noise=2, random_state=1)
    fit = seconds(lambda: clone(model).fit(X, y))
    spent = seconds_once(lambda: str(goodfit.diagnose(model, X, y)))
    print(f"| {name}, {rows:,} × {columns} | {spent:.1f} | {spent / fit:.1f} fits |")


def command():
    X, y = make_friedman1(500, 10, noise=2, random_state=1)
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "table.csv")
        pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv(table, index=False)
        check = (COMMAND, "check", table, "--target", "y", "--model", "tree")
        spent = min(process(*check) for _ in range(3))
    imports = process(sys.executable, "-c", "import pandas, sklearn.tree")
    print(
        f"| `goodfit check --model tree`, 500 × 10 | {spent:.1f} | "
        f"{spent / imports:.1f}× importing pandas and scikit-learn |"
    )


if __name__ == "__main__":
    if sys.argv[1:]:
        wait(sys.argv[1])
    else:
        print("| Default model | Seconds | Which is |\n|---|---|---|", flush=True)
        for each in CASES:
            subprocess.run([sys.executable, __file__, each], check=True)
        command()
