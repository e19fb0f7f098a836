import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

ROWS = 400


def clean_tables():
    rng = np.random.default_rng(1)
    X, noise = rng.normal(size=(ROWS, 6)), rng.normal(size=ROWS)
    x, age = np.linspace(0, 1, ROWS), rng.integers(18, 80, ROWS)
    related = X + rng.normal(size=(ROWS, 1))
    dummies = pd.get_dummies(pd.DataFrame(rng.integers(0, 4, (ROWS, 4)).astype(str))).to_numpy()
    town = rng.integers(0, 10, ROWS)
    order = np.argsort(X[:, 0] + noise)
    square = rng.random((ROWS, 2))
    return {
        "one sorted column": (x[:, None], np.sin(6 * x) + 0.1 * noise),
        "one rounded column": ((X[:, :1] * 20).round() ** 3, X[:, 0] + 0.3 * noise),
        "its powers": (np.c_[x, x**2, x**3], np.sin(6 * x) + 0.1 * noise),
        "one strong column": (X, 3 * X[:, 0] + 0.05 * noise),
        "one column that sets the class": (X, X[:, 0] > 0),
        "a strong column among related ones": (related, 3 * related[:, 0] + 1.5 * noise),
        "an exact formula": (X, 5 * X[:, 0] + X[:, 1]),
        "an exact function of age": (np.c_[age, age**2], 3.0 * age),
        "an exact function of dummies": (dummies, dummies @ rng.normal(size=16)),
        "a category": (pd.DataFrame(X).assign(town=town.astype(str)), town + noise),
        "sorted by the target": (X[order], (X[:, 0] + noise)[order]),
        "a chequerboard": (square, np.floor(4 * square).sum(axis=1) % 2 > 0),
        "a blob for each class": datasets.make_blobs(ROWS, 8, centers=10, random_state=0),
        "moons": datasets.make_moons(ROWS, shuffle=False, noise=0.05, random_state=0),
        "constant inputs": (np.ones((ROWS, 2)), noise),
        "several targets": (X, X[:, :2] + noise[:, None]),
        "wide noise": (rng.normal(size=(60, 2000)), np.arange(60) % 2),
    } | {
        name: getattr(datasets, f"load_{name}")(return_X_y=True)
        for name in ("iris", "wine", "digits", "breast_cancer", "diabetes")
    }


TABLES = clean_tables()


@pytest.mark.parametrize("name", TABLES)
def test_a_clean_table_raises_nothing(look, name):
    kinds, found = look(*TABLES[name])
    assert not kinds
    assert found.data.groups is None
    assert found.data.time is None
