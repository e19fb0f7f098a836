"""Files that could pass for another table give the right one, or a refusal with the cause."""

import gc
import warnings
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from goodfit import InputError, read_table
from goodfit.tables import text
from goodfit.tables.options import ReadOptions
from goodfit.tables.read import load_table

nan = np.nan


@pytest.fixture
def column(write):
    def column(*cells, **options):
        content = "v,w\n" + "".join(f'"{cell}",x\n' for cell in cells)
        return read_table(write(content), **options).v.tolist()

    return column


@pytest.fixture
def workbook(tmp_path):
    def workbook(*rows, merged=()):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        for cells in merged:
            book.active.merge_cells(cells)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return workbook


@pytest.mark.parametrize("cells", [("2.5M", "700", "1.1M"), ("7%", "0.4", "9%")])
def test_a_unit_on_some_cells_is_not_dropped(cells, column):
    with warnings.catch_warnings(action="ignore"):
        assert column(*cells) == list(cells)
    with pytest.raises(InputError, match=f"'{cells[1]}' in row 32"):
        column(*(f"{n}.5{cells[0][-1]}" for n in range(30)), cells[1])


def test_zero_a_sentinel_and_an_amount_need_no_unit(column):
    np.testing.assert_array_equal(column("7%", "0", "-9.0", missing="-9"), [7, 0, nan])
    assert column("$5", "6", "$7") == [5, 6, 7]


def test_codes_with_a_point_stay_as_spelt(column):
    assert column("401.10", "042.0", "401.1") == ["401.10", "042.0", "401.1"]
    assert column("0.5", "0", "0.5e1") == [0.5, 0, 5]


@pytest.mark.parametrize("mark", "-/.")
def test_a_short_year_may_come_first(mark, column):
    cells = [day.replace("-", mark) for day in ("22-03-28", "22-04-02", "21-11-15")]
    with pytest.raises(InputError, match=r"ambiguous.*ymd"):
        column(*cells)
    assert column(*cells, dates="ymd")[0] == pd.Timestamp("2022-03-28")


def test_short_years_that_leave_no_doubt(column):
    assert column("98-03-28", "02-04-02")[1] == pd.Timestamp("2002-04-02")
    assert column("28/03/22", "02/04/22")[1] == pd.Timestamp("2022-04-02")


def test_na_among_regions_and_among_other_words(column):
    assert column("LATAM", "NA", "APAC") == ["LATAM", "NA", "APAC"]
    assert pd.isna(column("YES", "NA", "NO")[1])


def test_a_sentinel_is_found_by_its_value(column, write):
    found = column("-99.0", "-9.9e1", "-99.5", "1", missing="-99")
    np.testing.assert_array_equal(found, [nan, nan, -99.5, 1])
    np.testing.assert_array_equal(column("-99,00", "1,5", missing="-99"), [nan, 1.5])
    typed = write(pd.DataFrame({"v": [-99.0, 1.125], "w": Decimal("1.125")}).to_parquet())
    found = read_table(typed, missing="-99.0", decimal=",")
    np.testing.assert_array_equal(found, [[nan, 1.125], [1.125, 1.125]])


def test_a_few_numbers_and_a_word_are_levels(column):
    with pytest.warns(UserWarning, match="'unknown' in row 92"):
        assert column(*"123" * 30, "unknown") == [*"123" * 30, "unknown"]


def test_stored_numbers_beside_text(workbook, write):
    path = workbook(["v", "w", "c"], [4.321, 4.321, 1.5], ["0,5", "n/a", "a"], [2, 1, "b"])
    found = read_table(path)
    np.testing.assert_array_equal(found[["v", "w"]], [[4.321, 4.321], [0.5, nan], [2, 1]])
    assert found.c.tolist() == ["1.5", "a", "b"]
    assert read_table(write('{"v": 4.321}\n{"v": "0,5"}\n')).v.tolist() == [4.321, 0.5]


def test_merged_cells_repeat_their_value(workbook):
    rows = [["Sales"], ["area", "a", "b"], ["East", 1, 2], [None, 3], ["West", 5, None]]
    found = read_table(workbook(*rows, merged=["A1:C1", "A3:A4", "C3:C4", "B5:C5"]))
    assert found.to_numpy().tolist() == [["East", 1, 2], ["East", 3, 2], ["West", 5, 5]]


@pytest.mark.parametrize(
    "content",
    [
        'v\tw\na\t1\n"b\t2\nc\t3\n5 inch"\t4\nd\t5\n',
        'v,w\na,1\n"b,2\nc,3\nso "to" speak,4\nd,5\n',
    ],
)
def test_stray_quotes_that_pair_up(content, write):
    with pytest.raises(InputError, match="quote in row 3"):
        read_table(write(content))


def sales(rows, sep=","):
    lines = [f'shop {n}{sep}{n % 7 + 1}{sep}"{1000.25 + n:,}"\n' for n in range(rows)]
    sums = sum(n % 7 + 1 for n in range(rows)), sum(1000.25 + n for n in range(rows))
    return f"shop{sep}staff{sep}sales\n" + "".join(lines), sums


@pytest.mark.parametrize("rows", [12, 6000])
@pytest.mark.parametrize(
    "ending",
    [
        "All shops,{0},{1}\n",
        ",,{1}\n",
        'Total (net),,"{1:,.0f}"\n\nSource: the books,,\nPrinted,today,\n',
    ],
)
def test_totals_are_known_by_their_sums(rows, ending, write, monkeypatch):
    monkeypatch.setattr(text, "CHUNK_LENGTH", 50_000)
    content, sums = sales(rows)
    table = load_table(write(content + ending.format(*sums)))
    assert len(table.frame) == rows
    assert f"totals in row {rows + 2:,}" in table.notes[0]


@pytest.mark.parametrize("rows", [12, 6000])
def test_a_shop_called_total_is_data(rows, write):
    table = load_table(write(sales(rows)[0] + "Total,3,1200.5\n"))
    assert table.frame.shop.iloc[-1] == "Total"
    assert f"Kept row {rows + 2:,}" in table.notes[0]


def test_small_counts_that_happen_to_add_up_are_data(write):
    counts = [0, 1, 0, 0, 1, 0, 0, 2]
    assert read_table(write("g,n\n" + "".join(f"a,{n}\n" for n in counts))).n.tolist() == counts


def test_totals_with_points_between_thousands(write):
    body = "".join(f"s;{n}\n" for n in ("900", "1.100", "800", "1.200", "1.000", "5.000"))
    assert len(read_table(write("a;b\n" + body), decimal=",")) == 5


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(2, 40), st.integers(0, 1000))
def test_random_rows_are_never_taken_for_totals(tmp_path_factory, rows, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"a": rng.integers(-3, 4, rows), "b": rng.lognormal(0, 2, rows)})
    frame.to_csv(path := tmp_path_factory.mktemp("sums") / "table.csv", index=False)
    assert len(read_table(path)) == rows


@pytest.mark.parametrize("version", [114, 118])
def test_stata_with_labels_for_some_values(version, tmp_path):
    frame = pd.DataFrame({"x": [0.5, nan], "job": [1, 2], "day": pd.Timestamp("2024-03-01")})
    labels = {"job": {1: "cook"}}
    frame.to_stata(tmp_path / "t", version=version, write_index=False, value_labels=labels)
    found = read_table(tmp_path / "t")
    pd.testing.assert_frame_equal(found, frame.assign(job=["cook", "2"]), check_dtype=False)


def test_a_table_without_a_header(write, workbook):
    expected = {"column 1": [5.1, 4.9], "column 2": ["a", "b"]}
    with pytest.raises(InputError, match="--no-header"):
        read_table(path := write("\n5.1,a\n4.9,b\n"))
    assert read_table(path, header=False).to_dict("list") == expected
    assert read_table(workbook([5.1, "a"], [4.9, "b"]), header=False).to_dict("list") == expected


@pytest.mark.parametrize("role", [{"target": "y"}, {"group": "Y"}, {"needed": ["x,y"]}])
def test_a_needed_column_cannot_be_dropped(role, write):
    with pytest.raises(InputError, match="--drop names 'y'"):
        load_table(write("x,y,z\n1,2,3\n"), ReadOptions(drop=["y,z"]), **role)


def test_optional_columns(write):
    optional = {"b": "text", "absent": "text"}
    table = load_table(write("a,B,c\n1,2,3\n"), kinds={"a": "number"}, optional=optional)
    assert table.frame.to_dict("list") == {"a": [1], "b": ["2"]}


@pytest.mark.parametrize("content", ["a,b\n1,2\n", '{"a": 1}\n'])
def test_no_file_is_left_open(content, write):
    gc.collect()
    with warnings.catch_warnings(record=True, action="always", category=ResourceWarning) as seen:
        read_table(write(content))
        gc.collect()
    assert not seen
