import numpy as np
import pandas as pd
import pytest

from goodfit import InputError, read_table
from goodfit.tables.read import load_table

nan = np.nan


@pytest.fixture
def column(write):
    """Read cells as a column, beside one that proves nothing."""

    def column(cells, separator=",", beside="x", **options):
        rows = "".join(f'"{cell}"{separator}{beside}\n' for cell in cells)
        return read_table(write(f"a{separator}b\n{rows}"), **options)["a"]

    return column


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", "n/a", "#DIV/0!", "?", "", " 2 "], [1, nan, nan, nan, nan, 2]),
        (["1.234", "5.678"], [1.234, 5.678]),
        (["1,234", "12"], [1234, 12]),
        (["1,234", "12,5"], [1.234, 12.5]),
        (["1.234,5", "1.234"], [1234.5, 1234]),
        (["1\u00a0234,5", "1'000"], [1234.5, 1000]),
        (["12,34,567", "1"], [1234567, 1]),
        (["(1.5)", "−2", "3-", "+4", "１２"], [-1.5, -2, -3, 4, 12]),
        (["-$5", "$-6", "($7)", "$1,000.5"], [-5, -6, -7, 1000.5]),
        (["5,5 €", "6 €"], [5.5, 6]),
        (["15%", "2.5%"], [15, 2.5]),
        (["1e3", "-inf"], [1000, -np.inf]),
        ([f"{n} kg" for n in range(30)], range(30)),
        (["", "NA"], [nan, nan]),
    ],
)
def test_numbers(cells, expected, column):
    result = column(cells)
    assert result.dtype.kind in "if"
    np.testing.assert_array_equal(result, expected)


@pytest.mark.parametrize(
    "cells",
    [
        ["01234", "90210"],
        ["12345678901234567", "12345678901234568"],
        ["0x1F", "0x20"],
        ["36 months", "60 months"],
        ["1.2.10", "2.0.1"],
        ["10-24", "25-39"],
        ["None", "?", "Brick"],
        ["NA", "US", "DE"],
        ["yes", "no"],
        ["+", "-"],
        ["-", "-"],
    ],
)
def test_codes_and_labels_stay_as_spelt(cells, column):
    assert column(cells).tolist() == cells


def test_na_among_words_is_missing(column):
    assert column(["alive", "NA", "dead"]).isna().tolist() == [False, True, False]


def test_labels_that_nearly_match_are_pointed_out(write):
    table = load_table(write("a\nyes\nno\nYes.\n"))
    assert table.frame.a.tolist() == ["yes", "no", "Yes."]
    assert "'yes' and 'Yes.' in 'a'" in table.notes[0]


def test_booleans_with_a_gap(column):
    assert column(["TRUE", "", "false"]).tolist() == [True, pd.NA, False]


def test_the_cell_in_the_way_is_named(column):
    cells = [*map(str, range(30)), "about 5"]
    with pytest.raises(InputError, match="'a' holds numbers, but for 'about 5' in row 32"):
        column(cells)
    assert column(cells, missing=["about 5"]).sum() == sum(range(30))
    assert column(cells, text=["A"]).tolist() == cells


@pytest.mark.parametrize(
    ("cells", "stray"),
    [
        ([*(f"{n} kg" for n in range(30)), "5 lb"], "5 lb"),
        (["1.5", "2.5", "3.5", "4,5"], "4,5"),
        (["2024-01-31", "2024-02-01", "2024-02-02", "2024-02-30"], "2024-02-30"),
        (["13/01/2024", "14/01/2024", "15/01/2024", "01/16/2024"], "01/16/2024"),
    ],
)
def test_a_cell_that_breaks_the_columns_convention(cells, stray, column):
    with pytest.raises(InputError, match=stray):
        column(cells)


def test_numbers_that_become_categories_are_announced(column):
    with pytest.warns(UserWarning, match=r"'5\+' in row 5"):
        assert column(["1", "2", "3", "5+"] * 5).dtype == "str"


def test_a_declared_gap_may_be_a_number(column):
    np.testing.assert_array_equal(column(["-999", "1"], missing="-999"), [nan, 1])


def test_ambiguous_numbers_are_not_guessed(column):
    with pytest.raises(InputError, match=r"'1\.234' in row 2.*--decimal"):
        column(["1.234"], ";")
    with pytest.raises(InputError, match="ambiguous"):
        column(["1,234"], "\t")
    with pytest.raises(InputError, match="ambiguous"):
        column(["1.234"], beside='"1,2"')
    assert column(["1.234"], ";", decimal=",")[0] == 1234
    assert column(["1.234"], ";", decimal=".")[0] == 1.234
    assert column(["1.234"], ";", beside="0,5")[0] == 1234
    assert column(["1.234"], ";", beside="0.5")[0] == 1.234


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("2024-01-31", "2024-01-31"),
        ("2024/1/31 7:05", "2024-01-31 07:05"),
        ("2024-01", "2024-01-01"),
        ("2024-01-31T10:00:00.25Z", "2024-01-31 10:00:00.25"),
        ("2024-01-31T10:00:00-03:30", "2024-01-31 13:30"),
        ("31.01.2024", "2024-01-31"),
        ("1/31/99 12:30 AM", "1999-01-31 00:30"),
        ("1/31/24 2:30 pm", "2024-01-31 14:30"),
        ("2-Jan-24", "2024-01-02"),
        ("Tuesday, January 2, 2024", "2024-01-02"),
        ("05/05/2024", "2024-05-05"),
    ],
)
def test_dates(cell, expected, column):
    assert column([cell, ""]).tolist() == [pd.Timestamp(expected), pd.NaT]


def test_ambiguous_dates_are_not_guessed(column):
    with pytest.raises(InputError, match=r"'01/02/2024' in row 2.*--dates dmy"):
        column(["01/02/2024"])
    assert column(["01/02/2024"], dates="dmy")[0].month == 2
    assert column(["01/02/2024"], dates="mdy")[0].month == 1
    assert column(["01/02/03"], dates="ymd")[0].year == 2001
    assert column(["01/02/2024", "13/02/2024"])[0].month == 2
    assert column(["01/02/2024"], beside="02/13/2024")[0].month == 1


def test_serial_dates_are_pointed_out(write):
    (note,) = load_table(write("start_date,days\n45545,3\n45601,4\n")).notes
    assert "'start_date' as numbers" in note


def test_parquet_types(write):
    moment = pd.Timestamp("2024-01-31 10:00", tz="Europe/Paris")
    saved = {
        "at": [moment],
        "id": [2**60 + 1],
        "wait": [pd.Timedelta(minutes=1)],
        "grade": pd.Categorical(["1"]),
    }
    frame = read_table(write(pd.DataFrame(saved).to_parquet()))
    assert frame.iloc[0].tolist() == [pd.Timestamp("2024-01-31 09:00"), str(2**60 + 1), 60, "1"]
