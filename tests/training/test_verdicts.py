import json

import numpy as np
import pandas as pd
import pytest

from goodfit import InputError, diagnose_log

EPOCHS = np.arange(60)
TRAIN = 0.1 + np.exp(-EPOCHS / 6)
LEVEL = 0.4 + np.exp(-EPOCHS / 4)
CURVES = {
    "good": LEVEL,
    "overfit": LEVEL + 0.004 * EPOCHS,
    "underfit": 0.4 + np.exp(-EPOCHS / 50),
}


def kinds(report):
    return {finding.kind: finding for finding in report.findings}


def jitter(seed, size=0.01):
    return np.random.default_rng(seed).normal(0, size, len(EPOCHS))


@pytest.mark.parametrize("verdict", CURVES)
@pytest.mark.parametrize(("times", "plus"), [(1, 0), (1e-6, 0), (1e9, 0), (1, -10), (-1, 0)])
def test_scale_and_sign_change_nothing(verdict, times, plus):
    valid = CURVES[verdict] + jitter(0, 0.003)
    report = diagnose_log({"loss": times * TRAIN + plus, "val_loss": times * valid + plus})
    assert (report.verdict, report.best_step) == (verdict, valid.argmin())


@pytest.mark.parametrize("length", [10, 25, 60])
def test_noise_on_a_level_curve_is_rarely_a_trend(length):
    level = 0.4 + np.exp(-EPOCHS * 20 / length)
    logs = ({"val_loss": (level + jitter(seed, 0.02))[:length]} for seed in range(100))
    said = [diagnose_log(log).verdict for log in logs]
    assert said.count("overfit") <= 10
    assert said.count("underfit") <= 10


@pytest.mark.parametrize(("epoch", "times"), [(30, 20), (59, 3), (30, 0.6), (58, 0.6)])
def test_a_spike_or_a_lucky_minimum_is_not_overfitting(epoch, times):
    spike = np.where(epoch == EPOCHS, times, 1)
    report = diagnose_log({"loss": TRAIN * spike, "val_loss": (LEVEL + jitter(1)) * spike})
    assert report.verdict == "good"
    assert ("lucky_minimum" in kinds(report)) == (times < 1)


def test_a_small_steady_rise_is_overfitting():
    valid = LEVEL + 0.0006 * EPOCHS
    report = diagnose_log({"loss": TRAIN, "val_loss": valid})
    assert report.verdict == "overfit"
    assert report.reading.lost == pytest.approx(valid[-1] - valid.min(), rel=0.15)
    as_good = EPOCHS[valid < 1.01 * valid.min()]
    assert report.reading.good_steps == pytest.approx((as_good[0], as_good[-1]), abs=1)


@pytest.mark.parametrize(
    ("valid", "verdict"),
    [
        ([0.5, 0.4, 0.42, 0.48, 0.55], "overfit"),
        ([0.5, 0.4, 0.35, 0.33, 0.34, 0.38, 0.45], "overfit"),
        ([0.5, 0.4, 0.35, 0.34, 0.34, 0.34, 0.9], "good"),
        ([2.3, 1.1, 0.8, 0.7, 0.66], "underfit"),
    ],
)
def test_runs_of_a_few_epochs(valid, verdict):
    assert diagnose_log({"val_loss": valid}).verdict == verdict


def test_the_projected_gain_is_that_of_three_times_the_epochs():
    gain = diagnose_log({"val_loss": CURVES["underfit"]}).reading.gain
    assert gain == pytest.approx(np.exp(-59 / 50) - np.exp(-179 / 50), rel=0.1)


def test_both_curves_worsening_is_not_overfitting():
    late = 0.005 * np.maximum(EPOCHS - 30, 0)
    assert diagnose_log({"loss": TRAIN + late, "val_loss": LEVEL + late}).verdict == "inconclusive"


def test_a_blow_up():
    burst = np.where(EPOCHS < 55, 1, 40.0)
    report = diagnose_log({"loss": TRAIN * burst, "val_loss": LEVEL * burst})
    assert (report.verdict, report.reading.diverged_at, report.best_step) == ("diverged", 55, 54)


def test_too_little_to_judge():
    assert diagnose_log({"loss": TRAIN}).verdict == "inconclusive"
    assert diagnose_log({"loss": TRAIN}).best_step is None
    assert diagnose_log({"val_loss": [0.9]}).verdict == "inconclusive"
    assert "leans to underfit" in diagnose_log({"val_loss": [0.9, 0.7, 0.6]}).headline


def test_curves_logged_at_different_rates():
    report = diagnose_log({"loss": np.repeat(TRAIN, 50), "val_loss": CURVES["overfit"]})
    assert (report.verdict, report.best_step) == ("overfit", CURVES["overfit"].argmin())
    assert report.training.steps[-1] == 59


def test_a_long_log_keeps_its_early_best_step():
    steps = np.arange(100_000)
    valid = 0.4 + np.exp(-steps / 300) + steps * 2e-6
    report = diagnose_log({"val_loss": valid})
    assert (report.verdict, report.best_step) == ("overfit", valid.argmin())


@pytest.mark.parametrize(
    "name", ["val_recall", "valid ndcg@10", "val_auc", "metrics/mAP50(B)", "eval_f1", "valAccuracy"]
)
@pytest.mark.parametrize("top", [1, 100])
def test_scores_are_best_at_their_highest(name, top):
    report = diagnose_log({name: top * (1 - CURVES["overfit"] / 2)})
    assert (report.verdict, report.best_step) == ("overfit", CURVES["overfit"].argmin())
    assert report.higher_is_better
    assert not report.findings


@pytest.mark.parametrize("higher", [True, False])
def test_an_unknown_name_is_inferred_and_stated(higher):
    log = {"val_zork": 2 - CURVES["overfit"] if higher else CURVES["overfit"]}
    report = diagnose_log(log)
    assert (report.verdict, report.higher_is_better) == ("overfit", higher)
    assert kinds(report)["inferred_direction"].message.startswith("Higher" if higher else "Lower")
    assert diagnose_log(log, mode="min" if higher else "max").best_step == 0


def test_each_evaluation_set_is_reported():
    report = diagnose_log({f"eval_{name}_loss": curve for name, curve in CURVES.items()})
    said = {each.name: each.verdict for each in (report.reading, *report.others)}
    assert said == {f"eval_{name}_loss": name for name in CURVES}


def test_validation_is_preferred_to_test():
    assert diagnose_log({"test_loss": LEVEL, "val_acc": 1 - LEVEL / 2}).monitor == "val_acc"


@pytest.mark.parametrize("epochs", [[0], [10, 11, 30, 45], [20, 59]])
def test_nans_that_recover_are_not_divergence(epochs):
    gaps = np.where(np.isin(EPOCHS, epochs), np.nan, 0)
    assert diagnose_log({"loss": TRAIN + gaps, "val_loss": LEVEL + gaps}).verdict == "good"


def test_nan_to_the_end_with_frozen_metrics(read):
    gaps = np.where(EPOCHS < 20, 0, np.nan)
    accuracy = np.where(EPOCHS < 20, 0.8 - LEVEL / 2, 0.9)  # the majority class, from then on
    log = {"epoch": EPOCHS, "loss": TRAIN + gaps, "val_loss": LEVEL + gaps, "val_acc": accuracy}
    frame = pd.DataFrame(log)
    reports = [diagnose_log(log), diagnose_log(log, monitor="val_acc")]
    reports += map(read, (frame.to_csv(), frame.to_json(orient="records", lines=True)))
    for report in reports:
        assert (report.verdict, report.best_step) == ("diverged", 19)
        json.loads(report.to_json())


def test_a_broken_loss_beside_a_moving_score_is_not_divergence():
    report = diagnose_log({"loss": TRAIN, "val_loss": LEVEL * np.nan, "val_acc": 1 - LEVEL / 2})
    assert (report.verdict, report.monitor) == ("good", "val_acc")


def test_the_unit_is_named_when_an_epoch_validates_several_times():
    log = {"epoch": EPOCHS // 4, "step": 50 * EPOCHS, "val_loss": CURVES["overfit"]}
    report = diagnose_log(log)
    assert report.best_step == 50 * CURVES["overfit"].argmin()
    assert f"best at step {report.best_step}" in report.headline


def test_validation_below_training_is_explained():
    report = diagnose_log({"loss": LEVEL + 0.3, "val_loss": LEVEL})
    finding = kinds(report)["validation_below_training"]
    assert (report.verdict, finding.serious) == ("good", False)
    assert "dropout" in finding.message


def test_loss_and_accuracy_both_rising():
    accuracy = 0.9 - 0.4 * np.exp(-EPOCHS / 15)
    report = diagnose_log({"loss": TRAIN, "val_loss": CURVES["overfit"], "val_acc": accuracy})
    finding = kinds(report)["overconfident"]
    assert finding.figures == {"best_loss_step": report.best_step, "best_score_step": 59}
    assert "calibrate" in finding.advice


@pytest.mark.parametrize("seen", [12, 17, 22, 60])
def test_no_advice_to_stop_on_a_plateau(seen):
    curve = 0.2 + 2.1 * np.exp(-np.maximum(EPOCHS - 17, 0) / 4) + jitter(2, 0.002)
    report = diagnose_log({"loss": curve[:seen], "val_loss": curve[:seen] + 0.01})
    assert report.verdict == ("good" if seen == 60 else "underfit")
    assert not any("Stop" in each or "weights from" in each for each in report.advice)


def test_restarts_are_separate_runs(read):
    def table(valid, first=0):
        rows = (f"\x1b[32m{e},{value:.4f}\x1b[0m\n" for e, value in enumerate(valid, first))
        return "epoch,val_loss\n" + "".join(rows)

    report = read(f"<<<<<<< HEAD\n{table(LEVEL)}=======\n{table(CURVES['overfit'])}>>>>>>> b\n")
    assert [run.verdict for run in report.runs] == ["good", "overfit"]
    assert (report.verdict, report.points) == ("overfit", 60)
    assert "run 2" in kinds(report)["restarts"].message

    just_begun = read(table(CURVES["overfit"]) + table(LEVEL[:2]))
    assert (just_begun.verdict, len(just_begun.runs)) == ("overfit", 2)

    resumed = read(table(LEVEL[:30] - 0.3 * (EPOCHS[:30] > 24)) + table(LEVEL[25:], first=25))
    assert resumed.held_out.values == pytest.approx(LEVEL, abs=1e-4)
    assert (len(resumed.runs), "resumed" in kinds(resumed)) == (1, True)


@pytest.mark.parametrize(
    "content", ["", "hello\nworld\n", "epoch,loss\n", "a,b\n1,2\n", '{"a": 1}', bytes(range(256))]
)
def test_nothing_readable_is_an_error(content, read):
    with pytest.raises(InputError, match="log"):
        read(content)


def test_outside_curves_with_a_known_truth(shared):
    cases = [json.loads(line) for line in (shared / "trials/curves.jsonl").read_text().splitlines()]
    said = [diagnose_log({"loss": c["train"], "val_loss": c["valid"]}).verdict for c in cases]
    assert (
        np.mean([each == case["verdict"] for each, case in zip(said, cases, strict=True)]) >= 0.96
    )


def test_outside_real_logs(shared):
    pytest.importorskip("tensorboard")
    disagreements = 0
    for entry in json.loads((shared / "data/logs/index.json").read_text()):
        report = diagnose_log(shared / "data/logs" / entry["file"])
        assert report.best_step == entry["best_at"], entry["file"]
        if "best_value" in entry:
            assert report.best_value == pytest.approx(entry["best_value"]), entry["file"]
        disagreements += entry["verdict"] not in (None, report.verdict)
    assert disagreements <= 1


def test_the_interval_holds_on_outside_real_logs_cut_short(shared):
    pytest.importorskip("tensorboard")
    held = []
    for entry in json.loads((shared / "data/logs/index.json").read_text()):
        whole = diagnose_log(shared / "data/logs" / entry["file"]).held_out
        losses = whole.values if whole and not whole.higher_is_better else []
        for length in {len(losses) // parts for parts in (3, 4, 5, 7, 10, 20)} - {0}:
            if interval := diagnose_log({"val_loss": losses[:length]}).reading.gain_interval:
                gain = losses[:length].min() - losses[: 3 * length].min()
                held.append(interval[0] <= gain <= interval[1])
    assert len(held) > 20
    assert np.mean(held) >= 0.9
