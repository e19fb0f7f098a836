import json
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import goodfit


@pytest.fixture
def check(goodfit_command, houses):
    def run(*arguments, table=houses, target="price"):
        table.to_csv("houses.csv", index=False)
        return goodfit_command("check", "houses.csv", "--target", target, "--jobs", 1, *arguments)

    return run


def test_the_answer_comes_first_and_the_advice_works_as_typed(check, goodfit_command):
    ended = check("--model", "tree", "--fail-on", "overfit", target=" PRICE")
    assert ended.status == 1
    read, answer, *_ = ended.out.split("\n\n")
    assert "160 rows" in read
    assert "Left out: house_id" in " ".join(read.split())
    assert answer.startswith("OVERFIT")
    advice = next(line for line in ended.out.splitlines() if " --set " in line)
    program, *arguments = shlex.split(advice)
    assert program == "goodfit"
    again = json.loads(goodfit_command(*arguments, "--json").out)
    assert (
        again["error"]["value"]
        < 0.8 * json.loads(check("--model", "tree", "--json").out)["error"]["value"]
    )


def test_without_a_model_it_finds_one_and_keeps_it(check, houses, goodfit_command):
    stored = json.loads(check("--json", "--save", "best.skops").out)
    assert stored["verdict"] == "good"
    assert stored["error"]["low"] < 60**2 * 1.5
    assert stored["table"]["task"] == "regression"
    names = {}
    exec(stored["best_estimator"], names)
    inputs = houses.drop(columns=["house_id", "price"])
    expected = names["model"].fit(inputs, houses["price"]).predict(inputs)
    np.testing.assert_allclose(goodfit.load_model("best.skops").predict(houses), expected)
    command = [Path(sys.executable).with_name("goodfit"), "predict", "best.skops", "houses.csv"]
    subprocess.run([*command, "--out", "new.csv"], check=True)
    np.testing.assert_allclose(pd.read_csv("new.csv").iloc[:, -1], expected, rtol=1e-12)


@pytest.mark.parametrize(
    ("model", "target"),
    [
        *((name, "price") for name in ("ridge", "lasso", "polynomial", "knn", "svm")),
        *((name, "town") for name in ("ridge", "logistic", "svm")),
    ],
)
def test_models_by_name(check, houses, model, target):
    stored = json.loads(check("--model", model, "--json", table=houses[:60], target=target).out)
    assert stored["error"]["value"] > 0
    assert stored["remedies"]


def test_short_names_reach_the_models_parameters():
    from goodfit.cli.models import apply_settings, build

    for name, setting, param, value in [
        ("forest", "trees=7", "n_estimators", 7),
        ("boosting", "rounds=7", "max_iter", 7),
        ("mlp", "hidden=8,4", "hidden_layer_sizes", (8, 4)),
        ("tree", "depth = none", "max_depth", None),
        ("svm", "kernel=linear", "kernel", "linear"),
    ]:
        model = build(name, "regression", 100)
        apply_settings(model, [setting])
        assert getattr(model[-1], param) == value


def test_a_leak_leads_the_report_and_blocks_saving(check, houses):
    leaky = houses.assign(**{"sale tax": houses["price"] * 0.02})
    ended = check("--model", "ridge", "--fail-on", "target_leak", table=leaky)
    assert ended.status == 1
    assert ended.out.lower().index("target_leak") < ended.out.index("training rows")
    assert "--save" not in ended.out
    refused = check("--model", "ridge", "--save", "m.skops", table=leaky)
    assert refused.status == 2
    assert "--drop 'sale tax'" in refused.said
    assert not Path("m.skops").exists()
    assert (
        check("--model", "ridge", "--save", "m.skops", "--drop", "sale tax", table=leaky).status
        == 0
    )
    assert "sale tax" not in goodfit.load_model("m.skops").columns


def test_the_users_own_model_from_a_file_and_from_a_saved_one(check):
    Path("mine.py").write_text(
        "from sklearn.neighbors import KNeighborsRegressor\n"
        "print('chatter')\n"
        "def make(): return KNeighborsRegressor(1)\n"
    )
    stored = json.loads(check("--model", "mine.py:make", "--json", "--save", "m.skops").out)
    assert stored["model"] == "KNeighborsRegressor"
    again = json.loads(check("--model", "m.skops", "--json").out)
    assert again["error"]["value"] < stored["error"]["value"] / 2


def test_groups_weights_and_a_test_table(check, houses):
    table = houses.assign(street=np.arange(len(houses)) // 4, weight=2.0)
    table[120:].iloc[:, ::-1].to_csv("test.csv", index=False, sep=";")
    arguments = ["--group", "street", "--weight", "weight", "--test", "test.csv", "--metric", "mae"]
    stored = json.loads(check("--model", "ridge", "--json", *arguments, table=table[:120]).out)
    assert stored["method"].startswith("40 test rows")
    assert "by group" in stored["method"]
    assert stored["loss"] == "absolute error"
    assert list(stored["table"]["columns"]) == ["area", "town", "built"]


def test_rows_without_a_target_are_named_as_the_file_numbers_them(check, houses):
    houses.loc[[0, 7], "price"] = np.nan
    stored = json.loads(check("--model", "ridge", "--time", "built", "--json").out)
    assert [each["rows"] for each in stored["findings"] if each["kind"] == "missing_target"] == [
        [2, 9]
    ]
    assert stored["method"] == "forward in time"


@pytest.mark.parametrize(
    ("change", "arguments", "message"),
    [
        ({}, ["--target", "prize"], "Did you mean 'price'?"),
        ({"price": "dear"}, [], "one class only"),
        ({"price": np.nan}, [], "Only 0 rows have a target"),
        ({"area": np.inf}, [], "'area' has infinite values"),
        ({}, ["--target", "built"], "holds dates"),
        ({}, ["--target", "town", "--task", "regression"], "is text"),
        ({}, ["--model", "logistic"], "--task classification"),
        ({}, ["--model", "forrest"], "Did you mean 'forest'?"),
        ({}, ["--model", "old.pkl"], "never opened"),
        ({}, ["--model", "absent.py:model"], "no file absent.py"),
        ({}, ["--model", "tree", "--set", "depth=-1"], "cannot be fitted"),
        ({}, ["--model", "tree", "--set", "deepth=1"], "Did you mean"),
        ({}, ["--model", "polynomial", "--set", "degree=30"], "terms, too many"),
        ({}, ["--set", "depth=1"], "needs a model"),
        ({}, ["--metric", "auc"], "is for classes"),
        ({}, ["--group", "price"], "is the target"),
        ({}, ["--drop", "price"], "another option needs"),
        (
            {},
            [f"--drop={name}" for name in ("house_id", "area", "town", "built")],
            "No column is left",
        ),
        ({}, ["--fail-on", "overfitt"], "Did you mean 'overfit'"),
        ({}, ["--report", "absent/out.html"], "Cannot write"),
        ({}, ["--save", "houses.csv"], ".skops"),
        ({}, ["--budget", "-1"], "above 0"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(check, houses, change, arguments, message):
    ended = check(*arguments, table=houses.assign(**change))
    assert (ended.status, ended.out) == (2, "")
    assert message in ended.said
    assert [path.name for path in Path().iterdir()] == ["houses.csv"]


def test_help_has_examples_and_does_not_load_scikit_learn():
    script = (
        "import sys; from goodfit.cli.app import app\n"
        "for words in ([], ['check'], ['demo']): app([*words, '--help'], standalone_mode=False)\n"
        "assert not {'sklearn', 'pandas', 'matplotlib'} & sys.modules.keys()"
    )
    shown = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert "goodfit check houses.csv" in shown.stdout
    assert "--install-completion" in shown.stdout


def test_a_saved_model_keeps_its_inputs_whatever_else_they_are_named_for(check):
    check("--model", "ridge", "--budget", 0.01, "--save", "saved.skops")
    grouped = check("--model", "saved.skops", "--budget", 0.01, "--group", "town", "--json")
    assert "town" in json.loads(grouped.out)["table"]["columns"]
    turned = check("--model", "saved.skops", target="area")
    assert turned.status == 2
    assert "takes 'area' as an input" in turned.said


def test_a_search_that_was_cut_short_is_inconclusive(check):
    assert json.loads(check("--budget", 0.01, "--json").out)["verdict"] == "inconclusive"


@pytest.mark.parametrize("declared", [[], ["--group", "patient"]])
def test_test_rows_of_known_subjects_are_reported(check, declared):
    rng, subject = np.random.default_rng(0), np.arange(180) % 30
    visits = pd.DataFrame(
        {
            "patient": [f"p{each}" for each in subject],
            "height": rng.normal(size=30)[subject] + rng.normal(0, 0.01, 180),
            "price": rng.normal(size=30)[subject] + rng.normal(0, 0.2, 180),
        }
    )
    visits[150:].to_csv("test.csv", index=False)
    ended = check("--model", "knn", "--test", "test.csv", *declared, table=visits[:150])
    assert "30 of the 30 test rows share their 'patient'" in ended.said


def test_code_for_a_model_that_was_put_behind_the_encoder_needs_no_model(check, houses):
    Path("mine.py").write_text("from sklearn.linear_model import Ridge as model")
    stored = json.loads(check("--model", "mine.py", "--json", table=houses[:40]).out)
    for remedy in stored["remedies"]:
        names = {}
        exec(remedy["code"], names)
        names["model"].fit(houses.drop(columns="price"), houses["price"])
    assert stored["remedies"]
