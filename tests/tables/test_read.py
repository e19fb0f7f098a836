import bz2
import gzip
import io
import json
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from goodfit import InputError, read_table
from goodfit.tables import text as text_module
from goodfit.tables.options import ReadOptions
from goodfit.tables.read import load_table


def csv(frame, **options):
    return frame.to_csv(index=False, lineterminator="\n", **options)


SAVED_AS = {
    "plain": csv,
    "tabs": lambda frame: csv(frame, sep="\t"),
    "decimal commas": lambda frame: csv(frame, sep=";", decimal=",", date_format="%d.%m.%Y"),
    "quoted decimal commas": lambda frame: csv(frame, decimal=","),
    "declared separator": lambda frame: "sep=|\n" + csv(frame, sep="|"),
    "bzip2": lambda frame: bz2.compress(csv(frame).encode(), 1),
    "gzip": lambda frame: gzip.compress(csv(frame).encode()),
    "utf-16": lambda frame: csv(frame, sep="\t").encode("utf-16"),
    "byte-order mark": lambda frame: csv(frame, quoting=1).encode("utf-8-sig"),
    "windows": lambda frame: csv(frame).replace("\n", "\r\n").encode("cp1252"),
    "mixed line ends": lambda frame: csv(frame).replace("\n", "\r\n", 3).replace("e\n", "e\r", 3),
    "no last line end": lambda frame: csv(frame).rstrip(),
    "title": lambda frame: "Sales, by city\nExported,2024-05-01\n\n" + csv(frame),
    "padded title": lambda frame: "Sales,,,,,\nWhere,Figures,,,,\n" + csv(frame),
    "units": lambda frame: csv(frame).replace("\n", "\n,$,-,,,\n", 1),
    "dashes for units": lambda frame: csv(frame).replace("\n", "\n,-,-,,,\n", 1),
    "no-break spaces": lambda frame: csv(frame).replace("São ", "São\xa0"),
    "totals": lambda frame: csv(frame) + f"Total,{frame.price.sum():.0f},,,,\n",
    "blank rows": lambda frame: csv(frame).replace("\n", "\n\n   \n,,,,,\n", 5) + "\n\n",
    "trailing separator": lambda frame: csv(frame).replace("\n", ",\n"),
    "trailing on rows": lambda frame: csv(frame).replace("\n", ",\n").replace(",\n", "\n", 1),
    "trailing on header": lambda frame: csv(frame).replace("\n", ",\n", 1),
    "padded header": lambda frame: csv(frame.rename(columns=" {} ".format)),
    "space after commas": lambda frame: csv(frame, quoting=1).replace('","', '", "'),
    "month first": lambda frame: csv(frame, date_format="%m/%d/%y"),
    "month names": lambda frame: csv(frame, date_format="%B %d, %Y"),
    "thousands": lambda frame: csv(frame.assign(visits=frame.visits.map("{:,}".format))),
    "currency": lambda frame: csv(frame.assign(price=frame.price.map("${:,.2f}".format))),
    "json lines": lambda frame: frame.to_json(orient="records", lines=True, date_format="iso"),
    "json array": lambda frame: frame.to_json(orient="records", indent=1, date_format="iso"),
    "json columns": lambda frame: frame.to_json(date_format="iso"),
    "json rows": lambda frame: frame.to_json(orient="index", indent=1, date_format="iso"),
    "json split": lambda frame: frame.to_json(orient="split", date_format="iso"),
    "json table": lambda frame: frame.to_json(orient="table", index=False),
    "json lists": lambda frame: json.dumps(frame.to_dict("list"), default=str),
    "feather": lambda frame: frame.to_feather(file := io.BytesIO()) or file.getvalue(),
    "parquet": lambda frame: frame.set_axis(frame.index[::-1].tolist()).to_parquet(),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_every_form_gives_the_same_table(form, shop, write):
    assert_frame_equal(read_table(write(SAVED_AS[form](shop))), shop)


def test_workbook_with_a_cover_a_title_and_an_error_cell(shop, tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"about": ["Sales"]}).to_excel(book, sheet_name="Cover", index=False)
        shop.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
        book.sheets["Data"]["B1"], book.sheets["Data"]["C4"] = "Sales", "#DIV/0!"
    table = load_table(path)
    shop.loc[0, "price"] = np.nan
    assert_frame_equal(table.frame, shop)
    assert table.rows[0] == 4
    assert "'Data'" in table.notes[0]
    assert read_table(path, sheet="cover").about.tolist() == ["Sales"]


def test_parquet_folder_keeps_its_partitions(shop, tmp_path):
    shop = shop.assign(year=np.repeat([9, 10], 20))
    shop.to_parquet(tmp_path, partition_cols=["year"])
    (tmp_path / "_SUCCESS").touch()
    assert_frame_equal(read_table(tmp_path), shop)


def test_parquet_files_may_differ_in_columns(tmp_path):
    pd.DataFrame({"a": [1]}).to_parquet(tmp_path / "1.parquet")
    pd.DataFrame({"b": ["x"], "a": [2.5], "c": [[1]]}).to_parquet(tmp_path / "2.parquet")
    table = load_table(tmp_path)
    assert_frame_equal(table.frame, pd.DataFrame({"a": [1, 2.5], "b": [None, "x"]}))
    assert "'c'" in table.notes[0]


def test_standard_input(shop, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(SAVED_AS["gzip"](shop))))
    assert_frame_equal(read_table("-"), shop)


def test_nested_and_ragged_records(write):
    frame = read_table(write('{"a": {"b": 1}, "c": [1, 2]}\n\n{"d": "x", "a": {"b": 2.5}}\n'))
    expected = pd.DataFrame({"a.b": [1, 2.5], "c": ["[1, 2]", None], "d": [None, "x"]})
    assert_frame_equal(frame, expected)


@pytest.mark.parametrize(
    ("content", "names"),
    [
        (",a,b\nx,1,2\ny,3,4\n", ["column 1", "a", "b"]),
        (",a,b\nx,u,v\ny,w,z\n", ["column 1", "a", "b"]),
        ('"a","b"\n"x",1,2\n"y",3,4\n', ["column 1", "a", "b"]),
        ("0,1,2\n5,6,7\n8,9,1\n", ["0", "1", "2"]),
        ("People\nland,2019,2020\nx,1,2\ny,3,4\n", ["land", "2019", "2020"]),
        ("By,Ann\nFor,Bob\n\nx,y\n1,2\n3,4\n", ["x", "y"]),
        ("x,y\n\n1,2\n\n3,4\n", ["x", "y"]),
        ("x,y,z\na,,\nb,3,4\n", ["x", "y", "z"]),
        ("x\n1.5\n2.5\n", ["x"]),
    ],
)
def test_header_is_found(content, names, write):
    frame = read_table(write(content))
    assert (frame.columns.tolist(), len(frame)) == (names, 2)


def test_one_column(write):
    assert read_table(write("x\n1,5\n2\n-3,25\n")).x.tolist() == [1.5, 2, -3.25]
    assert read_table(write("x\na\nb;c\nd\ne\n")).x.tolist() == ["a", "b;c", "d", "e"]


def test_rows_of_words_among_numbers_are_data(write):
    frame = read_table(write("name,age\nAnn,n/a\nBob,n/a\nCy,3\nDi,4\nEd,5\n"))
    assert frame.name.tolist() == ["Ann", "Bob", "Cy", "Di", "Ed"]


def test_what_was_read(write):
    table = load_table(write('Title\n\n Size ,note\n1,"two\nlines"\n\nn/a,x\n3,y\n'))
    assert table.rows.tolist() == [4, 6, 7]
    assert table.describe() == "3 rows, 2 columns (1 number, 1 text)"
    assert table.notes == [
        "Skipped 1 title row above the header in row 3.",
        "Took 'n/a' as missing: 1 cell in 'Size'.",
    ]
    assert table.column("SI_ZE ") == "Size"
    with pytest.raises(InputError, match="Did you mean 'Size'"):
        table.column("sise")


def test_labels_keep_their_spelling(write):
    path = write("a,b\nTRUE,1.0\nFALSE,0.0\n")
    assert load_table(path, target="A").labels == {True: "TRUE", False: "FALSE"}
    assert load_table(path, target="b").labels == {1: "1.0", 0: "0.0"}


def test_a_second_table_is_read_like_the_first(write):
    table = load_table(write("B,extra,A\n1,x,\n2,y,\n"), kinds={"a": "date", "b": "text"})
    assert table.frame.dtypes.astype(str).to_dict() == {"a": "datetime64[us]", "b": "str"}


def test_a_dropped_column_cannot_get_in_the_way(write):
    table = load_table(write("a,b\n01/02/2024,1\n"), ReadOptions(drop=["A"]))
    assert table.frame.columns.tolist() == ["b"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (" \n\n", "empty"),
        ("a,b\n", "no rows"),
        ("a,b,a \n1,2,3\n", "2 columns are named 'a'"),
        ("a,b,c\n1,2,3\n4,5", "Row 3 .* cut off"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "Row 3 .* quotes"),
        ('a,b\n1,x\n2,"y\n3,z\n', "quote opens in row 3"),
        ("5.1,3.5,setosa\n4.9,3.0,setosa\n", "not column names"),
        ('{"a": 1}\n{"a": ', "Line 2 .* cut off"),
        (gzip.compress(b"a,b\n" + b"1,2\n" * 99)[:-9], "cut off"),
        (pd.DataFrame({"a": [1]}).to_parquet()[:-9], "cut off"),
        (b"<stata_dta><header>", "damaged"),
        (b"ARROW1\0\0 and no more", "damaged"),
        (b"PK\x03\x04 and no more", "damaged"),
        (bytes(range(256)) * 9, "not text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_bad_files_name_the_cause(content, message, write):
    with pytest.raises(InputError, match=rf"Cannot read .*table\.csv.*{message}"):
        read_table(write(content))


def test_a_missing_file_and_a_folder_without_parquet(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="without Parquet"):
        read_table(tmp_path)


def test_another_code_page(write):
    path = write("город,n\nМосква,1\n".encode("cp1251"))
    assert read_table(path, encoding="cp1251")["город"].tolist() == ["Москва"]


cell = st.text('ab,;"\n é', max_size=6).map("<{}>".format)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.tuples(cell, st.floats(allow_nan=False)), min_size=1, max_size=30))
def test_cells_survive_a_round_trip(tmp_path_factory, rows):
    frame = pd.DataFrame([*rows, ("<>", 0.5)], columns=["text", "number"])
    frame.to_csv(path := tmp_path_factory.mktemp("trip") / "table.csv", index=False)
    assert_frame_equal(read_table(path), frame, check_exact=True)


def test_a_quoted_cell_may_span_two_runs(write, monkeypatch):
    monkeypatch.setattr(text_module, "CHUNK_LENGTH", 50)
    frame = pd.DataFrame({"n": range(60), "note": "one\ntwo\n\nthree"})
    table = load_table(write(csv(frame)))
    assert_frame_equal(table.frame, frame)
    assert table.rows.tolist() == list(range(2, 62))


@pytest.mark.filterwarnings("error::UserWarning")
def test_real_tables_agree_with_pandas(shared):
    folder = shared / "data" / "tables"
    for entry in json.loads((folder / "index.json").read_text()):
        expected = pd.read_csv(folder / entry["file"], keep_default_na=False, na_values=[""])
        for name in expected.select_dtypes("str"):
            texts = expected[name].str.strip()
            expected[name] = pd.to_datetime(texts) if name == entry["time"] else texts
        frame = read_table(folder / entry["file"])
        assert frame.columns.equals(expected.columns)
        numbers = expected.select_dtypes("number").columns
        np.testing.assert_allclose(frame[numbers], expected[numbers], rtol=1e-12)
        assert_frame_equal(frame.drop(columns=numbers), expected.drop(columns=numbers))


def test_commas_part_the_names_of_columns_unless_one_is_called_that(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text('a,b,c,"a,c"\n1,2,3,4\n5,6,7,8\n')
    assert list(read_table(path, drop="A, b")) == ["c", "a,c"]
    assert list(read_table(path, drop=["a,c"])) == ["a", "b", "c"]


@pytest.mark.parametrize(
    "text",
    [
        "kind x y\nred 1.5 2\nblue 30 4\n",
        "  kind     x   y \n   red   1.5   2 \n  blue    30   4 \n",
        '"kind" "x" "y"\n"1" "red" 1.5 2\n"2" "blue" 30 4\n',
    ],
)
def test_spaces_part_columns(tmp_path, text):
    (tmp_path / "table.txt").write_text(text)
    found = read_table(tmp_path / "table.txt")[["kind", "x", "y"]]
    assert found.to_dict("list") == {"kind": ["red", "blue"], "x": [1.5, 30], "y": [2, 4]}


@pytest.mark.parametrize(
    "text", ["full name\nAda King\nAlan Kay\n", "net weight\n15 kg\n9 kg\n", "sum\n1 234\n2 500\n"]
)
def test_spaces_in_a_lone_column_part_nothing(tmp_path, text):
    (tmp_path / "table.txt").write_text(text)
    assert read_table(tmp_path / "table.txt").shape == (2, 1)


def test_a_name_with_spaces_above_spaced_numbers_is_an_error(tmp_path):
    (tmp_path / "table.txt").write_text("net weight x y\n1 2 3\n4 5 6\n")
    with pytest.raises(InputError, match="has 3 cells, but the header has 4"):
        read_table(tmp_path / "table.txt")


def test_a_few_decimals_with_a_unit_are_numbers_and_not_labels(tmp_path):
    (tmp_path / "table.csv").write_text("weight,term\n1.5 kg,36 months\n2 kg,60 months\n")
    found = read_table(tmp_path / "table.csv").to_dict("list")
    assert found == {"weight": [1.5, 2], "term": ["36 months", "60 months"]}


@pytest.mark.parametrize("symbol", "−°µ²±—✓✅½×≥→…£§━")
def test_symbols_in_utf_8_are_read_as_they_were_written(tmp_path, symbol):
    path = tmp_path / "table.csv"
    for rows, times in [(2, 1), (2, 3), (40, 1), (40, 3)]:
        cells = [f"{symbol * times}{row}.5x" for row in range(rows)]
        path.write_text("a,b\n" + "".join(f"{cell},1\n" for cell in cells), encoding="utf-8")
        assert read_table(path, text="a")["a"].tolist() == cells
