"""Tables and logs share one parser of separators and numbers."""

import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from goodfit import diagnose_log, read_table
from goodfit.core.numbers import parse_number

SPELLINGS = {
    "plain": "{:.2f}".format,
    "grouped": "{:,.2f}".format,
    "swiss": lambda value: f"{value:,.2f}".replace(",", "'"),
    "german": lambda value: f"{value:,.2f}".translate(str.maketrans(",.", ".,")),
    "french": lambda value: f"{value:,.2f}".translate(str.maketrans(",.", "\u202f,")),
    "exponent": lambda value: f"{value:.5e}".replace(".", ","),
    "accounts": lambda value: f"({-value:,.2f})" if value < 0 else f"{value:,.2f}",
    "percent": "{:.2f} %".format,
}


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_table_and_a_log_agree(spelling, separator, tmp_path):
    values = [2500.25 - 300 * step for step in range(12)]
    rows = [f'{step}{separator}"{SPELLINGS[spelling](each)}"' for step, each in enumerate(values)]
    path = tmp_path / "run.csv"
    path.write_text("\n".join([f"epoch{separator}val_loss", *rows, ""]), encoding="utf-8")
    assert read_table(path)["val_loss"].tolist() == values
    assert list(diagnose_log(path).held_out.values) == values


@settings(derandomize=True, max_examples=200)
@given(st.floats(allow_nan=False))
def test_python_floats_round_trip(value):
    assert parse_number(repr(value)).point == value
    assert parse_number(repr(value).replace(".", ",")).comma == value


@settings(derandomize=True, max_examples=300)
@given(st.text("0123456789.,' eE-+()$%٣", max_size=8))
def test_no_text_raises_and_a_value_has_a_unit(text):
    number = parse_number(text)
    assert number.unit is not None or (number.point != number.point)


def test_the_parser_loads_no_heavy_library():
    code = "import sys, goodfit.training.readers.table; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "goodfit.core.dialects" in loaded
    assert not {"pandas", "pyarrow", "sklearn"} & set(loaded.split())
