import numpy as np
import pytest

from goodfit import InputError, Monitor

STEPS = np.arange(3000)


def replay(curve, *args, **options):
    """The monitor after `curve`, and the step at which it stopped (None if it never did)."""
    monitor = Monitor(*args, **options)
    return monitor, next((step for step, value in enumerate(curve) if monitor.update(value)), None)


def noisy(curve, size, seed=0):
    return curve + np.random.default_rng(seed).normal(0, size, len(curve))


@pytest.mark.parametrize("times", [1e-6, 1, 1e6])
def test_stops_soon_after_a_clear_turn(times):
    curve = times * (0.4 + np.exp(-STEPS / 5) + 0.01 * STEPS)
    monitor, stop = replay(curve)
    assert monitor.best_step == curve.argmin()
    assert stop - monitor.best_step == 12
    assert (monitor.report().verdict, monitor.report().best_step) == ("overfit", curve.argmin())


def test_stops_when_gains_dwindle_though_every_step_is_a_record():
    monitor, stop = replay(0.4 + np.exp(-STEPS / 10))
    assert stop < 120
    assert monitor.best_value < 0.401


@pytest.mark.parametrize("pace", [300, 1000, 20_000])
def test_a_slow_steady_run_is_not_cut_short(pace):
    curve = 0.4 + np.exp(-STEPS / pace)
    assert replay(curve)[0].best_value < 1.02 * curve[-1]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("plateau", [17, 60])
def test_waits_out_a_plateau(plateau, seed):
    curve = 0.2 + 2.1 * np.exp(-np.maximum(STEPS - plateau, 0) / 5)
    assert replay(noisy(curve, 0.003, seed))[0].best_value < 0.21
    assert replay(noisy(1 - curve / 2.56, 0.005, seed), "val_acc")[0].best_value > 0.91


def test_waits_while_the_curve_comes_back_from_a_bump():
    curve = 0.4 + np.exp(-STEPS / 40) + 0.5 * (STEPS >= 20) * np.exp((20 - STEPS) / 30)
    assert replay(curve)[0].best_value < 0.42


def test_gives_up_on_a_run_that_never_learns():
    assert replay(np.ones(500))[1] == 70


def test_waits_longer_with_noise_and_with_effort():
    curve = 0.4 + np.exp(-STEPS / 2)
    stops = [replay(noisy(curve, size, seed))[1] for size in (1e-4, 0.02) for seed in range(9)]
    assert np.median(stops[:9]) < np.median(stops[9:])
    assert replay(curve, effort=0.5)[1] < replay(curve)[1] < replay(curve, effort=2)[1]


def test_nans_stop_it_only_when_they_last():
    monitor, stop = replay([np.nan, 0.9, np.nan, 0.8, 0.7, np.inf, np.nan, np.nan, 0.1])
    assert (stop, monitor.best_step, monitor.report().verdict) == (7, 4, "diverged")


def test_improved_marks_the_steps_to_save():
    monitor, saved = Monitor("val_auc"), []
    for step, value in zip((10, 20, 30, 40), (0.6, 0.7, 0.7, 0.8), strict=True):
        monitor.update(np.float32(value), step=step, train=value + 0.1)
        saved += [step] * monitor.improved
    assert saved == [10, 20, 40]
    assert (monitor.report().best_step, monitor.report().train) == (40, "train_auc")


@pytest.mark.parametrize(
    ("misuse", "cause"),
    [
        (lambda: Monitor("zork"), "mode='max'"),
        (lambda: Monitor(mode="up"), "'min' or 'max'"),
        (lambda: Monitor(effort=0), "positive"),
        (lambda: Monitor().update([1, 2]), "one number"),
        (lambda: Monitor().report(), "update"),
    ],
)
def test_misuse_is_explained(misuse, cause):
    with pytest.raises(InputError, match=cause):
        misuse()
