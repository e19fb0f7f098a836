"""A linear model's weights along an axis."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from goodfit.core.data import Array
from goodfit.core.errors import InputError
from goodfit.core.pipelines import configured, final_step
from goodfit.core.settings import Setting
from goodfit.engine.evaluator import Evaluator, fit_on_all
from goodfit.show.page import Chart, Line
from goodfit.studies.sweep.axis_curve import AxisCurve

MOST_NAMED = 6


def refitted_weights(
    evaluator: Evaluator, model: Any, settings: Sequence[Setting]
) -> pd.DataFrame | None:
    """One row per setting, from fits on all the rows; None for a model that is not linear."""
    rows = []
    for setting in settings:
        rows.append(pd.Series(dtype=float))
        with suppress(InputError):  # a setting that cannot be fitted keeps an empty row
            fitted, _ = fit_on_all(
                configured(model, setting), evaluator.data, evaluator.validation.seed
            )
            if not hasattr(final_step(fitted), "coef_"):
                return None
            rows[-1] = named_weights(final_step(fitted).coef_, fitted, evaluator.data.columns)
    return pd.DataFrame(rows).reset_index(drop=True)


def weights_chart(weights: pd.DataFrame, curve: AxisCurve) -> Chart:
    x = np.arange(len(weights))
    largest = weights.abs().max().sort_values(ascending=False, kind="stable").index[:30]
    lines = [Line(x, weights[name].to_numpy(), str(name)) for name in largest[:MOST_NAMED]]
    lines += [
        Line(x, weights[name].to_numpy(), "smaller weights", "data", faint=True)
        for name in largest[MOST_NAMED:]
    ]
    along = curve.chart()
    title = "The weights shrink as the model is made simpler"
    if not weights.iloc[0].abs().sum() < weights.iloc[-1].abs().sum():
        title = f"The weights along {curve.param}"
    return Chart(title, along.x_label, "weight", lines, x_ticks=along.x_ticks)


def named_weights(weights: Array, fitted: Any, columns: list[str]) -> pd.Series:
    final = final_step(fitted)
    coef = np.atleast_2d(weights)
    names = columns
    if final is not fitted:
        try:
            names = [str(name) for name in fitted[:-1].get_feature_names_out()]
        except (AttributeError, TypeError, ValueError):
            names = []
    if len(set(names)) != coef.shape[1]:
        names = [f"feature {number}" for number in range(coef.shape[1])]
    if len(coef) > 1:
        outputs = getattr(final, "classes_", range(len(coef)))
        names = [f"{name} ({output})" for output in outputs for name in names]
    return pd.Series(coef.ravel(), index=names)
