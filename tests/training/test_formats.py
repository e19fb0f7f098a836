"""One run, written as each framework and each habit writes it, gives one result."""

import gzip
import json
import lzma
import re
from types import SimpleNamespace

import pandas as pd
import pytest

from goodfit import InputError, diagnose_log
from goodfit.training.readers import text

# What is printed first, what each epoch prints, and the monitor that should be found.
EPOCH_LOGS = {
    "keras csv": ("epoch,loss,val_loss\r\n", "{e},{loss},{val}\r\n", "val_loss"),
    "semicolons": ("Run 7\n\nEpoch;Loss;Val Loss\n", "{e};{loss};{val}\n", "Val Loss"),
    "keras 2": (
        "Train on 900 samples, validate on 100 samples\n",
        "Epoch {e}/20\n\r 1/30 [>.....] - ETA: 2s - loss: 9.9\b\b\b\b\b\b\b\b\b\b\b\b\b\b\b\b\b\r"
        "30/30 [======] - ETA: 0s - loss: 7.7\nEpoch 00000: val_loss improved from inf to 0.01\n"
        "30/30 [======] - 1s 2ms/step - loss: {loss} - val_loss: {val} - lr: 1.0000e-03\n",
        "val_loss",
    ),
    "keras 3": (
        "",
        "Epoch {e}/20\n\x1b[1m29/29\x1b[0m \x1b[32m━━━━━━\x1b[0m 0s 4ms/step - loss: {loss}"
        " - val_loss: {val}\n",
        "val_loss",
    ),
    "lightning csv": (
        "epoch,lr-Adam,step,train_loss,val_loss\n",
        ",0.01,{step},,\n{e},,{step},,{val}\n{e},,{step},{loss},\n",
        "val_loss",
    ),
    "lightning bar": (
        "",
        "\rEpoch {e}:  50%|█  | 5/10 [00:01<00:01, 5it/s, val_loss=9.1, train_loss=8]"
        "\rEpoch {e}: 100%|███| 10/10 [00:02<00:00, 5it/s, v_num=0, val_loss={val}, "
        "train_loss={loss}]\n",
        "val_loss",
    ),
    "fastai console": (
        "epoch     train_loss  valid_loss  time\n",
        "{e}         {loss}    {val}    00:03\n",
        "valid_loss",
    ),
    "skorch": (
        "  epoch    train_loss    valid_loss    dur\n-------  ------------  ------------  -----\n",
        "      {e}        \x1b[36m{loss}\x1b[0m        {val}  0.0312\n",
        "valid_loss",
    ),
    "markdown": (
        "# Results\n| Training Loss | Epoch | Validation Loss |\n|:--:|:--:|:--:|\n",
        "| {loss} | {e}.0 | {val} |\n",
        "Validation Loss",
    ),
    "long table": ("epoch,phase,loss\n", "{e},train,{loss}\n{e},val,{val}\n", "val-loss"),
    "key and value": (
        "key,value,step\n",
        "loss,{loss},{e}\nval_loss,{val},{e}\n",
        "val_loss",
    ),
    "json lines": (
        '{"model": "resnet", "depth": 18}\n',
        '{{"epoch": {e}, "train": {{"loss": {loss}}}, "val": {{"loss": {val}}}}}\n',
        "val-loss",
    ),
    "hugging face console": (
        "",
        "{{'loss': {loss}, 'grad_norm': 2.0, 'epoch': {e}.0}}\n"
        "{{'eval_loss': '{val}', 'eval_runtime': 3.1, 'epoch': {e}.0}}\n",
        "eval_loss",
    ),
    "xgboost": ("", "[{e}]\ttrain-rmse:{loss}\teval-rmse:{val}\n", "eval-rmse"),
    "xgboost cv": ("", "[{e}]\ttrain-mae:{loss}+0.01\ttest-mae:{val}+0.02\n", "test-mae"),
    "xgboost estimator": (
        "",
        "[{e}]\tvalidation_0-logloss:{loss}\tvalidation_1-logloss:{val}\n",
        "validation_1-logloss",
    ),
    "xgboost, sets reversed": (
        "",
        "[{e}]\tvalidation_0-logloss:{val}\tvalidation_1-logloss:{loss}\n",
        "validation_0-logloss",
    ),
    "lightgbm": (
        "[LightGBM] [Info] Start training from score 0.51\n"
        "Training until validation scores don't improve for 50 rounds\n",
        "[LightGBM] [Warning] No further splits with positive gain, best gain: -inf\n"
        "[{e}]\ttraining's auc: 0.9\ttraining's l2: {loss}"
        "\tvalid_1's auc: 0.8\tvalid_1's l2: {val}\n",
        "valid_1's l2",
    ),
    "lightgbm cv": (
        "",
        "[{e}]\tcv_agg's train l1: {loss} + 0.01\tcv_agg's valid l1: {val} + 0.02\n",
        "cv_agg's valid l1",
    ),
    "catboost": (
        "Learning rate set to 0.03\n",
        "{e}:\tlearn: {loss}\ttest: {val}\tbest: 0.1 (3)\ttotal: 5.1ms\tremaining: 1.2s\n",
        "test",
    ),
    "phases": (
        "",
        "Epoch {e}/20\n-----\ntrain Loss: {loss} Acc: 0.9\nval Loss: {val} Acc: 0.8\n\n",
        "val Loss",
    ),
    "batches, then a test set": (
        "",
        "Train Epoch: {e} [0/60 (0%)]\tLoss: {loss}\nTrain Epoch: {e} [30/60 (50%)]\tLoss: {loss}"
        "\n\nTest set: Average loss: {val}, Accuracy: 871/1000 (87%)\n",
        "Test Average loss",
    ),
    "logging module": (
        "2024-05-01 10:00:00,120 - INFO - epochs=20, lr=0.1\n",
        "2024-05-01 10:00:{e:02},123 - INFO - Epoch [{e}/20], Train Loss: {loss}, Val Loss: {val}\n"
        "2024-05-01 10:00:{e:02},456 - INFO - Best val loss: 0.1 at epoch 2\n",
        "Val Loss",
    ),
    "no colons": ("", "epoch {e} train loss {loss} val loss {val} lr 0.001\n", "val loss"),
    "nanogpt": ("", "step {e}: train loss {loss}, val loss {val}\n", "val loss"),
    "abbreviated": (
        "",
        "Epoch: {e:02} | Epoch Time: 0m 3s\n\tTrain Loss: {loss} | Train Acc: 90.10%\n"
        "\t Val. Loss: {val} |  Val. Acc: 80.20%\n",
        "Val. Loss",
    ),
    "headings": (
        "",
        "=== Epoch {e} ===\nTraining\nloss = tensor({loss}, grad_fn=<Mean>)\nValidation\n"
        "loss = tensor({val})\n",
        "Validation loss",
    ),
    "quantity first": ("", "EPOCH {e}:\nLOSS train {loss} valid {val}\n", "LOSS valid"),
    "number last": (
        "",
        "Loss after epoch {e}: {loss}\nValidation loss at epoch {e}: {val}\n",
        "Validation loss",
    ),
    "timed": (
        "",
        "Epoch {e} took 3.1 seconds train loss -> {loss} dev loss -> {val}\n",
        "dev loss",
    ),
    "praised": (
        "",
        "New best! Epoch {e} loss {loss} val_loss {val}\nBest so far: epoch 1 val_loss 0.1\n",
        "val_loss",
    ),
    "running averages": (
        "",
        "Epoch: [{e}][0/50]\tTime 0.3 (0.4)\tLoss {loss} ({loss})\n"
        "Test: [0/9]\tLoss 5.5 (5.5)\nTest: [8/9]\tLoss 3.3 ({val})\n",
        "Test Loss",
    ),
    "last batch and mean": (
        "",
        "Epoch {e}\nTrain: Loss 0.51 ( {loss})\nValidate: Time 0.1 (0.2)\tLoss 0.6 ({val})\n",
        "Validate Loss",
    ),
    "value and deviation": (
        "",
        "epoch {e} loss {loss} (0.001) val loss {val} (0.02)\n",
        "val loss",
    ),
    "mmengine": (
        "",
        "01/02 10:00:00 - mmengine - INFO - Epoch(train)  [{e}][10/12]  lr: 1.0e-02  loss: {loss}\n"
        "01/02 10:00:01 - mmengine - INFO - Epoch(val) [{e}][3/3]  loss: {val}  time: 0.1\n",
        "val loss",
    ),
    "mmengine by iterations": (
        "",
        "mmengine - INFO - Iter(train) [ {e}/20]  eta: 0:00:01  loss: {loss}\n"
        "mmengine - INFO - Iter(val) [99/99]  loss: {val}\n",
        "val loss",
    ),
    "llama factory": (
        "",
        '{{"current_steps": {e}, "total_steps": 20, "loss": {loss}, "epoch": 0.{e:02}}}\n'
        '{{"current_steps": {e}, "total_steps": 20, "eval_loss": {val}, "epoch": 0.{e:02}}}\n',
        "eval_loss",
    ),
}


def written(name, run):
    header, epoch, _ = EPOCH_LOGS[name]
    return header + "".join(epoch.format(**row) for row in run)


def assert_is_the_run(report, run, best_step=8):
    assert (report.verdict, report.best_step, report.points) == ("overfit", best_step, 20)
    assert report.held_out.values == pytest.approx([row["val"] for row in run])
    assert report.training.values == pytest.approx([row["loss"] for row in run])


@pytest.mark.parametrize("name", EPOCH_LOGS)
def test_printed_and_tabular_logs(name, run, read):
    report = read(written(name, run))
    assert report.monitor == EPOCH_LOGS[name][2]
    assert_is_the_run(report, run)


SAVED_AS = {
    "utf-16": lambda log: log.encode("utf-16"),
    "byte-order mark": lambda log: log.encode("utf-8-sig"),
    "xz": lambda log: lzma.compress(log.encode()),
    "gzip": lambda log: gzip.compress(log.encode()),
    "no last line break": lambda log: log.rstrip(),
    "old Mac line breaks": lambda log: log.replace("\n", "\r"),
    "merge markers": lambda log: f"<<<<<<< HEAD\n{log}=======\n>>>>>>> 1a2b3c\n",
}


@pytest.mark.parametrize("name", ["keras csv", "keras 2", "keras 3", "json lines"])
@pytest.mark.parametrize("how", SAVED_AS)
def test_ways_of_saving(name, how, run, read):
    assert_is_the_run(read(SAVED_AS[how](written(name, run))), run)


@pytest.mark.parametrize(
    "name", ["semicolons", "no colons", "nanogpt", "logging module", "xgboost"]
)
def test_decimal_commas(name, run, read):
    assert_is_the_run(read(re.sub(r"(?<=\d)\.", ",", written(name, run))), run)


@pytest.mark.parametrize(
    ("values", "best", "assumed"),
    [("2,303 1,204 0,999", 0.999, 0), ("2,303 1,204 999", 999, 0), ("2,303 1,204", 1.204, 1)],
)
def test_a_comma_before_three_digits(values, best, assumed, read):
    lines = (f"epoch {e} val loss: {value}\n" for e, value in enumerate(values.split()))
    report = read("warning\n" * 600 + "".join(lines))
    assert report.best_value == best
    assert [each.kind for each in report.findings] == ["assumed_decimal_comma"] * assumed


def test_rows_in_any_order(run, read):
    assert_is_the_run(read(written("keras csv", sorted(run, key=lambda row: row["val"]))), run)


@pytest.mark.parametrize(
    ("name", "footer"),
    [
        ("lightgbm", "Early stopping, best iteration is:\n[1]\tvalid_1's l2: 0.01\n"),
        ("xgboost", "[8]\ttrain-rmse:0.1\teval-rmse:0.4321\n"),
        ("keras 3", "9/9 ━━━━ 0s 1ms/step - loss: 77.7\nTest loss: 0.01\n"),
        ("keras csv", "mean,0.3,0.01\n"),
    ],
)
def test_summaries_at_the_end_are_not_data(name, footer, run, read):
    report = read(written(name, run) + footer)
    assert_is_the_run(report, run)
    assert len(report.runs) == 1


def test_objects_and_their_json(run, read):
    loss, val = ([row[key] for row in run] for key in ("loss", "val"))
    history = {"loss": loss, "val_loss": val}
    records = [{"loss": a, "val_loss": b} for a, b in zip(loss, val, strict=True)]
    boosted = {"train": {"rmse": loss}, "valid": {"rmse": val}}
    frame = pd.DataFrame(history)
    for source in (history, records, boosted, frame, SimpleNamespace(history=history)):
        assert_is_the_run(diagnose_log(source), run, best_step=7)
    nested = {"config": {"layers": [64, 32]}, "history": history}
    for content in (
        *map(json.dumps, (history, records, boosted, nested)),
        frame.to_json(),
        str(history),
    ):
        assert_is_the_run(read(content), run, best_step=7)
    assert_is_the_run(diagnose_log(frame.set_index(pd.RangeIndex(1, 21, name="epoch"))), run)


def test_polars_frame(run):
    frame = pytest.importorskip("polars").DataFrame(run).select("step", "loss", val_loss="val")
    assert_is_the_run(diagnose_log(frame), run, best_step=800)


def test_sparse_frame_is_not_diverged(run, read, tmp_path):
    read(written("lightning csv", run))
    report = diagnose_log(pd.read_csv(tmp_path / "log"))
    assert_is_the_run(report, run)
    assert not report.findings


def test_trainer_state(run, read):
    history = []
    for row in run:
        history.append({"epoch": row["e"], "step": row["step"], "loss": row["loss"]})
        history.append({"epoch": row["e"], "step": row["step"], "eval_loss": row["val"]})
    history.append({"step": 2000, "train_loss": 0.5, "train_runtime": 9.0})
    history.append({"step": 2000, "eval_loss": 0.4321})  # after the best model is loaded
    assert_is_the_run(read(json.dumps({"log_history": history}, indent=2)), run, best_step=800)


def test_catboost_json(run, read):
    meta = {"learn_sets": ["learn"], "test_sets": ["test"]}
    meta |= {f"{part}_metrics": [{"name": "RMSE"}] for part in ("learn", "test")}
    iterations = [{"iteration": r["e"], "learn": [r["loss"]], "test": [r["val"]]} for r in run]
    assert_is_the_run(read(json.dumps({"meta": meta, "iterations": iterations})), run)


@pytest.mark.parametrize("score", ["metrics/mAP50-95(B)", "metrics/mAP_0.5:0.95"])
def test_ultralytics_results(score, run, read):
    rows = [["epoch", "train/box_loss", "metrics/recall(B)", score, "val/box_loss", "lr/pg0"]]
    rows += [[r["e"], r["loss"], 0.5, r["acc"], r["val"], 0.01] for r in run]
    report = read("".join(",".join(f"{cell:>23}" for cell in row) + "\n" for row in rows))
    assert (report.monitor, report.verdict, report.best_step) == (score, "overfit", 8)
    assert [other.name for other in report.others] == ["val/box_loss", "metrics/recall(B)"]


def test_ultralytics_console(run, read):
    epoch = (
        "\n  Epoch  GPU_mem  box_loss  cls_loss  Instances  Size\n"
        "  {e}/20  2.5G  {loss}  1.5  31  640: 100%|██| 8/8 [00:02<00:00]\n"
        "  Class  Images  Instances  Box(P  R  mAP50  mAP50-95): 100%|██| 4/4\n"
        "  all  128  929  0.6  0.5  0.95  {acc}\n"
    )
    report = read("".join(epoch.format(**row) for row in run) + "all 128 929 0.6 0.5 0.9 0.99\n")
    assert (report.monitor, report.best_step, report.points) == ("metrics/mAP50-95", 8, 20)


def test_ultralytics_classification_console(run, read):
    epoch = (
        "\n  Epoch  GPU_mem  loss  Instances  Size\n"
        "  {e}/20  0G  9.9  8  64: 50% ━━── 1/2\r  {e}/20  0G  {loss}  8  64: 100% ━━━━ 2/2\n"
        "  classes  top1_acc  top5_acc: 100% ━━━━ 1/1 7.0it/s 0.1s\n  all  {acc}  1\n"
    )
    report = read("".join(epoch.format(**row) for row in run) + "  all  0.99  1\n")
    assert (report.monitor, report.best_step, report.points) == ("metrics/accuracy_top1", 8, 20)
    assert report.training.values == pytest.approx([row["loss"] for row in run])


@pytest.mark.parametrize("name", ["keras csv", "keras 3", "json lines", "xgboost"])
def test_a_log_cut_anywhere_in_its_last_line_gives_no_false_value(name, run, read):
    before, whole = written(name, run[:-1]), written(name, run)
    for end in range(len(before), len(whole)):
        report = read(whole[:end])
        assert (report.verdict, report.best_step) == ("overfit", 8)
        true = [row["val"] for row in run[: report.points]]
        assert report.held_out.values == pytest.approx(true, rel=0.002)


def test_columns_can_be_named(run, read):
    log = "epoch,a,b\n" + "".join("{e},{loss},{val}\n".format(**row) for row in run)
    with pytest.raises(InputError, match=r"a and b.*--monitor"):
        read(log)
    with pytest.raises(InputError, match="Choose from 'epoch', 'a', 'b'"):
        read(log, monitor="val_loss")
    assert_is_the_run(read(log, monitor="B", train="a"), run)


def test_a_damaged_line_is_reported(run, read):
    report = read(written("keras csv", run).replace("\n3,", "\n3,0.5x,"))
    assert (report.points, [each.kind for each in report.findings]) == (19, ["damaged_lines"])


def test_the_size_limit_applies_after_unpacking(read, monkeypatch):
    monkeypatch.setattr(text, "MAX_BYTES", 2**20)
    for content in (b"0" * 2**21, gzip.compress(b"0" * 2**21)):
        with pytest.raises(InputError, match="more than 1 MB"):
            read(content)
