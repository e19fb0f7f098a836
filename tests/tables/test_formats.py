"""A saved model reads a new table as its training table was read."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline

from goodfit import InputError, TableEncoder, load_model
from goodfit.tables.options import ReadOptions
from goodfit.tables.predictions import write_predictions
from goodfit.tables.read import load_table
from goodfit.tables.store import save_model


def csv(cells):
    return "v,w\n" + "".join(f'"{cell}",x\n' for cell in cells)


@pytest.fixture
def train(write, tmp_path):
    """Save a model that predicts `y` exactly from the cells."""

    def train(cells, y, **options):
        table = load_table(write(csv(cells), "train.csv"), ReadOptions(**options))
        model = make_pipeline(TableEncoder(), LinearRegression()).fit(table.frame, y)
        save_model(model, tmp_path / "model.skops", table.frame, "y", read_as=table.formats)
        return load_model(tmp_path / "model.skops")

    return train


@pytest.fixture
def predict(write):
    def predict(model, cells, **options):
        if isinstance(cells, list):
            cells = write(csv(cells), "new.csv")
        predict.notes = write_predictions(
            model, cells, out := io.StringIO(), ReadOptions(**options)
        )
        found = pd.read_csv(io.StringIO(out.getvalue())).prediction
        if not options:
            np.testing.assert_allclose(model.predict(cells), found, atol=1e-9)
        return found.round(6).tolist()

    return predict


def test_sentinels(train, predict):
    model = train([1, 2, 3, -99], [1, 2, 3, 50], missing="-99")
    assert predict(model, [-99, "-99.0", "", 2]) == [50, 50, 50, 2]
    assert model.predict(pd.DataFrame({"v": [-99], "w": "x"})) == pytest.approx(50)


def test_a_numeric_sentinel_is_no_date(train, predict):
    model = train(["1970-01-01", "1970-01-02", "1970-01-09"], [1, 2, 9], missing="0")
    assert predict(model, ["1970-01-01"]) == [1]


def test_decimal_marks(train, predict):
    commas = train(["1,5", "2,5"], [1.5, 2.5])
    assert predict(commas, ["2,125"]) == [2.125]
    assert predict(commas, ["2.5"]) == [2.5]
    with pytest.raises(InputError, match="ambiguous"):
        predict(commas, ["2.125"])
    assert predict(commas, ["2.125"], decimal=".") == [2.125]
    assert predict(train(["1.000,5", "2,5"], [1000.5, 2.5]), ["2.125"]) == [2125]


def test_the_order_of_dates(train, predict):
    model = train(["13/01/2024", "14/01/2024"] * 2 + ["01/02/2024"], [0, 0, 0, 0, 9])
    assert predict(model, ["01/02/2024"]) == predict(model, ["2024-02-01"]) == [9]
    with pytest.raises(InputError, match="dmy; for another order, pass --dates"):
        predict(model, ["01/13/2024"])
    assert predict(model, ["01/13/2024"], dates="mdy") == [0]


@pytest.mark.parametrize(
    ("trained", "new", "accepted"),
    [
        ("{} kg", "{} kg", True),
        ("{} kg", "{}", True),
        ("{} kg", "{} lb", False),
        ("${}", "€{}", False),
        ("{}", "${}", True),
        ("{}", "{}%", False),
        ("{}%", "{}", False),
        ("{}K", "{}", False),
    ],
)
def test_units(trained, new, accepted, train, predict):
    model = train([trained.format(1.5), trained.format(2.5)], [1.5, 2.5])
    if accepted:
        assert predict(model, [new.format(2)]) == [2]
    else:
        with pytest.raises(InputError, match=r"'v' has .* in training"):
            predict(model, [new.format(2)])


def test_what_a_spreadsheet_does_to_percentages_and_codes(train, predict, tmp_path):
    pd.DataFrame({"v": [0.05], "w": "x"}).to_excel(book := tmp_path / "new.xlsx", index=False)
    with pytest.raises(InputError, match="had '%' in training"):
        predict(train(["5%", "9%"], [5, 9]), book)
    pd.DataFrame({"v": [1067, 80331], "w": "x"}).to_excel(book, index=False)
    assert predict(train(["01067", "80331", "20095"] * 2, [1, 2, 3] * 2), book) == [1, 2]
    assert predict(train(["008.45", "250.00", "V10"] * 2, [1, 2, 3] * 2), [8.45, 250]) == [1, 2]


def test_letter_case_and_the_notes(train, predict):
    model = train(["Oak", "Elm", "ash", "Ash"] * 2, [1, 2, 3, 4] * 2)
    assert predict(model, ["OAK", "elm", "ash", "Ash", "ASH", "Fir"])[:4] == [1, 2, 3, 4]
    assert predict.notes == [
        "Spelt as in training: 2 cells in 'v'.",
        "Not seen in training: 2 cells in 'v'.",
    ]
    assert predict(train([1, 3], [1, 3]), [4, 600, -70]) == [4, 600, -70]
    assert predict.notes == ["Far outside the training range: 2 cells in 'v'."]


@pytest.mark.parametrize("levels", [["c", "a", "b"], [30, 10, 20]])
def test_a_booster_gets_its_categories_from_a_file(levels, predict, tmp_path):
    xgboost = pytest.importorskip("xgboost")
    X = pd.DataFrame({"v": pd.Categorical(levels * 20, levels)})
    model = xgboost.XGBRegressor(enable_categorical=True).fit(X, [1, 2, 3] * 20)
    save_model(model, tmp_path / "model.skops", X, "y")
    found = predict(load_model(tmp_path / "model.skops"), levels[:0:-1])
    assert found == pytest.approx([3, 2], abs=0.01)


def test_probabilities(tmp_path):
    X = pd.DataFrame({"v": [1, 2, 3, 4]})
    save_model(model := LogisticRegression().fit(X, list("aabb")), tmp_path / "m", X, "y")
    np.testing.assert_array_equal(
        load_model(tmp_path / "m").predict_proba(X), model.predict_proba(X)
    )
    save_model(LinearRegression().fit(X, X.v), tmp_path / "m", X, "y")
    with pytest.raises(InputError, match="no probabilities"):
        load_model(tmp_path / "m").predict_proba(X)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_format_1_predicts_from_a_file(predict, write):
    """The model was fitted to 1 + x², and knows nothing of how its table was written."""
    path = Path(__file__).with_name("version_1_polynomial.skops")
    with zipfile.ZipFile(path) as archive:
        assert json.loads(archive.read("goodfit.json"))["format_version"] == 1
    assert predict(load_model(path), write("x\n2 kg\n")) == [5]
