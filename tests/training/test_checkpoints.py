"""The checkpoint that a headline names is the one that the framework saved at the best step."""

import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from goodfit import diagnose_log

EPOCHS = np.arange(20)
TRAIN = 0.9 * 0.85**EPOCHS
TURNS = 0.4 + 0.3 * np.log((EPOCHS + 1) / 8) ** 2  # best after the eighth epoch


def touch(folder, names):
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        (folder / name).touch()


def write_csv(path, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(columns).to_csv(path, index=False)
    return path


@pytest.mark.parametrize(
    "template",
    ["{}.weights.h5", "resnet50.{:02}-0.43.hdf5", "epoch_{}_fold_3.keras", "vgg16-{:03}.h5"],
)
@pytest.mark.parametrize("first", [0, 1])
def test_keras_file_names(template, first, tmp_path):
    log = write_csv(tmp_path / "log.csv", epoch=EPOCHS + first, loss=TRAIN, val_loss=TURNS)
    touch(tmp_path / "checkpoints", [*map(template.format, EPOCHS + 1), "model_v8.h5"])
    report = diagnose_log(log)
    assert report.headline.endswith(f"Keep epoch {7 + first} ({template.format(8)}).")
    assert report.checkpoint.path == str(tmp_path / "checkpoints" / template.format(8))


def test_keras_without_files():
    history = {"loss": list(TRAIN), "val_loss": list(TURNS)}
    assert "epoch 8 in Keras's" in diagnose_log(history).headline
    every_other = history | {"val_loss": list(TURNS[1::2])}
    report = diagnose_log(SimpleNamespace(epoch=list(EPOCHS), history=every_other))
    assert (report.best_step, "epoch 8 in Keras's" in report.headline) == (7, True)
    assert diagnose_log(every_other).checkpoint.name is None  # nothing says how often


def test_gaps_between_validations_keep_their_positions(read):
    sparse = np.where(EPOCHS % 3 == 1, TURNS, np.nan)
    frame = pd.DataFrame({"loss": TRAIN, "val_loss": sparse})
    reports = [diagnose_log(frame), diagnose_log({"val_loss": sparse})]
    reports += map(read, (frame.to_csv(index=False), frame.to_json(orient="records")))
    assert [report.best_step for report in reports] == [7] * 4


@pytest.mark.parametrize(("first", "metric"), [(1, "mAP50-95(B)"), (0, "mAP_0.5:0.95")])
def test_ultralytics(first, metric, tmp_path):
    columns = {"train/box_loss": TRAIN, f"metrics/{metric}": 1 - TURNS / 2}
    log = write_csv(tmp_path / "results.csv", epoch=EPOCHS + first, **columns)
    assert diagnose_log(log).checkpoint.name == "epoch7.pt"
    touch(tmp_path / "weights", ["best.pt", "last.pt"])
    assert diagnose_log(log).checkpoint.name == "best.pt"


def test_ultralytics_best_is_not_named_for_another_epoch(tmp_path):
    columns = {"train/loss": TRAIN, "metrics/accuracy_top1": 0.9 - TRAIN, "val/loss": TURNS}
    log = write_csv(tmp_path / "results.csv", epoch=EPOCHS + 1, **columns)
    touch(tmp_path / "weights", ["best.pt"])
    assert diagnose_log(log).checkpoint.name == "best.pt"  # the metrics disagree
    columns["metrics/accuracy_top1"] = 0.9 + EPOCHS * 1e-5
    write_csv(log, epoch=EPOCHS + 1, **columns)
    assert diagnose_log(log).checkpoint.name == "epoch7.pt"


def test_hugging_face_names_the_best_checkpoint_that_is_left(tmp_path):
    history = [{"step": 50 * (e + 1), "epoch": e + 1, "eval_loss": TURNS[e]} for e in range(20)]
    for step in (400, 500, 1000):
        touch(tmp_path / f"checkpoint-{step}", [])
    (tmp_path / "checkpoint-1000/trainer_state.json").write_text(
        json.dumps({"log_history": history})
    )
    assert diagnose_log(tmp_path).checkpoint.path == str(tmp_path / "checkpoint-400")
    (tmp_path / "checkpoint-400").rmdir()
    report = diagnose_log(tmp_path)
    assert (report.checkpoint.name, report.checkpoint.path) == ("checkpoint-400", None)
    assert report.advice[0].endswith("checkpoint-500")


def test_mmengine(tmp_path):
    records = []
    for e in range(1, 21):
        records.append({"data_time": 0.1, "loss": TRAIN[e - 1], "epoch": e, "step": 10 * e})
        records.append({"data_time": 0.1, "accuracy/top1": 99 - 30 * TURNS[e - 1], "step": e})
    data = tmp_path / "20240102_030405" / "vis_data"
    touch(data, [])
    for name in ("scalars.json", "20240102_030405.json"):
        (data / name).write_text("\n".join(map(json.dumps, records)))
    touch(tmp_path, [f"epoch_{e}.pth" for e in range(1, 21)])
    assert diagnose_log(tmp_path).checkpoint.path == str(tmp_path / "epoch_8.pth")


def test_boosters_count_rounds_from_zero():
    log = {"train": {"rmse": TRAIN}, "eval": {"rmse": TURNS}}
    assert diagnose_log(log).headline.endswith("Keep index 7 (8 rounds in all).")


def test_files_that_may_be_of_other_weights_are_not_named(tmp_path):
    touch(tmp_path, ["8.keras"])
    log = write_csv(tmp_path / "log.csv", epoch=np.r_[:12, :8], loss=TRAIN, val_loss=TURNS)
    assert diagnose_log(log).checkpoint.path is None  # the second fit wrote it again
    touch(tmp_path, ["other-8.keras"])
    write_csv(log, epoch=EPOCHS, loss=TRAIN, val_loss=TURNS)
    assert diagnose_log(log).checkpoint.path is None


@pytest.mark.parametrize(
    "held_out",
    [TURNS, TURNS[:3], TURNS[:7], np.minimum.accumulate(TURNS), np.r_[TURNS[:9], [np.nan] * 4]],
)
def test_every_headline_says_what_to_keep(held_out):
    report = diagnose_log({"step": 10 * EPOCHS[: len(held_out)], "val_loss": held_out})
    assert report.headline.endswith(f"Keep step {10 * np.nanargmin(held_out)}.")
