import gzip
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from goodfit import InputError, read_table
from goodfit.tables import limits, text
from goodfit.tables.read import load_table

ROWS = 20_000


@pytest.fixture
def visits(tmp_path):
    frame = pd.DataFrame({"n": range(ROWS), "person": np.arange(ROWS) % 2000})
    frame.to_csv(tmp_path / "visits.csv", index=False)
    frame.to_parquet(tmp_path / "visits.parquet", row_group_size=3000)
    return tmp_path / "visits.csv"


def test_a_sample_is_uniform_ordered_and_stated(visits):
    table = load_table(visits, most_rows=2000)
    assert table.describe().startswith("2,000 of 20,000 rows")
    assert table.notes == ["Drew 2,000 of the 20,000 rows at random (seed 0)."]
    assert table.frame.n.is_monotonic_increasing
    assert (table.rows == table.frame.n + 2).all()
    per_tenth = np.bincount(table.frame.n // 2000)
    assert abs(per_tenth - 200).max() < 50
    other = load_table(visits, most_rows=2000, seed=1)
    assert 130 < len(np.intersect1d(table.rows, other.rows)) < 270


@pytest.mark.parametrize("group", [None, "Person"])
def test_a_sample_does_not_depend_on_blocks_or_format(visits, group, monkeypatch):
    expected = load_table(visits, most_rows=1005, group=group).frame
    monkeypatch.setattr(text, "CHUNK_LENGTH", 5000)
    for path in visits, visits.with_suffix(".parquet"):
        assert_frame_equal(load_table(path, most_rows=1005, group=group).frame, expected)


def test_groups_are_whole(visits):
    sizes = load_table(visits, most_rows=1005, group="person").frame.person.value_counts()
    assert sizes.tolist() == [10] * 100
    with pytest.raises(InputError, match="One group alone"):
        load_table(visits, most_rows=5, group="person")


def test_only_the_commands_sample(visits, monkeypatch):
    monkeypatch.setattr(limits, "memory", lambda: 10**7)
    assert len(load_table(visits).frame) == 1000
    assert len(read_table(visits)) == ROWS
    monkeypatch.setattr(limits, "memory", lambda: 10**6)
    with pytest.raises(InputError, match="draws a sample"):
        read_table(visits)


def test_twenty_thousand_columns(write):
    values = np.random.default_rng(0).integers(100, size=(3, 20_000)) / 4
    lines = [[f"g{n}" for n in range(20_000)], *values.astype(str)]
    np.testing.assert_array_equal(read_table(write("\n".join(map(",".join, lines)))), values)


CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9, 2 * 10**9))
from goodfit.tables.read import InputError, load_table
for path in sys.argv[1:]:
    try:
        print(load_table(path).describe())
    except InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_limits_hold_under_a_memory_cap(write, tmp_path):
    book = pytest.importorskip("openpyxl").Workbook()
    book.active["A1"], book.active["XFD1048576"] = "a", 1
    book.save(tmp_path / "corners.xlsx")
    header, rows = gzip.compress(b"a,b\n"), b"x" * 998 + b",1\n"
    files = {
        "line longer than": write(header + gzip.compress(b"1" * 10**6) * 4000, "line.gz"),
        "200 times its size": write(header + gzip.compress(rows * 1000) * 4000, "rows.gz"),
        "limit is 100,000": write("a," * 200_000 + "\n", "wide.csv"),
        "limit": tmp_path / "corners.xlsx",
        "200,000 of 300,000 rows": write("a,b\n" + "1,2\n" * 300_000, "long.csv"),
    }
    output = subprocess.check_output([sys.executable, "-c", CAPPED, *files.values()], text=True)
    for expected, line in zip(files, output.splitlines(), strict=True):
        assert expected in line
