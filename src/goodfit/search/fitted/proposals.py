"""Proposes remedies for a fitted model, each as a group of settings with their predictions."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor

from goodfit.core.data import Array
from goodfit.core.losses import Loss
from goodfit.core.outputs import unwrapped
from goodfit.core.pipelines import chain, configured, final_step
from goodfit.core.settings import Setting
from goodfit.core.splits import evenly
from goodfit.engine.ranges import sample_of
from goodfit.families.adjusted import LEAST_PROBABILITY, Adjusted
from goodfit.families.cuts import cut_outputs, cuts_of
from goodfit.search.candidate import Candidate, Kind
from goodfit.search.fitted.model import FittedModel, Side
from goodfit.search.rivals import encoded

FACTORS = (1.03, 1.06, 1.1, 1.15, 1.2, 1.3, 1.4, 1.5, 1.7, 2, 2.5, 3, 4, 5, 7, 10, 20, 50, 100, 300)
SHIFTS = (0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7, 1, 1.4, 2, 2.5, 3, 4)
THRESHOLDS = (0.01, 0.02, 0.03, 0.07, *(np.arange(1, 20) / 20).tolist(), 0.98)
STEPS = (0.25, 0.5, 0.75, 1, 1.25, 1.5)
MOST_RESIDUAL_CELLS = 400_000  # rows times outputs, since every leaf holds each output
MOST_RESIDUAL_ROWS = 20_000
MOST_CUTS = 4  # that get a model of their residuals
RECENTRED, RESIDUALS = ("offset", "threshold"), "residuals"  # groups


@dataclass(frozen=True)
class Proposal:
    candidates: Sequence[Candidate]
    predictions: Array  # (candidates, rows, ...), for the held-out rows that were asked for
    residuals: Sequence[Any] = ()  # each candidate's fitted model of them, if they have one


def cuts(fitted: FittedModel, index: Array) -> Iterator[Proposal]:
    """Read a simpler model from the fitted object."""
    base, side = fitted.unchanged, fitted.held_out
    for cut, values in cuts_of(base.model).items():
        outputs = np.stack(_cut(base, side, index, cut, values))
        own = getattr(final_step(unwrapped(base.model)), cut) if cut == "n_neighbors" else 0
        candidates = [
            Candidate(base, {cut: each}, Kind.SETTING, cut, shown={cut: each}, simpler=each > own)
            for each in values
        ]
        yield Proposal(candidates, fitted.aligned(outputs))


def rescalings(fitted: FittedModel, index: Array, loss: Loss) -> Iterator[Proposal]:
    """Change the outputs alone. Each group's first setting changes nothing, and so wins a tie."""
    base, train = fitted.unchanged, fitted.train
    if base.gives == "labels":
        return

    def proposal(label: str, name: str, values: Sequence[Any], **fixed: Any) -> Proposal:
        settings: list[Setting] = [{**fixed, name: each} for each in values]
        candidates = [
            Candidate(base, each, Kind.SETTING, name, label, {name: value}, _shrinks(name, value))
            for each, value in zip(settings, values, strict=True)
        ]
        outputs = fitted.held_out.outputs[index]
        predictions = np.stack([adjusted(base, each).adjust(outputs) for each in settings])
        return Proposal(candidates, fitted.aligned(predictions))

    mean = train.outputs.mean(axis=0)
    factors = [1, *FACTORS, *(_short(1 / each, 2) for each in FACTORS)]
    centre, shifts = (
        _short(mean, 6 if base.classes is None else 3),
        np.outer(SHIFTS, (1, -1)).ravel(),
    )
    if base.classes is None:
        yield proposal("rescaled predictions", "slope", factors, centre=centre)
        error = np.sqrt(np.mean(base.unexplained(train.data.target, train.outputs) ** 2, axis=0))
        unit = np.maximum(error, 0.1 * train.data.target.std(axis=0))
        yield proposal("shifted predictions", "offset", [0, *(_short(s * unit) for s in shifts)])
        return
    if len(mean) == 2 and not loss.smooth:
        nearest_first = sorted(THRESHOLDS, key=lambda each: abs(each - 0.5))
        yield proposal("another threshold", "threshold", nearest_first)
        return
    shrinking = [each for each in factors if each <= 1]  # stretching would leave 0 to 1
    yield proposal("probabilities nearer the base rate", "slope", shrinking, centre=centre)
    yield proposal("calibrated probabilities", "temperature", factors, centre=centre)
    # With more classes, the one direction tried is from the predicted shares to the true ones.
    shares = mean + base.unexplained(train.data.y, train.outputs).mean(axis=0)
    towards = np.log(np.maximum(shares, LEAST_PROBABILITY) / np.maximum(mean, LEAST_PROBABILITY))
    direction = np.array([0, 1]) if len(mean) == 2 else towards / (np.abs(towards).max() or 1)
    yield proposal("reweighted classes", "offset", [0, *(_short(s * direction) for s in shifts)])


def residual_models(fitted: FittedModel, index: Array, seed: int, cut: str = "") -> Proposal:
    """Add what a small forest learns of the training residuals: the model's, or a few cuts'."""
    base, train, held_out = fitted.unchanged, fitted.train, fitted.held_out
    most = min(MOST_RESIDUAL_CELLS // train.outputs[0].size, MOST_RESIDUAL_ROWS)
    rows, width = train.data.rows(evenly(np.arange(len(train.data)), most)), len(train.data.columns)
    leaf, share = max(3, round(len(rows) ** 0.5 / 3)), min(width, 30) / width
    forest = ExtraTreesRegressor(40, min_samples_leaf=leaf, max_features=share, random_state=seed)
    model = chain(*encoded(fitted.template, sample_of(train.data))[0], forest)
    starts: list[Setting] = [{}]
    seen, new = [train.outputs[rows.index]], [held_out.outputs[index]]
    if cut:
        values = cuts_of(base.model)[cut]
        values = values[:: -(-len(values) // MOST_CUTS)]
        starts = [{cut: each} for each in values]
        seen, new = (
            _cut(base, train, rows.index, cut, values),
            _cut(base, held_out, index, cut, values),
        )
    label, group = "a small model of the residuals", f"{cut} {RESIDUALS}".strip()
    candidates, predictions, learnt = [], [], []
    for start, on_training, outputs in zip(starts, seen, new, strict=True):
        fit = configured(model, {}).fit(rows.fresh_X(), base.unexplained(rows.y, on_training))
        correction = fit.predict(held_out.data.rows(index).fresh_X())
        for step in STEPS:
            setting = {**start, "residuals": model, "step": step}
            candidates.append(
                Candidate(base, setting, Kind.ADDED_STEP, group, label, start, bool(cut))
            )
            predictions.append(adjusted(base, setting).adjust(outputs, correction))
            learnt.append(fit)
    return Proposal(candidates, fitted.aligned(np.stack(predictions)), learnt)


def adjusted(base: Adjusted, setting: Setting) -> Adjusted:
    """As `set_params` on a clone, without its look at every parameter of the model inside."""
    changed = copy(base)
    for name, value in setting.items():
        setattr(changed, name, value)
    return changed


def _shrinks(name: str, value: Any) -> bool | None:
    """Drawing predictions towards their mean is regularisation. A shift is neither."""
    return None if name in RECENTRED else value < 1 if name == "slope" else value > 1


def _cut(base: Adjusted, side: Side, index: Array, cut: str, values: list[int]) -> list[Array]:
    return [base.read(each) for each in cut_outputs(base.model, side.given(index), cut, values)]


def _short(values: Any, digits: int = 3) -> Any:
    """Plain numbers that read well in code."""
    return np.vectorize(lambda each: float(f"{each + 0.0:.{digits}g}"))(values).tolist()
