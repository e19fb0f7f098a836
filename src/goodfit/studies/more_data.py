"""`forecast`: will more data help?"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from goodfit.core.data import Array
from goodfit.core.errors import InputError
from goodfit.core.estimate import Estimate
from goodfit.core.splits import for_rows_kept
from goodfit.core.validate import study_data
from goodfit.engine.lab import Lab
from goodfit.engine.rivals import constant
from goodfit.engine.run import Grid
from goodfit.engine.units import MOST_UNITS
from goodfit.families.base import is_positive
from goodfit.show.page import Chart, Page
from goodfit.show.result import Result
from goodfit.stats.extrapolation import STEP, shares, spread
from goodfit.studies import forecast_page
from goodfit.studies.effort import affordable_splits, floor_loss, later, lowest_loss
from goodfit.studies.growth import Growth, best_by_size, measure_growth

HORIZON = 100  # times the rows, past which no curve is to be trusted
WORTHWHILE = 0.97  # an error below this share of today's
SMOOTH_LOSSES = ("squared error", "RMSE", "1 - R²", "Brier score", "log loss")


def forecast(
    model: Any,
    X: Any,
    y: Any,
    rows: int | None = None,
    *,
    scoring: Any = None,
    cv: Any = None,
    groups: Any = None,
    time: Any = None,
    sample_weight: Any = None,
    n_jobs: int | None = -1,
    random_state: Any = 0,
) -> "Forecast":
    """The error to expect of `model`, with its settings unchanged, when trained on `rows` rows.

    `rows` is by default four times as many as `X` has. The other arguments are those of
    `diagnose`.

    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import LinearRegression
    >>> forecast(LinearRegression(), *load_diabetes(return_X_y=True), rows=2000).helps
    False
    """
    data, kept = study_data(model, X, y, groups, time, sample_weight)
    cv = for_rows_kept(cv, len(y), kept)
    with Lab(model, data, scoring, n_jobs, random_state) as lab:
        return forecast_in(lab, model, STEP * len(data) if rows is None else rows, cv)


def forecast_in(
    lab: Lab, model: Any, rows: int, cv: Any = None, floor: float | None = None
) -> "Forecast":
    """`floor` is the lowest held-out error that any model is known to reach on these rows."""
    if not is_positive(rows) or rows % 1:
        raise InputError(f"rows={rows!r} is not a number of rows. Pass one such as 10_000.")
    splits = affordable_splits(lab, model, cv)
    growth = measure_growth(lab, model, splits)
    if rows < growth.sizes[-1]:
        raise InputError(
            f"rows={rows} is fewer than the {growth.sizes[-1]:,} at which the learning curve "
            "starts. Ask for more, or pass fewer rows of the table."
        )
    standing = growth.standing
    lowest = float(min(floor_loss(lab, model, splits, floor), standing.floor))
    # A floor that was handed in is compared on the rows that it was measured on.
    alike = splits if floor is None else lab.splits(cv)
    blind = lowest_loss(lab, [Grid(constant(lab.data))], alike)
    signal = _beats_chance(lab, model, lowest, blind)
    standing = replace(standing, floor=lowest, gains=standing.gains * signal)
    return Forecast(
        int(rows),
        len(lab.data),
        lab.loss.name,
        signal,
        replace(growth, standing=standing),
        splits.method,
        lab.loss.power,
        0.0 if signal else min(blind / standing.held_out[0], 1),
        later(lab, best_by_size, model, splits),
    )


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
        return forecast_page.chart(self)

    def page(self, pictures: bool = True) -> Page:
        return forecast_page.describe(self)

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


def _beats_chance(lab: Lab, model: Any, lowest: float, blind: float) -> bool:
    """Whether the `lowest` loss is further below a constant's than luck takes the best of many."""
    cases = min(lab.cases, MOST_UNITS)
    if lab.loss.name in SMOOTH_LOSSES:
        return lowest < blind * max(1 - 20 / cases, 0.5)
    if lowest < blind * (1 - 5 / cases**0.5):
        return True
    # Luck moves a loss such as the error rate far more, so a smooth one settles a close call.
    with Lab(constant(lab.data), lab.data, None, lab.workers.n_jobs, lab.seed) as smooth:
        splits = affordable_splits(smooth, constant(lab.data), None)
        blind = lowest_loss(smooth, [Grid(constant(lab.data))], splits)
        return _beats_chance(smooth, model, floor_loss(smooth, model, splits, None), blind)
