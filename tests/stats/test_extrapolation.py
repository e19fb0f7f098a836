from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from goodfit.stats.extrapolation import Law, Standing, shares, spread

GROWTH = 2 ** np.arange(0, 12, 0.5)


def standing(law, held_out, train, floor, gains=(), factors=(1,), **more):
    arrays = (np.array(each, float, ndmin=1) for each in (factors, held_out, train))
    return Standing(law, *arrays, floor, np.array(gains, float), 0.05, **more)


def test_least_squares_follows_its_textbook_curve():
    """With p weights and n rows, the expected losses are 1 / (1 - p/n) and 1 - p/n."""
    found = shares(standing(Law.PARAMETERS, 1 / 0.6, 0.6, 1.1), GROWTH)
    assert found == pytest.approx(0.6 / (1 - 0.4 / GROWTH))


def test_a_model_that_fits_exactly_is_held_up_by_the_floor():
    assert shares(standing(Law.PARAMETERS, 2.0, 0.0, 1.0), GROWTH)[-1] == pytest.approx(0.4, 0.01)


def test_a_penalty_fades_to_the_loss_of_its_loosened_setting():
    losses = [2.0, 1.4, 1.1]
    found = shares(standing(Law.PARAMETERS, losses, losses, 1, factors=[1, 4, 16]), GROWTH)
    assert found[np.isin(GROWTH, [1, 4, 16, 1024])] == pytest.approx([1, 0.7, 0.55, 0.55])


def test_one_neighbour_gains_nothing_where_all_its_error_is_noise():
    assert shares(standing(Law.NEIGHBOURS, 2.0, 0.0, 1.0, [0.0]), GROWTH) == pytest.approx(1)


@settings(derandomize=True, deadline=None)
@given(
    law=st.sampled_from(Law),
    train=st.floats(0, 2),
    floor=st.floats(1e-9, 1),
    gains=st.lists(st.floats(-5, 5), max_size=3),
    units=st.sampled_from([1e-6, 1e9]),
)
def test_forecasts_fall_stay_positive_and_ignore_units(law, train, floor, gains, units):
    plain = standing(law, 1, train, floor, gains)
    found = shares(plain, GROWTH)
    assert found[0] == pytest.approx(1)
    assert (np.diff(found) <= 0).all()
    assert (found > 0).all()
    assert shares(standing(law, units, train * units, floor * units, gains), GROWTH) == (
        pytest.approx(found)
    )
    doubt = spread(plain, found, GROWTH)
    assert doubt[0] == pytest.approx(0, abs=1e-6)
    assert (np.diff(doubt) > 0).all()


@pytest.mark.parametrize("law", Law)
@pytest.mark.parametrize("train", [0.0, 0.3, 0.6, 0.7, 0.95])
def test_a_floor_that_is_not_needed_changes_nothing(law, train):
    own = Standing(law, np.ones(1), np.ones(1), np.array([train]), 1.0, np.array([0.1]), 0.05)
    growth = np.array([1.0, 4, 16])
    same = np.array_equal(shares(own, growth), shares(replace(own, floor=0.01), growth))
    assert same != own.needs_floor
