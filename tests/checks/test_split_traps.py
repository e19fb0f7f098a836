"""Copies, subjects and time: the traps that change the splits."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from goodfit.cli.advice import for_command
from goodfit.core.splits import draw_splits, hold_out


def same_partition(first, second):
    return len(set(zip(first, second, strict=True))) == len(set(first)) == len(set(second))


def series(rng, rows=400):
    """A level that wanders, and that only the date tells."""
    frame = pd.DataFrame({"a": rng.normal(size=rows), "b": rng.normal(size=rows)})
    level = rng.normal(size=rows).cumsum()
    y = frame["a"].to_numpy() + 3 * level / level.std()
    return frame.assign(when=pd.date_range("2020", periods=rows)), y


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array, pd.DataFrame, pl.DataFrame])
def test_every_row_twice(look, rng, container):
    X = rng.normal(size=(150, 5))
    y = X[:, 0] + rng.normal(size=150)
    kinds, found = look(container(np.r_[X, X]), np.r_[y, y])
    assert list(kinds) == ["duplicates"]
    finding = kinds["duplicates"]
    assert finding.serious
    assert finding.rows == tuple(range(152, 302))
    assert "row 152 repeats row 2" in finding.message
    assert finding.figures["r2_without"] < 0.55 < 0.7 < finding.figures["r2_with"]
    assert same_partition(found.data.groups, np.arange(300) % 150)


def test_discrete_rows_repeat_by_chance_until_the_table_is_stacked(look, rng):
    X = rng.integers(0, 4, (600, 4))
    y = (X.sum(axis=1) + rng.integers(0, 3, 600)).astype(float)
    assert not look(X, y)[0]
    assert "duplicates" in look(np.r_[X, X], np.r_[y, y])[0]


@pytest.mark.parametrize("change", ["jitter", "edit"])
def test_near_copies(look, rng, change):
    X = rng.normal(size=(300, 10))
    y = X[:, 0] + rng.normal(size=300)
    again = X[:90] + (1e-3 * rng.normal(size=(90, 10)) if change == "jitter" else 9 * np.eye(10)[4])
    kinds, found = look(np.r_[X, again], np.r_[y, y[:90]])
    assert "nearly repeat" in kinds["duplicates"].message
    assert same_partition(found.data.groups, np.arange(390) % 300)


def test_subjects_that_only_the_inputs_show(look, subjects):
    X, y, subject = subjects
    kinds, found = look(X, y)
    assert list(kinds) == ["grouped_rows"]
    figures = kinds["grouped_rows"].figures
    assert figures["auc_with"] > 0.95
    assert figures["auc_without"] < 0.7
    assert same_partition(found.data.groups, subject)
    assert not found.identifiers


@pytest.mark.parametrize("numbered_by_label", [False, True])
def test_a_subject_column_in_a_plain_array(look, subjects, numbered_by_label):
    X, y, subject = subjects
    y = (subject < 30).astype(int) if numbered_by_label else y
    kinds, found = look(np.c_[X, subject], y)
    assert list(kinds) == ["grouped_rows"]
    assert found.identifiers == ["x8"]
    assert "groups=X[:, 8]" in kinds["grouped_rows"].advice
    assert same_partition(found.data.groups, subject)


def test_the_user_overrules_subjects(look, subjects):
    X, y, subject = subjects
    frame = pd.DataFrame(X).assign(**{"patient no": [f"P{each}" for each in subject]})
    kinds, found = look(frame, y, fixed_splits=True)
    assert found.data.groups is None
    assert "--group 'patient no'" in for_command(kinds["grouped_rows"]).advice
    kinds, found = look(frame, y, keep=["patient no"])
    assert not kinds
    assert found.data.groups is None
    kinds, found = look(X, y, groups=subject)
    assert not kinds
    assert np.array_equal(found.data.groups, subject)


@pytest.mark.parametrize("spell", [lambda dates: dates, lambda dates: dates.astype(str)])
def test_a_date_in_shuffled_rows(look, rng, spell):
    frame, y = series(rng)
    order = rng.permutation(len(y))
    kinds, found = look(frame.assign(when=spell(frame["when"])).iloc[order], y[order])
    finding = kinds["time_order"]
    assert finding.columns == ("when",)
    assert finding.figures["r2_without"] < finding.figures["r2_with"] - 0.1
    assert np.array_equal(found.data.time, order)


def test_a_date_that_does_not_matter_or_is_overruled(look, rng):
    frame, y = series(rng)
    assert not look(frame, frame["a"] + rng.normal(size=len(y)))[0]
    for overruled in ({"keep": ["when"]}, {"fixed_splits": True}):
        assert look(frame, y, **overruled)[1].data.time is None
    assert not look(frame, y, time=frame["when"])[0]


def test_row_order_alone(look, rng):
    walks = rng.normal(size=(500, 4)).cumsum(axis=0)
    kinds, found = look(walks[:, 1:], walks[:, 0])
    assert list(kinds) == ["time_order"]
    assert np.array_equal(found.data.time, np.arange(500))


def test_copies_and_time_hold_together(look, rng):
    frame, y = series(rng, 300)
    kinds, found = look(pd.concat([frame, frame]), np.r_[y, y])
    assert set(kinds) == {"duplicates", "time_order"}
    for train, test in draw_splits(found.data, 5, seed=0):
        assert len(train) == np.sum(found.data.time < found.data.time[test].min())
        assert not set(train % 300) & set(test % 300)


@pytest.mark.parametrize(("own", "drift", "by_time"), [(2.0, 0.8, False), (0.5, 3.0, True)])
def test_a_panel_is_split_by_its_worse_trap(look, rng, own, drift, by_time):
    shop, week = np.tile(np.arange(30), 30), np.repeat(np.arange(30), 30)
    date = pd.Timestamp("2020") + pd.to_timedelta(7 * week, "D")
    frame = pd.DataFrame({"shop_id": shop, "date": date, "price": rng.normal(size=900)})
    y = own * rng.normal(size=30)[shop] + drift * np.sin(week / 3) + 0.2 * rng.normal(size=900)
    data = look(frame, y)[1].data
    assert (data.time is not None, data.groups is None) == (by_time, by_time)
    for train, _ in [*draw_splits(data, 5, seed=0), hold_out(data, 0.2, rng, "test")]:
        assert len(train) >= 400
    kinds, found = look(frame, y, groups=shop)
    assert found.data.time is None
    assert "cannot" in kinds["time_order"].message


def test_a_few_subjects_in_a_column_that_says_so(look, rng):
    subject, dose = np.repeat(np.arange(12), 15), np.tile(np.arange(15), 12)
    y = rng.normal(size=12)[subject] + 0.4 * dose + 0.7 * rng.normal(size=180)
    kinds, _ = look(pd.DataFrame({"Subject": subject, "dose": dose}), y)
    assert kinds["grouped_rows"].columns == ("Subject",)


@pytest.fixture
def sales(rng):
    """Sixty months for each of 12 shops, one shop after another."""
    shop, month = np.divmod(np.arange(720), 60)
    y = rng.normal(0, 20, (12, 1)) + rng.normal(1, 3, (12, 60)).cumsum(axis=1)
    dates = pd.Series(pd.date_range("2015", periods=60, freq="MS")[month])
    return shop, dates, y.ravel()


CALENDARS = {
    "numbers": lambda dates: {"year": dates.dt.year, "month": dates.dt.month},
    "names": lambda dates: {"YrSold": dates.dt.year, "MoSold": dates.dt.month_name()},
    "a date": lambda dates: {"date": dates},
    "a date as a number": lambda dates: {"date": dates.dt.strftime("%Y%m").astype(int)},
}


@pytest.mark.parametrize("calendar", CALENDARS)
@pytest.mark.parametrize("series", ["shop", "shop_id"])
def test_time_in_a_panel_that_is_sorted_by_series(look, sales, calendar, series):
    shop, dates, y = sales
    columns = CALENDARS[calendar](dates)
    X = pd.DataFrame({series: shop, **columns})
    kinds, found = look(X, y)
    assert kinds["time_order"].columns == tuple(columns)
    assert np.array_equal(found.data.time, np.arange(720) % 60)
    assert not look(X, y, keep=[*columns][:1])[0]


def test_the_year_of_building_is_no_time(look, rng):
    X = pd.DataFrame({"year": rng.integers(1900, 2000, 600), "town": rng.integers(0, 9, 600)})
    assert not look(X, X["year"] + rng.normal(0, 10, 600))[0]


def test_growth_curves_of_subjects_with_plain_numbers(look, rng):
    tree, age = np.divmod(rng.permutation(400), 10)
    height = 5 + age * rng.normal(2, 0.5, 40)[tree] + rng.normal(0, 0.5, 400)
    kinds, found = look(pd.DataFrame({"age": age, "tree": tree}), height)
    assert kinds["grouped_rows"].columns == ("tree",)
    assert same_partition(found.data.groups, tree)
    # On the same grid, a number with a smooth effect is an input.
    smooth = age * np.sqrt(tree) + rng.normal(size=400)
    assert not look(pd.DataFrame({"age": age, "dose": tree}), smooth)[0]
