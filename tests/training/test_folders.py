import json

import pytest

from goodfit import InputError, diagnose_log
from goodfit.training.readers import folders


def write(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines))


def write_csv(path, run, shift=0.0):
    write(path, ["epoch,loss,val_loss", *(f"{r['e']},{r['loss']},{r['val'] + shift}" for r in run)])


def summary(report):
    return report.verdict, report.monitor, report.train, report.best_step


def test_mlflow(run, tmp_path):
    metrics = tmp_path / "mlruns" / "0" / "ab12" / "metrics"
    for name, key in (("train/loss", "loss"), ("val/loss", "val"), ("epoch", "e")):
        write(metrics / name, (f"{1700000000000 + r['e']} {r[key]} {r['step']}" for r in run))
    for name in ("precision", "recall"):  # logged once, at the end
        write(metrics / name, ["1700000009999 0.9 0"])
    write(metrics.parent / "params" / "lr", ["0.1"])
    for path in (metrics, metrics.parent, tmp_path):
        assert summary(diagnose_log(path)) == ("overfit", "val/loss", "train/loss", 800)


def test_mlflow_without_steps(run, tmp_path):
    write(tmp_path / "val_loss", (f"{1700000000000 + r['e']} {r['val']} 0" for r in run))
    assert summary(diagnose_log(tmp_path / "val_loss")) == ("overfit", "val_loss", None, 7)


def test_catboost(run, tmp_path):
    for name, key in (("learn_error.tsv", "loss"), ("test_error.tsv", "val")):
        write(tmp_path / name, ["iter\tRMSE", *(f"{r['e']}\t{r[key]}" for r in run)])
    assert summary(diagnose_log(tmp_path)) == ("overfit", "test-RMSE", "learn-RMSE", 8)


def test_hugging_face_checkpoints_are_one_run(run, tmp_path):
    history = [{"step": r["step"], "eval_loss": r["val"]} for r in run]
    for kept in (9, 20):
        state = json.dumps({"log_history": history[:kept]})
        write(tmp_path / f"checkpoint-{kept}00" / "trainer_state.json", [state])
    assert diagnose_log(tmp_path).points == 20


@pytest.fixture
def writer():
    pytest.importorskip("tensorboard")
    return pytest.importorskip("torch.utils.tensorboard").SummaryWriter


@pytest.mark.parametrize("as_tensors", [False, True])
def test_tensorboard_with_batches_and_epochs(as_tensors, writer, run, tmp_path):
    with writer(tmp_path) as events:
        events.add_text("notes", "not a number")
        for r in run:
            events.add_scalar("Loss/train", r["loss"], r["step"], new_style=as_tensors)
            events.add_scalar("Loss/val", r["val"], r["e"], new_style=as_tensors)
    report = diagnose_log(tmp_path)
    assert summary(report) == ("overfit", "Loss/val", "Loss/train", 8)
    assert report.training.steps[-1] == 20

    [file] = tmp_path.iterdir()
    file.write_bytes(file.read_bytes()[:-9])
    report = diagnose_log(file)
    assert (report.points, report.findings[0].kind) == (19, "cut_off")


def test_tensorboard_with_a_folder_for_each_split(writer, run, tmp_path):
    for folder, key in (("train", "loss"), ("validation", "val")):
        with writer(tmp_path / folder) as events:
            for r in run:
                events.add_scalar("epoch_loss", r[key], r["e"])
    report = diagnose_log(tmp_path)
    assert summary(report) == ("overfit", "validation/epoch_loss", "train/epoch_loss", 8)
    assert report.unit == "epoch"


def test_runs_are_ranked(run, tmp_path):
    for name, shift in (("a", 0.2), ("b", 0.0), ("c", 0.001)):
        write_csv(tmp_path / name / "metrics.csv", run, shift)
    write(tmp_path / "d.csv", ["epoch,val_acc", *(f"{r['e']},{r['acc']}" for r in run)])
    write(tmp_path / "notes.txt", ["Tried three seeds."])
    write(tmp_path / "broken.json", ['{"loss": [0.1,'])

    result = diagnose_log(tmp_path)
    assert [r.best_value for r in result.ranked] == pytest.approx([0.4321, 0.4331, 0.6321])
    assert [r.monitor for r in result.unranked] == ["val_acc"]
    assert result.page().headline.startswith("b/metrics.csv is best")
    assert result.page().headline.endswith("Too close to call: c/metrics.csv.")
    assert "broken.json" in result.findings[0].message
    assert [each["rank"] for each in result.to_dict()["runs"]] == [1, 2, 3, None]
    assert diagnose_log([tmp_path / "a", tmp_path / "c" / "metrics.csv"]).best.best_value == 0.4331


def test_a_folder_without_logs_or_with_too_many_files(tmp_path, monkeypatch):
    for name in "abc":
        write(tmp_path / f"{name}.txt", ["nothing"])
    with pytest.raises(InputError, match="No training log"):
        diagnose_log(tmp_path)
    monkeypatch.setattr(folders, "MAX_ENTRIES", 2)
    with pytest.raises(InputError, match="More than 2 files"):
        diagnose_log(tmp_path)


@pytest.mark.parametrize(
    ("tag", "keys"),
    [
        ("Training vs. Validation Loss", ("Training", "Validation")),
        ("Validation vs. Training Loss", ("Training", "Validation")),
        ("run/losses", ("loss", "val_loss")),
    ],
)
def test_tensorboard_add_scalars(tag, keys, writer, run, tmp_path):
    with writer(tmp_path) as events:
        for r in run:
            events.add_scalars(tag, dict(zip(keys, (r["loss"], r["val"]), strict=True)), r["e"])
    assert summary(diagnose_log(tmp_path)) == ("overfit", f"{tag}/{keys[1]}", f"{tag}/{keys[0]}", 8)


def test_tensorboard_folders_outrank_the_tag(writer, run, tmp_path):
    for folder, key in (("train", "loss"), ("val", "val")):
        with writer(tmp_path / folder) as events:
            for r in run:
                events.add_scalar("train_loss", r[key], r["e"])
    assert summary(diagnose_log(tmp_path)) == ("overfit", "train_loss/val", "train_loss/train", 8)


def compare(tmp_path, **runs):
    """The comparison of these runs, which must not depend on their order."""
    paths = [tmp_path / f"{name}.json" for name in runs]
    for path, log in zip(paths, runs.values(), strict=True):
        path.write_text(json.dumps(log))
    result, reverse = diagnose_log(paths), diagnose_log(paths[::-1])
    assert (result.verdict, result.page().headline) == (reverse.verdict, reverse.page().headline)
    assert result.to_dict()["best"] == reverse.to_dict()["best"]
    return result


def test_runs_are_ranked_only_by_what_they_share(run, tmp_path):
    loss, acc = ([r[key] for r in run] for key in ("val", "acc"))
    better = [each + 0.05 for each in acc]
    apart = compare(tmp_path, a={"val_loss": loss}, b={"val_acc": acc})
    assert (apart.best, apart.ranked, apart.verdict) == (None, (), "inconclusive")
    assert "share no held-out metric" in apart._repr_html_()

    shared = compare(tmp_path, a={"val_loss": loss, "val_acc": better}, b={"val_acc": acc})
    assert shared.page().headline.startswith("a.json is best, with val_acc")

    logs = [{"val_loss": loss}, {"val_acc": acc}] * 2
    assert compare(tmp_path, **dict(zip("abcd", logs, strict=True))).best.monitor == "val_loss"


def test_a_broken_validation_does_not_win(run, tmp_path):
    result = compare(tmp_path, a={"val_loss": [r["val"] for r in run]}, b={"val_loss": [0] * 20})
    assert result.best.source.endswith("a.json")
