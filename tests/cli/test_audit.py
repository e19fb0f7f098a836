import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

COLUMNS = ("--target", "y", "--prediction", "p", "--split", "part", "--jobs", "1")


@pytest.fixture
def scores():
    """A model that has memorised its 200 training rows."""
    signal, noise, guess = np.random.default_rng(0).normal(size=(3, 600))
    train, y = np.arange(600) < 200, signal + noise
    predicted = np.where(train, y, signal + guess)
    return pd.DataFrame({"y": y, "p": predicted, "part": np.where(train, "train", "test")}).round(3)


def audit(goodfit_command, frame, *options, **saving):
    frame.to_csv("scores.csv", index=False, **saving)
    return goodfit_command("audit", "scores.csv", *(options or (*COLUMNS, "--json")))


def test_the_verdict_the_exit_status_and_code_that_runs(goodfit_command, scores, tmp_path):
    ended = audit(goodfit_command, scores, *COLUMNS, "--fail-on", "overfit", "--report", "r.html")
    assert ended.status == 1
    assert "OVERFIT The model memorises its 200 training rows" in ended.said
    assert "memorises" in (tmp_path / "r.html").read_text(encoding="utf-8")
    names = {"predictions": scores.p[200:]}
    exec(ended.out[ended.out.index("from goodfit") : ended.out.index("Also noticed")], names)
    assert np.mean((names["mended"] - scores.y[200:]) ** 2) < 1.7


@pytest.mark.parametrize(
    ("name", "train", "held_out"),
    [("part", " Training set", "HOLD-OUT"), ("is_train", True, False), ("is test", 0, 1)],
)
def test_a_split_as_people_write_it(goodfit_command, scores, name, train, held_out):
    error = ((scores.y - scores.p)[200:] ** 2).mean()
    scores[name] = np.where(scores.pop("part") == "train", train, held_out)
    options = (*COLUMNS[:4], "--split", name, "--json")
    report = json.loads(audit(goodfit_command, scores, *options, sep=";", decimal=",").out)
    assert report["error"]["value"] == pytest.approx(error)


def test_test_rows_beside_validation_rows_choose_nothing(goodfit_command, scores):
    scores.loc[200:449, "part"] = "valid"
    report = json.loads(audit(goodfit_command, scores).out)
    assert report["method"].startswith("250 held-out rows")
    assert "150 test rows" in report["table"]["notes"][-1]


def test_other_columns_serve_as_inputs_and_rows_are_the_files(goodfit_command):
    rng = np.random.default_rng(0)
    size, region = rng.normal(size=900), rng.choice(["north", "south", "west"], 900)
    y = size + np.where(region == "west", 3, 1) * rng.normal(size=900)
    frame = pd.DataFrame({"id": range(900), "size": size, "region": region, "y": y, "p": size})
    frame["part"] = rng.choice(["train", "val"], 900)
    frame.loc[frame.part.eq("val").idxmax(), "y"] = np.nan
    report = json.loads(audit(goodfit_command, frame).out)
    (segment,) = report["segments"]
    assert (report["verdict"], report["table"]["left_out"]) == ("good", ["id"])
    assert segment["description"] == "region is west"
    wanted = frame.dropna().query("part == 'val' and region == 'west'")
    assert segment["rows"] == (wanted.index + 2).tolist()


def test_a_column_for_each_class_and_labels(goodfit_command, scores):
    rng, pets = np.random.default_rng(1), np.array(["cat", "dog", "fish"])
    proba = softmax(2 * rng.normal(size=(600, 3)), axis=1)
    y = pets[(rng.random((600, 1)) > proba.cumsum(axis=1)).sum(axis=1)]
    frame = pd.DataFrame(proba.round(3), columns=[f"p_{pet}" for pet in pets])
    frame = frame.assign(y=y, part=scores.part)
    options = ("--target", "y", "--split", "part", "--json", "--prediction", "p_fish,p_cat,p_dog")
    labels = scores.assign(y=y, p=pets[proba.argmax(axis=1)])
    for ended in (audit(goodfit_command, frame, *options), audit(goodfit_command, labels)):
        accuracy = json.loads(ended.out)["measures"]["new"]["accuracy"]
        assert accuracy == pytest.approx((labels.y == labels.p)[200:].mean())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda frame: frame.assign(part="train"), "holds only 'train'"),
        (lambda frame: frame.assign(part=frame.index % 2), "names no part of a split"),
        (lambda frame: frame.assign(part=frame.part.drop(7)), "is empty in row 9"),
        (lambda frame: frame.assign(y=frame.y > 0), "logits"),
        (lambda frame: frame.assign(p=frame.p.drop(300)), "missing in 1 of the held-out rows"),
        (lambda frame: frame.drop(columns="p"), "There is no column 'p'"),
    ],
)
def test_bad_tables(goodfit_command, scores, change, message):
    ended = audit(goodfit_command, change(scores))
    assert (ended.status, ended.out) == (2, "")
    assert message in ended.said
