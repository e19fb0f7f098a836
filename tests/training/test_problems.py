"""Runs whose held-out loss alone would give the wrong answer."""

import numpy as np
import pytest

from goodfit import diagnose_log

EPOCHS = np.arange(50)
TRAIN = 0.05 + 1.5 * np.exp(-EPOCHS / 9)
LEVEL = 0.5 + np.exp(-EPOCHS / 3)
TURNS = LEVEL + 0.01 * EPOCHS
ACCURACY = 0.97 - 0.5 * np.exp(-EPOCHS / 6)


def kinds(report):
    return {finding.kind: finding for finding in report.findings}


def jitter(seed, size, count=50):
    return np.random.default_rng(seed).normal(0, size, count)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("val_wer", 10 + 40 * np.exp(-EPOCHS / 20)),
        ("val_bleu", 35 - 25 * np.exp(-EPOCHS / 20)),
        ("val_score", 0.9 - 0.5 * np.exp(-EPOCHS / 20)),
        ("val_error_rate", 0.05 + 0.3 * np.exp(-EPOCHS / 20)),
    ],
)
def test_the_task_improves_while_the_loss_rises(name, values):
    report = diagnose_log({"loss": TRAIN, "val_loss": TURNS, name: values})
    assert f"choose by {name}" in report.headline
    assert (report.best_step, report.checkpoint.step) == (TURNS.argmin(), 49)
    assert kinds(report)["metrics_disagree"].columns == ("val_loss", name)
    by_task = diagnose_log({"loss": TRAIN, "val_loss": TURNS, name: values}, monitor=name)
    assert f"choose by {name}" in by_task.headline


def test_perplexity_is_a_loss():
    log = {"val_ppl": np.exp(TURNS), "val_rouge1": 35 - 25 * np.exp(-EPOCHS / 20)}
    for each in (log, log | {"val_loss": TURNS}):
        assert "choose by val_rouge1" in diagnose_log(each).headline


def test_the_task_worsens_while_the_loss_does_not():
    report = diagnose_log({"loss": TRAIN, "val_loss": LEVEL, "val_cer": 20 * TURNS})
    assert (report.verdict, report.checkpoint.step) == ("overfit", TURNS.argmin())
    assert "choose by val_cer" in report.headline
    assert "cost nothing" not in str(report)


@pytest.mark.parametrize("seed", range(10))
def test_metrics_that_agree_but_for_noise(seed):
    right = np.random.default_rng(seed).binomial(200, 0.9 - (TURNS - TURNS.min()) / 4) / 200
    report = diagnose_log({"loss": TRAIN, "val_loss": TURNS + jitter(seed, 0.01), "val_acc": right})
    assert "metrics_disagree" not in kinds(report)


def test_one_class_or_another_set_does_not_overrule_the_loss():
    agrees = 1 - TURNS / 2
    classes = {"val_loss": TURNS, "val_f1": agrees, "val_f1_cat": ACCURACY, "val_recall": ACCURACY}
    sets = {"eval_a_loss": TURNS, "eval_a_f1": agrees, "eval_b_loss": LEVEL, "eval_b_f1": ACCURACY}
    assert [diagnose_log(log).findings for log in (classes, sets)] == [(), ()]


@pytest.mark.parametrize(
    "held_out",
    [
        {"val_loss": 0 * EPOCHS},
        {"val_loss": 0 * EPOCHS + 1.234},
        {"val_loss": np.log(10) + jitter(0, 0.003)},
        {"val_loss": 4 + 0.2 * EPOCHS, "val_accuracy": 0 * EPOCHS},
        {"val_loss": 0.7 + 0.05 * EPOCHS, "val_accuracy": 0.5 + jitter(1, 0.01)},
        {"val_accuracy": 0 * EPOCHS + 0.8125},
        {"val_accuracy": 25 + jitter(2, 1)},
        {"val_auc": 0.5 + jitter(3, 0.005)},
    ],
)
def test_broken_validation(held_out):
    report = diagnose_log({"loss": TRAIN, "accuracy": ACCURACY, **held_out})
    assert (report.verdict, report.checkpoint) == ("inconclusive", None)
    assert kinds(report)["broken_validation"].serious
    assert "sorted by class" in report.advice[0]


@pytest.mark.parametrize(
    ("log", "verdict"),
    [
        ({"loss": TRAIN, "val_loss": LEVEL, "val_accuracy": 0 * EPOCHS + 1}, "good"),
        ({"loss": TRAIN, "val_loss": LEVEL, "val_aux_loss": 0 * EPOCHS}, "good"),
        ({"loss": TRAIN, "val_loss": 1 + EPOCHS / 50, "val_acc": 0.8 + jitter(0, 0.01)}, "overfit"),
        ({"loss": 0.69 + jitter(0, 0.001), "val_acc": 0 * EPOCHS + 0.5}, "underfit"),
    ],
)
def test_validation_that_only_resembles_a_broken_one(log, verdict):
    report = diagnose_log(log)
    assert (report.verdict, "broken_validation" in kinds(report)) == (verdict, False)


def test_a_frozen_score_beside_a_sound_loss_is_only_noted():
    report = diagnose_log({"loss": TRAIN, "val_loss": LEVEL, "val_f1": 0 * EPOCHS})
    assert (report.verdict, kinds(report)["broken_validation"].serious) == ("good", False)


def test_a_loss_that_falls_to_exactly_zero():
    alive = EPOCHS < 12
    for log in ({"loss": TRAIN * alive}, {"loss": TRAIN * alive, "val_loss": LEVEL * alive}):
        report = diagnose_log(log)
        assert (report.verdict, report.reading.diverged_at) == ("diverged", 12)
    assert report.best_step == 11
    for converging in (np.round(0.5**EPOCHS, 4), np.maximum(1 - EPOCHS / 20, 0)):
        assert diagnose_log({"loss": converging, "val_loss": LEVEL}).verdict == "good"


PROGRESS = np.linspace(0, 1, 200)
COSINE = (1 + np.cos(np.pi * PROGRESS)) / 2
SCHEDULES = {
    "cosine": COSINE,
    "cosine to a tenth": 0.1 + 0.9 * COSINE,
    "linear": 1 - PROGRESS,
    "warm-up and cosine": np.minimum(20 * PROGRESS, COSINE),
}


def annealed(rates, seed=0):
    """Noise from the learning rate keeps the loss above its floor."""
    high = np.maximum.accumulate(rates[::-1])[::-1]
    return 1 + 0.5 * high + 3 * np.exp(-PROGRESS * 40) + jitter(seed, 0.005, 200)


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_a_finished_schedule_promises_no_gain(schedule):
    rates = SCHEDULES[schedule]
    log = {"lr": 0.01 * rates, "loss": annealed(rates) + 1, "val_loss": annealed(rates, 1)}
    finished = diagnose_log(log)
    assert (finished.verdict, finished.reading.gain) == ("good", 0)
    assert diagnose_log({name: each[:120] for name, each in log.items()}).verdict == "underfit"


@pytest.mark.parametrize("seed", range(5))
def test_an_annealed_run_is_known_by_its_shape_unless_the_rate_says_otherwise(seed):
    log = {"val_loss": annealed(COSINE, seed)}
    assert diagnose_log(log).reading.reason == "schedule_ended"
    assert diagnose_log(log | {"lr": [0.01] * 200}).reading.reason != "schedule_ended"


def test_the_learning_rate_is_read_from_printed_lines(read):
    rates = SCHEDULES["linear"]
    lines = zip(annealed(rates), rates, strict=True)
    text = "".join(f"epoch {e} val loss {v:.4f} lr {r:.2e}\n" for e, (v, r) in enumerate(lines))
    assert "schedule ran out" in read(text).headline


@pytest.mark.parametrize("seed", range(20))
def test_the_interval_holds_the_gain_of_power_laws_and_exponentials(seed):
    rng, steps = np.random.default_rng(seed), np.arange(1, 151)
    decay = steps ** -rng.uniform(0.2, 0.6) if seed % 2 else np.exp(-steps / rng.uniform(25, 200))
    curve = 0.2 + decay
    report = diagnose_log({"val_loss": curve[:50] + jitter(seed, 0.001)})
    low, high = report.reading.gain_interval
    assert low < curve[49] - curve[-1] < high <= report.best_value
    assert "%" not in report.headline


def test_a_small_but_certain_rise():
    held_out = LEVEL + 0.0003 * EPOCHS
    report = diagnose_log({"loss": TRAIN, "val_loss": held_out})
    assert report.verdict == "good"
    assert "a little worse" in report.headline
    assert f"Keep index {held_out.argmin()} " in report.headline
    assert "harmless_gap" not in kinds(report)


@pytest.mark.parametrize("seed", range(20))
def test_no_spike_is_as_good_as_the_best(seed):
    spikes = np.random.default_rng(seed).choice([1, 1, 1, 3, 1000], 50)
    held_out = (LEVEL + jitter(seed, 0.005)) * spikes
    first, last = diagnose_log({"loss": TRAIN, "val_loss": held_out}).reading.good_steps
    assert first <= held_out.argmin() <= last
    assert held_out[first : last + 1].max() <= 1.15 * held_out.min()


@pytest.mark.parametrize("drop", [0, 0.25])
def test_steps_at_each_epoch(drop):
    epoch = np.arange(1, 181) / 60
    loss = 1.5 + np.exp(-8 * epoch) - 0.05 * epoch - drop * np.ceil(epoch) + jitter(0, 0.04, 180)
    records = [{"step": i, "epoch": epoch[i], "loss": loss[i]} for i in range(180)]
    for log in (records, {"log_history": records}):
        assert ("epoch_steps" in kinds(diagnose_log(log))) == bool(drop)


def fits(lengths, loss, held_out):
    epochs = np.concatenate([np.arange(length) for length in lengths])
    return {"epoch": epochs, "loss": loss, "val_loss": held_out}


@pytest.mark.parametrize(
    ("lengths", "step", "fit"), [((30, 20), 11, 1), ((8, 42), 3, 2), ((5,) * 10, 1, 3)]
)
def test_fits_that_go_on_from_each_other_are_one_run(lengths, step, fit):
    report = diagnose_log(fits(lengths, TRAIN, TURNS))
    assert (report.verdict, report.points, len(report.runs)) == ("overfit", 50, 1)
    assert (report.best_step, report.reading.best_step) == (step, TURNS.argmin())
    assert f"Keep epoch {step} of fit {fit}" in report.headline


def test_a_fit_that_drops_the_training_loss_at_once_still_goes_on():
    report = diagnose_log(fits((8, 42), TRAIN * np.where(EPOCHS < 8, 1, 0.4), TURNS))
    assert report.points == 50


@pytest.mark.parametrize("times", [1, 0.3])
def test_a_new_model_is_a_new_run_even_if_it_starts_better(times):
    loss, held_out = (np.r_[each, times * each] for each in (TRAIN, TURNS))
    assert len(diagnose_log(fits((50, 50), loss, held_out)).runs) == 2
