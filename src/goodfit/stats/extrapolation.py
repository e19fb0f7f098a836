"""The loss to expect from more rows, given how a model stands on the rows that it has.

A curve fitted to a few noisy points says little. Each kind of model has its own reasons for
improving, so each has a law. The weights in the laws were fitted on simulated worlds.
"""

from dataclasses import dataclass
from enum import Enum

import numpy as np
from scipy.interpolate import PchipInterpolator

from goodfit.core.data import Array

STEP = 4  # the laws were fitted to this many times the rows
BELOW_THE_FLOOR = 0.8  # with endless rows, a loss can reach this share of today's lowest
USUAL_POWER = 0.5  # of the rows, by which a model that keeps growing nears its limit


class Law(Enum):
    PARAMETERS = "a fixed number of parameters"
    NEIGHBOURS = "nearest neighbours"
    TREE = "a single tree"
    TREND = "any other model"


@dataclass(frozen=True)
class Standing:
    """Mean losses at one training size.

    A ridge penalty or a number of neighbours weighs as much on f times the rows as an f-th of it
    does today. `held_out` and `train` hold the losses with it loosened by each of `factors`,
    which rise from 1, the model as it is.
    """

    law: Law
    factors: Array
    held_out: Array
    train: Array
    floor: float  # the lowest held-out loss of any model
    gains: Array  # the fall in the log of the loss over each doubling so far, the latest first
    noise: float  # the relative standard error of the held-out loss
    neighbours: int = 1

    @property
    def gap(self) -> float:
        """The share of the held-out loss that does not show on the training rows."""
        return float(np.clip(1 - self.train[0] / self.held_out[0], 0, 1))

    @property
    def room(self) -> float:
        """The share of the loss that is bias which another model avoids."""
        return max(1 - self.gap / 2 - self.floor / float(self.held_out[0]), 0)

    @property
    def needs_floor(self) -> bool:
        """Whether a lower floor would change the forecast."""
        if self.law is Law.PARAMETERS:
            least_limit = np.sqrt(self.held_out.min() * max(self.train.min(), 0))
            return bool(least_limit < BELOW_THE_FLOOR * self.floor)
        return self.law is not Law.TREE

    def trend(self, doublings: int = 1) -> float:
        return float(self.gains[:doublings].mean()) if len(self.gains) else 0.0

    def loosened(self, losses: Array, factor: Array | float) -> Array:
        if len(self.factors) == 1:
            return np.full(np.shape(factor), losses[0])
        between = PchipInterpolator(np.log(self.factors), losses)
        return np.asarray(between(np.log(np.minimum(factor, self.factors[-1]))))


def shares(standing: Standing, growth: Array) -> Array:
    """The loss at `growth` times the rows, over today's. `growth` rises from 1; this never does."""
    if standing.law is Law.PARAMETERS:
        found = _with_fixed_parameters(standing, growth)
    else:
        found = _power_law(float(np.exp(-max(_drop(standing), 0))), growth)
    return np.minimum.accumulate(np.minimum(found, 1))


def spread(standing: Standing, ratios: Array, growth: Array) -> Array:
    """The standard deviation of the log of forecast `ratios`, each for `growth` times the rows.

    It has three sources: a law is only roughly right, the loss is only roughly known, and a
    model that depends on the luck of its rows may have had good or bad luck with these.
    """
    # The law of fixed parameters is close to exact, and the others are rules of thumb.
    exact = standing.law is Law.PARAMETERS
    roughness, lasting = (0.15 + 0.3 * standing.gap, 0.015) if exact else (0.45, 0.035)
    of_the_law = roughness * np.log(ratios)
    of_the_rows = np.hypot(lasting, 0.8 * standing.noise * standing.gap**0.5)
    return np.asarray(np.hypot(of_the_law, of_the_rows * np.sqrt(np.log(growth) / np.log(STEP))))


def _with_fixed_parameters(standing: Standing, growth: Array) -> Array:
    """With p degrees of freedom, the losses are limit / (1 - p/n) and limit * (1 - p/n)."""
    held_out = standing.loosened(standing.held_out, growth)
    train = np.maximum(standing.loosened(standing.train, growth), 0)
    # A model that fits its rows exactly hides its limit, so there the floor stands in.
    limit = np.maximum(np.sqrt(held_out * train), BELOW_THE_FLOOR * standing.floor)
    share = np.clip(limit / held_out, 1e-12, 1)
    return np.asarray(held_out * share / (1 - (1 - share) / growth) / standing.held_out[0])


def _drop(standing: Standing) -> float:
    """The fall in the log of the loss at STEP times the rows."""
    gap = standing.gap
    if standing.law is Law.TREE:
        # The gap closes, unless the tree has depth to spare and fits the new rows exactly too.
        return float(0.38 * gap * (1 - gap) ** 0.25 + 0.55 * gap * standing.trend(2))
    if standing.law is Law.NEIGHBOURS:
        # The same neighbourhood holds more rows, whose noise averages out: the loss of k
        # neighbours is the noise times 1 + 1/k.
        k = standing.neighbours
        fewer = max(k / STEP, 1)
        loss = standing.loosened(standing.held_out, STEP) * (1 + 1 / k) / (1 + 1 / fewer)
        closer = float(np.log(standing.held_out[0] / loss))
        trend = standing.trend() if len(standing.gains) else closer
        return 0.45 * closer + 0.35 * trend + 0.2 * standing.room
    return 0.75 * standing.trend() + 0.2 * standing.room


def _power_law(at_step: float, growth: Array) -> Array:
    """limit + (1 - limit) / growth ** power, through `at_step`, with no limit below zero."""
    power = max(USUAL_POWER, -np.log(at_step) / np.log(STEP))
    return np.asarray(1 - (1 - at_step) * (1 - growth**-power) / (1 - STEP**-power))
