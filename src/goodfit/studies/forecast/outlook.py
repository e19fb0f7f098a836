"""The error to expect at any number of rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from goodfit.core.data import Array
from goodfit.core.deferred import Deferred
from goodfit.core.errors import InputError
from goodfit.core.estimate import Estimate
from goodfit.families.base import is_positive
from goodfit.stats.extrapolation import Standing, shares, spread
from goodfit.stats.held_out import Ratio

HORIZON = 100  # times the rows, past which no curve is to be trusted
WORTHWHILE = 0.97  # an error below this share of today's


@dataclass(frozen=True)
class Growth:
    """The learning curve, from the most rows to the fewest."""

    sizes: Array
    errors: Sequence[Estimate]
    train_errors: Array
    last_doubling: Ratio | None  # the error over that at the next size, if that could be fitted
    standing: Standing  # at the most rows


@dataclass(frozen=True, repr=False, eq=False)
class Outlook:
    """Errors are in the units of `loss`, for the model with its settings unchanged."""

    rows: int
    rows_now: int
    loss: str
    signal: bool  # whether anything that was tried predicts better than a constant
    growth: Growth
    method: str
    _power: float
    _least_share: float  # of the measured loss; without a signal, a constant's is the limit
    _best_by_size: Deferred[pd.DataFrame | None]

    @cached_property
    def error(self) -> Estimate:
        return self.error_at(self.rows)

    @cached_property
    def error_now(self) -> Estimate:
        """For a model trained on all the rows, which is a few more than any split trains on."""
        return self.error_at(self.rows_now)

    @cached_property
    def ratio(self) -> Estimate:
        """The error at `rows` over the error now."""
        return self.ratio_at(self.rows)

    @property
    def gain_so_far(self) -> Estimate | None:
        """The share of the error that the last doubling of the rows removed, as measured."""
        return self.growth.last_doubling and self.growth.last_doubling.gain

    @property
    def helps(self) -> bool:
        """Whether `rows` rows are expected to lower the error by 3% or more."""
        return self.signal and self.ratio.value <= WORTHWHILE

    @property
    def caveat(self) -> str:
        """Why the learning curve cannot be extrapolated to `rows`; empty if it can."""
        last = self.growth.last_doubling
        if last is None:
            return "the model cannot be fitted on half the rows"
        if last.bound(-1.96) > 1.03:
            return "the error rose as rows were added"
        if last.spread > 0.25 * self._power:
            return "the error is too erratic from one set of rows to the next"
        if self.rows > HORIZON * self.rows_now:
            return f"{self.rows:,} rows is over {HORIZON} times as many as were measured"
        return ""

    @property
    def curve(self) -> pd.DataFrame:
        """The measured learning curve, indexed by the number of training rows."""
        growth = self.growth
        errors = [(each.value, each.low, each.high) for each in growth.errors]
        frame = pd.DataFrame(errors, pd.Index(growth.sizes, name="rows"), ["error", "low", "high"])
        return frame.assign(train_error=growth.train_errors).sort_index()

    @property
    def best_settings(self) -> pd.DataFrame | None:
        """The best value on the model's main axis by training size."""
        return self._best_by_size.get()

    def ratio_at(self, rows: float) -> Estimate:
        ratio = self._share(rows) / self._share(self.rows_now)
        growth = np.array(max(rows / self.rows_now, self.rows_now / rows))
        doubt = 1.96 * (1.5 if self.caveat else 1) * spread(self.growth.standing, ratio, growth)
        ends = (ratio * np.exp([0, -doubt, doubt])) ** self._power
        return Estimate(*ends.tolist())

    def error_at(self, rows: float) -> Estimate:
        measured, ratio = self.growth.errors[0], self.ratio_at(rows)
        value = measured.value * float(self._share(rows)) ** self._power
        if not value:
            return measured
        with np.errstate(divide="ignore"):  # an interval may reach down to zero
            down = np.hypot(np.log(measured.low / measured.value), np.log(ratio.low / ratio.value))
        up = np.hypot(np.log(measured.high / measured.value), np.log(ratio.high / ratio.value))
        return Estimate(value, float(value * np.exp(-down)), float(value * np.exp(up)))

    def rows_needed(self, loss: float) -> int | None:
        """The rows at which the error should fall to `loss`.

        None if it is out of reach, which means beyond a hundred times today's rows.
        """
        if not is_positive(loss) and loss != 0:
            raise InputError(f"loss={loss!r} is not an error to aim for. Pass a number from 0.")
        sizes, found = self._shares_by_size
        errors = self.growth.errors[0].value * found**self._power
        # A noisy curve may dip and rise again; only a loss that is kept counts as reached.
        last_above = np.flatnonzero(errors > loss)[-1:]
        if not len(last_above):
            return int(sizes[0])
        around = slice(last_above[0], last_above[0] + 2)
        needed = np.exp(np.interp(-loss, -errors[around], np.log(sizes[around])))
        if errors[-1] > loss or needed > HORIZON * self.rows_now:
            return None
        return int(np.ceil(round(needed, 6)))

    @cached_property
    def _shares_by_size(self) -> tuple[Array, Array]:
        """Sizes, and the loss at each over the last one measured: the curve, then the forecast."""
        growth, standing = self.growth, self.growth.standing
        factors = 2 ** np.arange(0, 30, 0.125)
        ahead = np.maximum(shares(standing, factors), self._least_share)
        errors = np.array([each.value for each in growth.errors])
        behind = np.maximum((errors / errors[0]) if errors[0] else errors + 1, 1e-12)[:0:-1]
        sizes = np.r_[growth.sizes[:0:-1], growth.sizes[0] * factors]
        return sizes, np.r_[behind ** (1 / self._power), ahead]

    def _share(self, rows: float) -> Array:
        sizes, found = self._shares_by_size
        return np.asarray(np.interp(np.log(rows), np.log(sizes), found))
