import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge

from goodfit.checks.run import inspect
from goodfit.core.validate import study_data


def model_for(y):
    return Ridge() if np.asarray(y).dtype.kind == "f" else LogisticRegression()


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def as_data():
    """`as_data(X, y)`, in which a target of floats is a quantity and any other holds classes."""
    return lambda X, y, **declared: study_data(model_for(y), X, y, **declared)[0]


@pytest.fixture
def look(as_data):
    """`look(X, y)` gives the findings by kind, and the inspection. Rows are numbered from 2."""

    def run(X, y, groups=None, time=None, model=None, **options):
        data = as_data(X, y, groups=groups, time=time)
        options = {"seed": 0, "n_jobs": 1, "row_numbers": np.arange(len(data)) + 2} | options
        found = inspect(model_for(y) if model is None else model, data, **options)
        if "checks" not in options:
            assert not [why for why in found.skipped.values() if why.startswith("failed")]
        return {finding.kind: finding for finding in found.findings}, found

    return run


@pytest.fixture
def subjects(rng):
    """Ten rows for each of 60 subjects, shuffled, with a label that the inputs cannot foretell."""
    subject = rng.permutation(np.repeat(np.arange(60), 10))
    X = rng.normal(size=(60, 8))[subject] + 0.15 * rng.normal(size=(600, 8))
    return X, rng.permutation(np.arange(60) % 2)[subject], subject
