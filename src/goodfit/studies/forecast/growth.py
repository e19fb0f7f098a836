"""A model measured on halves, quarters and eighths of its training rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from goodfit.core.data import Array
from goodfit.core.pipelines import cannot_fit, final_step, steps_of
from goodfit.core.settings import Setting, short_name
from goodfit.core.splits import Split, sample_order
from goodfit.engine.evaluator import Evaluator
from goodfit.engine.run import Grid
from goodfit.families import polynomial_regression
from goodfit.families.base import is_positive
from goodfit.families.kinds import ridge
from goodfit.families.registry import family_of
from goodfit.stats.extrapolation import STEP, Law, Standing
from goodfit.stats.held_out import HeldOutLosses
from goodfit.stats.validation import Validation
from goodfit.studies.effort import is_quick, law_of, main_range
from goodfit.studies.forecast.outlook import Growth

FEWEST_TRAINING_ROWS = 4
LOOSER = (2, 4, 16, 64)


def measure_growth(evaluator: Evaluator, model: Any) -> Growth:
    """The standing's floor is the lowest loss seen here, which other models may lower."""
    validation, looser = evaluator.validation, _loosened(model)
    found = evaluator.measure([Grid(model, list(looser.values()))], train_for=range(len(looser)))
    usable = found.usable(0)
    if 2 * len(usable) < len(validation.splits):
        raise cannot_fit(model, found.first_error(0))
    splits = [validation.splits[number] for number in usable]
    losses = [found.outputs[number]["loss"] for number in usable]
    whole, train = validation.pool(losses, splits), found.table("train")[:, usable].mean(axis=1)

    sizes, trains, own = [mean_size(splits)], [train[0]], [each[:1] for each in losses]
    for fewer in halvings(validation, splits, 3 if is_quick(validation.data, model) else 2):
        found = evaluator.measure([Grid(model)], fewer, train_for=[0])
        if len(found.usable(0)) < len(fewer):
            break
        sizes.append(mean_size(fewer))
        trains.append(found.table("train").mean())
        own = [np.vstack([own[j], each["loss"]]) for j, each in enumerate(found.outputs)]
    loosened = np.array([list(looser), whole.means, train], float)
    return growth_of(model, sizes, validation.pool(own, splits), trains, loosened)


def growth_of(
    model: Any, sizes: Sequence[int], curve: HeldOutLosses, trains: Sequence[float], loosened: Array
) -> Growth:
    """`curve` and `trains` hold the losses at each of `sizes`. The rows of `loosened` hold rising
    factors, and the held-out and training losses of the model when loosened by each.
    """
    tiny, law = curve.scale.negligible + np.finfo(float).tiny, law_of(model)
    factors, held_out, train = loosened[:, np.isfinite(loosened).all(axis=0)]
    standing = Standing(
        law,
        factors,
        held_out + tiny,
        train + tiny,
        float(held_out.min()) + tiny,
        np.diff(np.log(curve.means + tiny)) / -np.diff(np.log2(sizes)),
        min(float(curve.plain_errors[0] / (curve.means[0] + tiny)), 1),
        final_step(model).n_neighbors if law is Law.NEIGHBOURS else 1,
    )
    return Growth(
        np.array(sizes),
        [curve.error(each) for each in range(len(sizes))],
        np.maximum(trains, 0) ** curve.scale.power,
        curve.ratios(1)[0] if len(sizes) > 1 else None,
        standing,
    )


def halvings(validation: Validation, splits: Sequence[Split], most: int) -> list[list[Split]]:
    """`splits` with half their training rows, a quarter and so on, while any can be taken away.

    Each subset lies inside the one before it. It is a fair sample of whole groups, or the latest
    rows if they have a time.
    """
    data, rng = validation.data, validation.rng("halvings")
    places = [
        sample_order(data.subset(train), rng) if data.time is None else -data.time[train]
        for train, _ in splits
    ]
    found: list[list[Split]] = []
    for halved in range(1, most + 1):
        fewer = [
            Split(train[place <= np.quantile(place, 0.5**halved, method="lower")], test)
            for (train, test), place in zip(splits, places, strict=True)
        ]
        shrank = mean_size(fewer) < 0.8 * mean_size(found[-1] if found else splits)
        if not shrank or min(len(train) for train, _ in fewer) < FEWEST_TRAINING_ROWS:
            break
        found.append(fewer)
    return found


def best_by_size(evaluator: Evaluator, model: Any) -> pd.DataFrame | None:
    """The best value on the model's main axis at each training size, the fewest rows first.

    `today` says how that value does on the most rows: "as good", "too simple" or "too flexible".
    """
    span, splits = main_range(evaluator.data, model), evaluator.validation.splits
    if span is None:
        return None
    curves = {}
    for each in [*halvings(evaluator.validation, splits, 2)[::-1], splits]:
        if evidence := evaluator.pool(evaluator.measure([Grid(model, span.settings)], each)):
            curves[mean_size(each)] = evidence
    if len(curves) < 2:
        return None
    best = [int(np.nanargmin(evidence.means)) for evidence in curves.values()]
    ratios = curves[max(curves)].ratios(best[-1])
    errors = {size: np.nanmin(evidence.errors) for size, evidence in curves.items()}
    worse = [ratios[at].bound(-1) > 1.01 for at in best]
    return settings_table(short_name(span.name), span.values, errors, best, worse)


def settings_table(
    param: str, values: Sequence[Any], errors: dict[int, float], best: list[int], worse: list[bool]
) -> pd.DataFrame:
    """For each size in `errors`: the place of its best value, and whether that is worse today."""
    faults = ["too simple" if at < best[-1] else "too flexible" for at in best]
    columns = {
        param: np.array([*values, None], object)[best],
        "error": list(errors.values()),
        "today": np.where(worse, faults, "as good"),
    }
    return pd.DataFrame(columns, pd.Index(list(errors), name="rows"))


def fading_parameter(model: Any) -> tuple[str, float, int] | None:
    """The name and value of what holds the model back ever less as the rows grow, and the power
    of the rows by which it loosens. A lasso has none: its penalty is per row.
    """
    prefix, step = steps_of(model)[-1]
    law, family = law_of(model), family_of(step)
    name, power = ("C", 1) if law is Law.PARAMETERS else ("", 0)
    if law is Law.NEIGHBOURS:
        name, power = "n_neighbors", -1
    elif family in (ridge.FAMILY, polynomial_regression.FAMILY):
        name, power = "alpha", -1
    value = getattr(step, name, 0)
    return (prefix + name, value, power) if is_positive(value) else None


def _loosened(model: Any) -> dict[float, Setting]:
    """Settings that hold the model back today as its own will on `factor` times the rows."""
    found: dict[float, Setting] = {1: {}}
    if fading := fading_parameter(model):
        name, value, power = fading
        if law_of(model) is not Law.NEIGHBOURS:
            return found | {factor: {name: value * factor**power} for factor in LOOSER}
        for fewer in (max(-(-value // STEP), 1), max(value // STEP, 1)):
            found.setdefault(value / fewer, {name: fewer})
    return found


def mean_size(splits: Sequence[Split]) -> int:
    return round(np.mean([len(train) for train, _ in splits]))
