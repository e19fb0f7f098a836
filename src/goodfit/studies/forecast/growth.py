"""A model measured on halves, quarters and eighths of its training rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from goodfit.core.data import Array
from goodfit.core.estimate import Estimate
from goodfit.core.pipelines import cannot_fit, steps_of
from goodfit.core.settings import Setting, short_name
from goodfit.core.splits import Split, sample_order
from goodfit.engine.lab import Lab
from goodfit.engine.run import Grid
from goodfit.families import polynomial_regression, ridge
from goodfit.families.base import is_positive
from goodfit.families.registry import family_of
from goodfit.stats.extrapolation import STEP, Law, Standing
from goodfit.stats.held_out import Ratio
from goodfit.studies.effort import evidence_of, is_quick, law_of, main_range

FEWEST_TRAINING_ROWS = 4
LOOSER = (2, 4, 16, 64)


@dataclass(frozen=True)
class Growth:
    """The learning curve, from the most rows to the fewest."""

    sizes: Array
    errors: Sequence[Estimate]
    train_errors: Array
    last_doubling: Ratio | None  # the error over that at half the rows, if they could be fitted
    standing: Standing  # at the most rows


def measure_growth(lab: Lab, model: Any, splits: Sequence[Split]) -> Growth:
    """The standing's floor is the lowest loss seen here, which other models may lower."""
    looser = _loosened(model)
    settings = list(looser.values())
    found = lab.measure([Grid(model, settings)], splits, "Forecast", train_for=range(len(looser)))
    usable = lab.usable(found, splits, 0)
    if 2 * len(usable) < len(splits):
        raise cannot_fit(model, found.first_error(0))
    splits = [splits[number] for number in usable]
    losses = [found.outputs[number]["loss"] for number in usable]
    whole, train = lab.held_out(losses, splits), found.table("train")[:, usable].mean(axis=1)

    sizes, trains, own = [_size(splits)], [train[0]], [each[:1] for each in losses]
    for fewer in halvings(lab, splits, 3 if is_quick(lab, model) else 2):
        found = lab.measure([Grid(model)], fewer, "Forecast", train_for=[0])
        if len(lab.usable(found, fewer, 0)) < len(fewer):
            break
        sizes.append(_size(fewer))
        trains.append(found.table("train").mean())
        own = [np.vstack([own[j], each["loss"]]) for j, each in enumerate(found.outputs)]
    curve = lab.held_out(own, splits)

    tiny = whole.scale.negligible + np.finfo(float).tiny
    fitted = np.isfinite(whole.means + train)
    law = law_of(model)
    standing = Standing(
        law,
        np.array(list(looser), float)[fitted],
        whole.means[fitted] + tiny,
        train[fitted] + tiny,
        float(np.nanmin(whole.means)) + tiny,
        np.diff(np.log(curve.means + tiny)) / -np.diff(np.log2(sizes)),
        min(float(whole.plain_errors[0] / (whole.means[0] + tiny)), 1),
        steps_of(model)[-1][1].n_neighbors if law is Law.NEIGHBOURS else 1,
    )
    return Growth(
        np.array(sizes),
        [curve.error(each) for each in range(len(sizes))],
        np.maximum(trains, 0) ** lab.loss.power,
        curve.ratios(1)[0] if len(sizes) > 1 else None,
        standing,
    )


def halvings(lab: Lab, splits: Sequence[Split], most: int) -> list[list[Split]]:
    """`splits` with half their training rows, a quarter and so on, while any can be taken away.

    Each subset lies inside the one before it. It is a fair sample of whole groups, or the latest
    rows if they have a time.
    """
    data, rng = lab.data, lab.rng("halvings")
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
        shrank = _size(fewer) < 0.8 * _size(found[-1] if found else splits)
        if not shrank or min(len(train) for train, _ in fewer) < FEWEST_TRAINING_ROWS:
            break
        found.append(fewer)
    return found


def best_by_size(lab: Lab, model: Any, splits: Sequence[Split]) -> pd.DataFrame | None:
    """The best value on the model's main axis at each training size, the fewest rows first.

    `today` says how that value does on the most rows: "as good", "too simple" or "too flexible".
    """
    span = main_range(lab, model)
    if span is None:
        return None
    curves = {}
    for each in [*halvings(lab, splits, 2)[::-1], splits]:
        found = lab.measure([Grid(model, span.settings)], each, "Best setting")
        if evidence := evidence_of(lab, found, each):
            curves[_size(each)] = evidence
    if len(curves) < 2:
        return None
    best = [int(np.nanargmin(evidence.means)) for evidence in curves.values()]
    ratios = curves[max(curves)].ratios(best[-1])
    faults = ["too simple" if at < best[-1] else "too flexible" for at in best]
    columns = {
        short_name(span.name): np.array([*span.values, None], object)[best],
        "error": [np.nanmin(evidence.errors) for evidence in curves.values()],
        "today": np.where([ratios[at].bound(-1) > 1.01 for at in best], faults, "as good"),
    }
    return pd.DataFrame(columns, pd.Index(list(curves), name="rows"))


def _loosened(model: Any) -> dict[float, Setting]:
    """Settings that hold the model back today as much as its own will on `factor` times the rows.

    A lasso has none: its penalty is per row, so it never fades.
    """
    prefix, step = steps_of(model)[-1]
    law, family = law_of(model), family_of(step)
    found: dict[float, Setting] = {1: {}}
    if law is Law.NEIGHBOURS and is_positive(k := step.n_neighbors):
        for fewer in (max(-(-k // STEP), 1), max(k // STEP, 1)):
            found.setdefault(k / fewer, {f"{prefix}n_neighbors": fewer})
    elif family in (ridge.FAMILY, polynomial_regression.FAMILY) and is_positive(step.alpha):
        found |= {factor: {f"{prefix}alpha": step.alpha / factor} for factor in LOOSER}
    elif law is Law.PARAMETERS and is_positive(getattr(step, "C", None)):
        found |= {factor: {f"{prefix}C": step.C * factor} for factor in LOOSER}
    return found


def _size(splits: Sequence[Split]) -> int:
    return round(np.mean([len(train) for train, _ in splits]))
