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
from goodfit.engine.ranges import sample_of
from goodfit.families.adjusted import LEAST_PROBABILITY, Adjusted
from goodfit.families.cuts import cut_outputs, cuts_of
from goodfit.search.candidate import Candidate, Kind
from goodfit.search.fitted.model import FittedModel
from goodfit.search.rivals import encoded

FACTORS = (1.03, 1.06, 1.1, 1.15, 1.2, 1.3, 1.4, 1.5, 1.7, 2, 2.5, 3, 4, 5, 7, 10, 20, 50, 100, 300)
SHIFTS = (0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7, 1, 1.4, 2, 2.5, 3, 4)
THRESHOLDS = (0.01, 0.02, 0.03, 0.07, *(np.arange(1, 20) / 20).tolist(), 0.98)
STEPS = (0.25, 0.5, 0.75, 1, 1.25, 1.5)
MOST_RESIDUAL_CELLS = 400_000  # rows times outputs, since every leaf holds each output
RECENTRED, RESIDUALS = ("offset", "threshold"), "residuals"  # groups


@dataclass(frozen=True)
class Proposal:
    candidates: Sequence[Candidate]
    predictions: Array  # (candidates, rows, ...), for the held-out rows that were asked for


def cuts(fitted: FittedModel, index: Array) -> Iterator[Proposal]:
    """Read a simpler model from the fitted object."""
    base, side = fitted.unchanged, fitted.held_out
    for cut, values in cuts_of(base.model).items():
        X = side.given(index)
        outputs = np.stack([base.read(each) for each in cut_outputs(base.model, X, cut, values)])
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
        outputs = fitted.held_out.outputs[index]
        return Proposal(
            [
                Candidate(base, each, Kind.SETTING, name, label, {name: each[name]})
                for each in settings
            ],
            fitted.aligned(np.stack([adjusted(base, each).adjust(outputs) for each in settings])),
        )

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


def residual_model(fitted: FittedModel, index: Array, seed: int) -> tuple[Proposal, Any]:
    """Add what a small forest learns of the training residuals. That forest comes back too."""
    base, train = fitted.unchanged, fitted.train
    rng, outputs = np.random.default_rng(seed), train.outputs[0].size
    rows = train.data.rows(
        np.sort(rng.permutation(len(train.data))[: min(MOST_RESIDUAL_CELLS // outputs, 20_000)])
    )
    width = len(train.data.columns)
    forest = ExtraTreesRegressor(
        40,
        min_samples_leaf=max(3, len(rows) // 500),
        max_features=min(width, 30) / width,
        random_state=seed,
    )
    model = chain(*encoded(fitted.template, sample_of(train.data))[0], forest)
    left = base.unexplained(rows.y, train.outputs[rows.index])
    learnt = configured(model, {}).fit(rows.fresh_X(), left)
    correction = learnt.predict(fitted.held_out.data.rows(index).fresh_X())
    settings = [{"residuals": model, "step": each} for each in STEPS]
    label, own = "a small model of the residuals", fitted.held_out.outputs[index]
    proposal = Proposal(
        [
            Candidate(base, each, Kind.ADDED_STEP, RESIDUALS, label, simpler=False)
            for each in settings
        ],
        fitted.aligned(
            np.stack([adjusted(base, each).adjust(own, correction) for each in settings])
        ),
    )
    return proposal, learnt


def adjusted(base: Adjusted, setting: Setting) -> Adjusted:
    """As `set_params` on a clone, without its look at every parameter of the model inside."""
    changed = copy(base)
    vars(changed).update(setting)
    return changed


def _short(values: Any, digits: int = 3) -> Any:
    """Plain numbers that read well in code."""
    return np.vectorize(lambda each: float(f"{each + 0.0:.{digits}g}"))(values).tolist()
