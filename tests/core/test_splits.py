import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GroupKFold, KFold, RepeatedKFold, TimeSeriesSplit

from goodfit import InputError
from goodfit.core.splits import draw_splits, subsample
from goodfit.core.validate import study_data

quick = settings(derandomize=True, deadline=None, max_examples=40)


def table(rows, seed=0, classes=0, **per_row):
    rng = np.random.default_rng(seed)
    y = np.sort(rng.permutation(rows) % classes) if classes else rng.normal(size=rows)
    model = LogisticRegression() if classes else Ridge()
    return study_data(model, rng.normal(size=(rows, 2)), y, **per_row)[0]


@quick
@given(st.integers(20, 200), st.integers(2, 10), st.integers(2, 4), st.integers(0, 99))
def test_folds_hold_every_row_out_once_and_share_out_each_class(rows, folds, classes, seed):
    data = table(rows, seed, classes)
    splits = draw_splits(data, folds, seed, repeats=2)
    assert [len(each) for each in splits.rounds()] == [folds, folds]
    assert sorted(np.concatenate([test for _, test in splits[:folds]])) == list(range(rows))
    for train, test in splits:
        assert sorted([*train, *test]) == list(range(rows))
    counts = np.array([np.bincount(data.target[test], minlength=classes) for _, test in splits])
    assert np.ptp(counts, axis=0).max() <= 1


@quick
@given(st.integers(3, 30), st.sampled_from([5, 0.25, GroupKFold(3)]), st.integers(0, 99))
def test_no_group_is_on_both_sides(count, cv, seed):
    groups = np.random.default_rng(seed).permutation(120) % count
    for train, test in draw_splits(table(120, classes=2, groups=groups), cv, seed):
        assert len(test)
        assert not set(groups[train]) & set(groups[test])


@quick
@given(st.integers(4, 100), st.sampled_from([5, 0.25]), st.integers(0, 99))
def test_training_rows_come_strictly_before_held_out_ones(moments, cv, seed):
    time = np.random.default_rng(seed).permutation(100) % moments
    for train, test in draw_splits(table(100, time=time), cv, seed):
        assert time[train].max() < time[test].min()


def test_a_splitter_that_looks_ahead_gets_the_rows_in_time_order():
    time = np.random.default_rng(0).permutation(60)
    for train, test in draw_splits(table(60, time=time), TimeSeriesSplit(3), 0):
        assert time[train].max() < time[test].min()


def test_a_splitter_gives_its_own_splits():
    splitter = RepeatedKFold(n_splits=3, n_repeats=2, random_state=1)
    data = table(30)
    for ours, theirs in zip(draw_splits(data, splitter, 0), splitter.split(data.X), strict=True):
        np.testing.assert_array_equal(ours.test, theirs[1])


@pytest.mark.filterwarnings("ignore:The groups parameter is ignored")
def test_a_splitter_that_ignores_the_groups_is_refused():
    with pytest.raises(InputError, match="same groups on both sides"):
        draw_splits(table(40, groups=np.arange(40) % 5), KFold(4), 0)


@pytest.mark.parametrize("cv", [1, 0, 1.5, -0.1, "five", KFold(99), []])
def test_bad_cv_is_refused(cv):
    with pytest.raises(InputError, match="cv"):
        draw_splits(table(40), cv, 0)


def test_a_sample_of_rows_sorted_by_class_holds_each_class_in_proportion():
    data = table(300, classes=3)
    counts = np.bincount(data.target[subsample(data, 30, np.random.default_rng(0))])
    assert counts.tolist() == [10, 10, 10]
