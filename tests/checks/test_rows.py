"""Wrong labels, rare classes and test rows."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import expit

from goodfit.analysis.label_noise import label_noise

ROWS = 4_000


@pytest.fixture
def listed(as_data):
    def run(y, predicted, index=None):
        index = np.arange(len(y)) if index is None else index
        data = as_data(np.zeros((len(y), 1)), y)
        return label_noise(data, index, predicted[index], np.arange(len(y)) + 2)

    return run


@pytest.fixture
def votes(rng):
    chance = expit(5 * rng.normal(size=ROWS))
    return rng.random(ROWS) < chance, np.c_[1 - chance, chance]


def test_flipped_labels_are_listed_worst_first(listed, votes, rng):
    y, proba = votes
    flipped = rng.random(ROWS) < 0.05
    finding = listed(y ^ flipped, proba)
    rows = np.array(finding.rows) - 2
    assert flipped[rows].mean() > 0.8
    assert flipped[rows].sum() > 0.5 * flipped.sum()
    assert np.all(np.diff(proba[rows, (y ^ flipped)[rows].astype(int)]) >= 0)
    assert "mislabelled" in finding.message
    again = rng.permutation(np.tile(np.arange(ROWS), 2))
    assert listed(y ^ flipped, proba, again).rows == finding.rows


def test_misses_that_the_model_expects_are_not_called_wrong(listed, votes, rng):
    y, proba = votes
    assert listed(y, proba) is None
    assert "mislabelled" not in listed(y ^ (rng.random(ROWS) < 0.05), 0.05 + 0.9 * proba).message
    assert listed(y, proba.round()) is None
    assert listed(rng.permutation(y), proba) is None


def test_outlying_targets(listed, rng):
    mean = rng.uniform(1, 10, ROWS)
    y = mean * rng.normal(1, 0.1, ROWS)
    assert listed(y, mean) is None
    y[[7, 70]] += [20, 100]
    assert listed(y, mean).rows == (72, 9)


def test_rare_classes(look, rng):
    y = np.array(["cat"] * 60 + ["dog"] * 56 + ["Dog"] + ["eel"] * 3)
    finding = look(rng.normal(size=(120, 3)), y)[0]["rare_class"]
    assert "'Dog' (1 row) and 'eel' (3 rows)" in finding.message
    assert finding.rows == (118, 119, 120, 121)
    assert not look(rng.normal(size=(15, 3)), np.arange(15) % 2)[0]


def draw(rng, rows, warmer=0.0, towns="abc"):
    X = pd.DataFrame(rng.normal(size=(rows, 2)), columns=["heat", "wind"])
    X = X.assign(heat=X["heat"] + warmer, town=rng.choice(list(towns), rows))
    return X, X["wind"].to_numpy() + rng.normal(size=rows)


def test_shift_names_the_columns(look, as_data, rng):
    X, y = draw(rng, 500)
    assert not look(X, y, test=as_data(*draw(rng, 200)))[0]
    kinds, found = look(X, y, test=as_data(*draw(rng, 200, warmer=1.5, towns="bcd")))
    assert kinds["shift"].columns == ("heat", "town")
    assert kinds["shift"].figures["auc_apart"] > 0.8
    assert list(kinds) == ["shift"]
    assert found.data.groups is None


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_overlap_beyond_chance(look, as_data, rng, container):
    X, y = rng.normal(size=(500, 3)), rng.integers(0, 2, 500)
    test = as_data(container(X[350:]), y[350:])
    finding = look(container(X[:400]), y[:400], test=test)[0]["shift"]
    assert finding.serious
    assert finding.figures["overlap"] == 50
    X = X.round()
    assert not look(container(X[:350]), y[:350], test=as_data(container(X[350:]), y[350:]))[0]
