import numpy as np

from goodfit.checks.run import CHECKS
from goodfit.engine.evaluator import Evaluator


def test_one_failing_check_ends_nothing(look, subjects):
    def broken(case):
        raise RuntimeError("no luck")

    kinds, found = look(*subjects[:2], checks=(broken, *CHECKS))
    assert "grouped_rows" in kinds
    assert found.skipped["broken"] == "failed: RuntimeError: no luck"
    assert kinds["failed_check"].serious
    assert found.could_not_check == ["broken"]
    assert found.skipped["shift"] == "there are no test rows"


def test_a_check_that_lacks_rows_differs_from_one_that_does_not_apply(look, rng):
    kinds, found = look(rng.normal(size=(30, 3)), rng.normal(size=30))
    assert not kinds
    assert found.could_not_check == ["time_order", "target_leak"]
    assert {"shift", "rare_class"} < found.skipped.keys()


def test_nothing_is_fitted_without_a_suspect(look, rng, monkeypatch):
    monkeypatch.delattr(Evaluator, "measure")  # a check that fitted would now fail
    X = rng.normal(size=(500, 10))
    assert not look(X, X[:, :3].sum(axis=1))[0]


def test_the_table_is_untouched_and_test_rows_change_nothing_else(look, as_data, subjects, rng):
    X, y, _ = subjects
    before = X.copy()
    kinds, alone = look(X, y)
    again, beside = look(X, y, test=as_data(rng.normal(3, size=(300, 8)), y[:300]))
    assert again.pop("shift")
    assert again == kinds
    assert np.array_equal(alone.data.groups, beside.data.groups)
    assert np.array_equal(X, before)
