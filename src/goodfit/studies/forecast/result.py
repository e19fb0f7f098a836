"""The error to expect at any number of rows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from goodfit.core.data import Array
from goodfit.core.errors import InputError
from goodfit.core.estimate import Estimate
from goodfit.families.base import is_positive
from goodfit.show.page import Chart, Page
from goodfit.show.result import Result
from goodfit.stats.extrapolation import shares, spread
from goodfit.studies.forecast.growth import Growth
from goodfit.studies.forecast.page import chart, describe

HORIZON = 100  # times the rows, past which no curve is to be trusted
WORTHWHILE = 0.97  # an error below this share of today's


@dataclass(repr=False, eq=False)
class Forecast(Result):
    """Errors are in the units of `loss`, for the model with its settings unchanged."""

    rows: int
    rows_now: int
    loss: str
    signal: bool  # whether anything that was tried predicts better than a constant
    growth: Growth
    method: str
    _power: float
    _least_share: float  # of the measured loss; without a signal, a constant's is the limit
    _best_by_size: Callable[[], pd.DataFrame | None]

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

    @cached_property
    def best_settings(self) -> pd.DataFrame | None:
        """The best value on the model's main axis by training size, measured on first use."""
        return self._best_by_size()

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
        sizes, found = self._outlook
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

    def chart(self) -> Chart:
        return chart(self)

    def page(self, pictures: bool = True) -> Page:
        return describe(self)

    @cached_property
    def _outlook(self) -> tuple[Array, Array]:
        """Sizes, and the loss at each over the last one measured: the curve, then the forecast."""
        growth, standing = self.growth, self.growth.standing
        factors = 2 ** np.arange(0, 30, 0.125)
        ahead = np.maximum(shares(standing, factors), self._least_share)
        errors = np.array([each.value for each in growth.errors])
        behind = np.maximum((errors / errors[0]) if errors[0] else errors + 1, 1e-12)[:0:-1]
        sizes = np.r_[growth.sizes[:0:-1], growth.sizes[0] * factors]
        return sizes, np.r_[behind ** (1 / self._power), ahead]

    def _share(self, rows: float) -> Array:
        sizes, found = self._outlook
        return np.asarray(np.interp(np.log(rows), np.log(sizes), found))

    def _fields(self) -> Mapping[str, Any]:
        names = ["rows", "rows_now", "loss", "error", "error_now", "ratio", "gain_so_far"]
        names += ["helps", "signal", "caveat"]
        tables = {"curve": self.curve, "best_settings": self.best_settings}
        return {name: getattr(self, name) for name in names} | {
            name: None if table is None else table.reset_index().to_dict("records")
            for name, table in tables.items()
        }
