import numpy as np
import pytest

from goodfit.stats.held_out import HeldOutLosses, Scale
from goodfit.stats.selection import simplest_within


def held_out(losses, units=None, repeats=1):
    losses = np.atleast_2d(losses)
    units = np.arange(losses.shape[1]) if units is None else units
    return HeldOutLosses.of(
        [losses] * repeats, [units] * repeats, [np.ones(len(units))] * repeats, 0, Scale()
    )


@pytest.mark.parametrize("rows", [40, 400])
def test_intervals_cover_the_mean_of_skewed_losses(rows):
    rng = np.random.default_rng(0)
    errors = [held_out(rng.normal(size=rows) ** 2).error(0) for _ in range(400)]
    assert 0.92 <= np.mean([each.low <= 1 <= each.high for each in errors]) <= 0.99


def test_repeats_and_rows_of_one_group_are_not_new_rows():
    losses = np.random.default_rng(0).exponential(size=50)
    once = held_out(losses).error(0)
    for again in (held_out(losses, repeats=2), held_out(losses.repeat(4), np.arange(50).repeat(4))):
        assert again.error(0).low == pytest.approx(once.low)
        assert again.error(0).high == pytest.approx(once.high)


def test_no_misses_in_few_rows_is_no_proof_of_none():
    evidence = HeldOutLosses.of(
        [np.zeros((1, 50))], [np.arange(50)], [np.ones(50)], 0, Scale(one_miss=1 / 50)
    )
    assert evidence.error(0).high == pytest.approx(3 / 50)


def test_the_bootstrap_undoes_the_winners_luck_among_equals():
    rng = np.random.default_rng(0)
    trials = [held_out(rng.exponential(size=(50, 100))) for _ in range(30)]
    naive = np.mean([each.means.min() for each in trials])
    corrected = naive + np.mean([each.optimism(rng) for each in trials])
    assert naive < 0.82
    assert corrected == pytest.approx(1, abs=0.04)


def test_a_paired_ratio_ignores_the_noise_that_both_share():
    rng = np.random.default_rng(0)
    shared = rng.exponential(size=200)
    ratio = held_out([shared, 0.9 * shared * rng.uniform(0.95, 1.05, 200)]).ratios(0)[1]
    assert 0.09 < ratio.gain.low < 0.1 < ratio.gain.high < 0.11


def test_the_simplest_pick_is_never_more_flexible_than_the_best_nor_unmeasured():
    means, errors = np.array([np.nan, 1.05, 1.0, 1.01]), np.full(4, 0.1)
    assert simplest_within(means, errors, np.arange(4)[:, None]) == 1
    assert simplest_within(means, errors, np.array([[0, 0], [0, 2], [1, 1], [2, 0]])) == 2
