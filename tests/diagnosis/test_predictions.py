"""Bare predictions."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, softmax
from sklearn.metrics import log_loss, roc_auc_score

import goodfit
from goodfit import InputError

RNG = np.random.default_rng(0)
SIGNAL, NOISE = RNG.normal(size=(2, 1200))
Y = SIGNAL + NOISE
BINARY = (RNG.random(1200) < expit(2 * SIGNAL)).astype(int)
PROBA = softmax(np.c_[SIGNAL, -SIGNAL, NOISE], axis=1)
THREE = (RNG.random((1200, 1)) > PROBA.cumsum(axis=1)).sum(axis=1)
PETS = np.array(["cat", "dog", "fish"])[THREE]
IS_TRAIN = np.arange(1200) < 400


def diagnose(y, predicted, **options):
    sides = {"train": (y[:400], predicted[:400]), "held_out": (y[400:], predicted[400:])}
    return goodfit.diagnose_predictions(**sides, n_jobs=1, **options)


@settings(max_examples=8, deadline=None, derandomize=True, database=None)
@given(st.floats(-6, 6), st.floats(-100, 100))
def test_the_slope_gives_the_verdict_in_any_units(power, origin):
    def verdict(predicted):
        return diagnose(10**power * (Y + origin), 10**power * (predicted + origin)).verdict

    assert verdict(np.where(IS_TRAIN, Y, SIGNAL + NOISE[::-1])) == "overfit"
    assert verdict(0.3 * SIGNAL) == "underfit"
    assert verdict(SIGNAL) == "inconclusive"


def test_overconfidence_on_both_sides_is_not_called_memorising():
    report = diagnose(BINARY, expit(8 * SIGNAL))
    assert (report.verdict, report.has("miscalibrated")) == ("overfit", True)
    assert "memorises" not in report.headline


def test_the_best_estimator_mends_new_predictions():
    mend = diagnose(Y, 0.25 * SIGNAL).best_estimator
    np.testing.assert_allclose(mend.predict([-0.5, 0.5]), [-2, 2], atol=0.3)


def test_a_remedy_gains_nothing_from_the_rows_that_set_it():
    gains = []
    for seed in range(15):
        y, predicted = np.random.default_rng(seed).normal(size=(2, 440))
        gains += [each.gain.value for each in diagnose(y + predicted, predicted).remedies[:-1]]
    assert np.mean(gains) < 0


def test_columns_earn_good_and_show_what_a_line_misses():
    X = np.c_[SIGNAL, np.random.default_rng(1).normal(size=1200)]
    columns = {"X_train": X[:400], "X_held_out": X[400:]}
    assert diagnose(Y, SIGNAL, **columns).verdict == "good"
    assert diagnose(Y + X[:, 1] ** 2, SIGNAL + 1, **columns).verdict == "underfit"


def test_held_out_columns_alone_give_segments():
    region = np.random.default_rng(1).integers(0, 4, 1200)
    y = SIGNAL + np.where(region == 2, 3, 1) * NOISE
    report = diagnose(y, SIGNAL, X_held_out=pd.DataFrame({"region": region[400:]}))
    assert [each.description for each in report.segments] == ["region is 2"]
    assert report.segments[0].rows == tuple(np.flatnonzero(region[400:] == 2))


def test_every_form_of_probabilities():
    later = expit(2 * SIGNAL)
    for y in (BINARY, BINARY + 1.0, BINARY == 1, np.array(["no", "yes"])[BINARY]):
        for predicted in (later, later[:, None], np.c_[1 - later, later]):
            report = diagnose(y, predicted, scoring="roc_auc")
            assert 1 - report.error.value == pytest.approx(roc_auc_score(BINARY[400:], later[400:]))


@pytest.mark.parametrize(
    ("y", "names"), [(PETS, ["p_fish", "P(cat)", "dog"]), (THREE, ["p2", "p0", "class_1"])]
)
def test_columns_are_matched_to_classes_by_name(y, names):
    report = diagnose(y, pd.DataFrame(PROBA[:, [2, 0, 1]], columns=names), scoring="neg_log_loss")
    assert report.error.value == pytest.approx(log_loss(THREE[400:], PROBA[400:]))


@pytest.mark.parametrize("names", [np.arange(3), np.arange(1.0, 4), np.array(["a", "b", "c"])])
def test_labels(names):
    report = diagnose(names[THREE], names[PROBA.argmax(axis=1)])
    assert report.error.value == pytest.approx(np.mean((PROBA.argmax(axis=1) != THREE)[400:]))


def test_rows_without_a_target_are_left_out():
    report = diagnose(np.where(np.arange(1200) == 402, np.nan, Y), SIGNAL)
    assert report.predictions.index[:3].tolist() == [0, 1, 3]
    assert [each.rows for each in report.findings if each.kind == "missing_target"] == [(2,)]


@pytest.mark.parametrize(
    ("y", "predicted", "message"),
    [
        (Y, SIGNAL[:-1], "800 held-out targets and 799 predictions"),
        (BINARY, 2 * SIGNAL, "If they are logits, apply scipy.special.expit"),
        (PETS, np.log(PROBA), "softmax"),
        (PETS, PROBA / 2, "add up to 0.5"),
        (PETS, PROBA[:, :2], "2 columns of predictions, and the target has 3 classes"),
        (PETS, THREE, "Spell the labels alike"),
        (PETS, np.char.upper(PETS), "'CAT'"),
        (THREE + 1, THREE, "hold 0, and the target's classes are 1, 2 and 3"),
        (PETS, PROBA[:, 0], "one column of probabilities for each class"),
        (BINARY, expit(-2 * SIGNAL), "Give the probability of 1"),
        (Y, PETS, "not all numbers"),
        (Y, np.c_[SIGNAL, SIGNAL], "2 predictions for each row"),
        (Y, np.where(IS_TRAIN, np.inf, Y), "infinite"),
    ],
)
def test_predictions_that_do_not_match(y, predicted, message):
    with pytest.raises(InputError, match=message):
        diagnose(y, predicted)
