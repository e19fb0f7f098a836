import json

import pytest

import goodfit
from goodfit.checks.id_column import id_columns

TRAPS = {
    "nhefs": {"target_leak": {"yrdth", "modth", "dadth"}},
    "nasscds": {"target_leak": {"injSeverity"}},
    "wagepan": {"grouped_rows": {"nr"}},
    "hotel_rates": {"time_order": {"arrival_date"}, "duplicates": set()},
}
CLEAN = ["ames", "tv16", "cps1988", "budgetfood", "gssvocab", "mtcars", "permeability_qsar"]


@pytest.mark.parametrize("name", [*TRAPS, *CLEAN])
def test_a_raw_table_with_no_hint(shared, look, as_data, name):
    folder = shared / "data" / "tables"
    entries = json.loads((folder / "index.json").read_text())
    entry = next(each for each in entries if each["file"].startswith(name))
    X = goodfit.read_table(folder / entry["file"])
    y = X.pop(entry["target"]).astype(float if entry["task"] == "regression" else str)
    ids = id_columns(as_data(X, y))
    assert set(ids) - {"id"} == set(entry["ids"])
    kinds, _ = look(X.drop(columns=ids), y)
    assert {kind: set(each.columns) for kind, each in kinds.items()} == TRAPS.get(name, {})
