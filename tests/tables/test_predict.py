import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from goodfit import InputError, load_model
from goodfit.cli.predict import predict
from goodfit.core.encoding import TableEncoder
from goodfit.tables import text
from goodfit.tables.read import load_table
from goodfit.tables.store import save_model

TRAINING = """\
size,code,land,day,new,sold
1.5,007,NA,2024-01-05,true,1.0
2.5,12,US,2024-02-05,false,0.0
3.5,12,NA,2024-03-05,true,1.0
4.5,007,DE,2024-04-05,false,0.0
,A,US,2024-05-05,true,0.0
"""


@pytest.fixture
def train(write, tmp_path):
    def train(content=TRAINING):
        table = load_table(write(content, "train.csv"), target="sold")
        model = make_pipeline(TableEncoder(), StandardScaler(), LogisticRegression())
        model.fit(table.frame.drop(columns="sold"), table.frame.sold)
        save_model(model, tmp_path / "model.skops", table.frame, "sold", table.labels)
        return tmp_path / "model.skops"

    return train


@pytest.fixture
def run(write, capsysbinary):
    def run(model, content, **options):
        predict(model, str(write(content, "new.csv")), **options)
        return pd.read_csv(io.BytesIO(capsysbinary.readouterr().out), dtype={"prediction": str})

    return run


def test_a_new_process_predicts_the_same(train, tmp_path):
    model = train()
    command = [sys.executable, "-c", "from goodfit.cli.app import main; main()", "predict"]
    output = subprocess.check_output([*command, model, "-"], input=TRAINING, text=True)
    header, *rows = (line.split(",") for line in output.splitlines())
    X = load_table(tmp_path / "train.csv").frame.drop(columns="sold")
    assert header == ["row", "prediction", "probability_0.0", "probability_1.0"]
    assert [row[1] for row in rows] == ["1.0", "0.0", "1.0", "0.0", "0.0"]
    expected = load_model(model).estimator.predict_proba(X)[:, 1]
    assert [float(row[3]) for row in rows] == expected.tolist()


def test_columns_are_read_as_in_training(train, run):
    model = train()
    expected = run(model, TRAINING).iloc[2, 2]
    result = run(model, "NEW; Day ;extra;LAND;code;size\nTRUE;5 Mar 2024;x;NA;12;3,5\n")
    assert result.iloc[0, 2] == pytest.approx(expected, rel=1e-12)


def test_empty_columns_and_unseen_values(train, run):
    result = run(train(), "size,code,land,day,new\n,Z,,,\n\n,Y,,,\n")
    assert result.row.tolist() == [2, 4]
    np.testing.assert_allclose(result.filter(like="probability").sum(axis=1), 1)


def test_a_long_file_goes_block_by_block(train, run, monkeypatch):
    model, content = train(), TRAINING + TRAINING.partition("\n")[2] * 5
    expected = run(model, content)
    monkeypatch.setattr(text, "CHUNK_LENGTH", 300)
    pd.testing.assert_frame_equal(run(model, content), expected)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TRAINING.replace("size", "sizes"), "no column 'size'. Did you mean 'sizes'"),
        (TRAINING.replace("4.5", "big"), "'size' must hold numbers.*'big' in row 5"),
        (TRAINING.replace("4.5", "inf"), "'size' holds an infinite"),
        (TRAINING.replace("2024-02-05", "45000"), "'day' must hold dates"),
    ],
    ids=["absent", "word", "infinite", "serial date"],
)
def test_bad_input_leaves_the_earlier_output(content, message, train, run, write):
    out = write("earlier", "out.csv")
    with pytest.raises(InputError, match=message):
        run(train(), content, out=out)
    assert out.read_text() == "earlier"


def test_no_output_overwrites_an_input(train, run, tmp_path):
    with pytest.raises(InputError, match="also an input"):
        run(train(), TRAINING, out=tmp_path / "new.csv")
    with pytest.raises(InputError, match=r"\.csv or \.tsv"):
        run(train(), TRAINING, out=tmp_path / "out.xlsx")


def test_text_cannot_become_a_formula(train, run):
    model = train("x,sold\n1,=1+1\n2,=1+1\n8,-1\n9,-1\n")
    result = run(model, "x,@id\n1,+A1\n9,\x1b[2J\n", keep=["@id"])
    assert result.prediction.tolist() == ["'=1+1", "-1"]
    assert result["'@id"].tolist() == ["'+A1", "\ufffd[2J"]


@pytest.mark.parametrize(
    ("X", "content"),
    [(pd.DataFrame({"x": [1, 2]}), "other,X\n0,5\n"), ([[1], [2]], "x\n5\n")],
    ids=["named", "unnamed"],
)
def test_a_plain_skops_file(X, content, run, write):
    model = write(skops.io.dumps(LinearRegression().fit(X, [2, 4])), "plain.skops")
    assert float(run(model, content).prediction[0]) == pytest.approx(10)
