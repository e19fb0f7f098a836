"""Try every remedy for a fitted model, choosing and scoring each on different held-out rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from goodfit.analysis.cross_fit import cross_fitted
from goodfit.analysis.results import Results
from goodfit.core.data import Array
from goodfit.core.errors import described, first_line
from goodfit.core.held_out import HeldOutPredictions
from goodfit.core.losses import Loss
from goodfit.core.pipelines import constant
from goodfit.core.predictions import as_block
from goodfit.core.splits import Split, Splits, evenly
from goodfit.engine.evaluator import Evaluator, fit_on_all
from goodfit.engine.fit_context import captured_warnings, one_thread
from goodfit.engine.ranges import sample_of
from goodfit.engine.row_losses import MOST_TRAINING_ROWS_SCORED
from goodfit.engine.run import Grid
from goodfit.families.cuts import CUTS
from goodfit.search.candidate import Candidate, Kind, by_group
from goodfit.search.fitted.model import FittedModel
from goodfit.search.fitted.proposals import (
    Proposal,
    adjusted,
    cuts,
    rescalings,
    residual_models,
)
from goodfit.search.policy import POLICY
from goodfit.search.rivals import rival_candidates
from goodfit.stats.validation import Validation

MOST_HELD_OUT_ROWS = 20_000  # that remedies are set on
RIVALS = "other kinds of model"


class FittedSearch:
    """The held-out rows are dealt into folds, on which nothing trains."""

    def __init__(self, fitted: FittedModel, loss: Loss, seed: int) -> None:
        self.fitted = fitted
        self.seed = seed
        data, rng = fitted.held_out.data, np.random.default_rng(seed)
        sample = np.sort(rng.permutation(len(data))[: 2 * MOST_HELD_OUT_ROWS])
        drawn = Validation.drawn(data.subset(sample), loss, None, seed).splits
        folds = Splits([Split(test[:0], sample[test]) for _, test in drawn])
        self.validation = Validation.on(fitted.data, loss, folds, seed)
        self.index = np.concatenate([test for _, test in folds])
        self.held_out: dict[Candidate, HeldOutPredictions] = {}
        self.untried = {"other settings of the model": "they need a refit"}  # each with its reason
        self.residuals: dict[Candidate, Any] = {}  # the fitted model of each
        self.rival_rows = np.arange(0)
        self.own = Candidate(fitted.unchanged, {}, Kind.OWN, label=fitted.name)
        self._enter(Proposal([self.own], fitted.aligned(fitted.held_out.outputs[None, self.index])))

    @property
    def results(self) -> Results[Candidate]:
        return Results(self.validation, self.validation.splits, self.held_out, [*self.held_out])

    def try_remedies(self) -> None:
        fitted, index = self.fitted, self.index
        self._try_constant()
        for proposal in rescalings(fitted, index, self.validation.loss):
            self._enter(proposal, first_changes_nothing=True)
        if fitted.unchanged.gives == "labels":
            self.untried["rescaled outputs"] = "the model gives labels, not probabilities"
        with self._trying("a simpler cut of the model"):
            for proposal in cuts(fitted, index):
                self._enter(proposal)
        base = fitted.unchanged
        if not fitted.has_columns or base.model is None or base.gives == "labels":
            return
        with self._trying("a model of the residuals"), one_thread():
            self._enter(residual_models(fitted, index, self.seed))
            # A cut model leaves more of the pattern in its residuals, and less of the noise.
            errors = self.results.errors(self.held_out)
            best = min(errors, key=errors.__getitem__)
            gains = errors[best] < (1 - POLICY.cut_gain) * errors[self.own]
            if gains and best.group in CUTS and best.simpler:
                self._enter(residual_models(fitted, index, self.seed, best.group))

    def try_rivals(self, rows: Array, n_jobs: int | None) -> None:
        """`rows` are the training rows that they learn from."""
        fitted, self.rival_rows = self.fitted, rows
        if len(rows) < len(fitted.train.data):
            self.untried["rivals on every row"] = f"they learnt from a sample of {len(rows):,}"
        with self._trying(RIVALS), Evaluator(self.validation, n_jobs) as evaluator:
            split = Split(len(fitted.held_out.data) + rows, self.index)
            everyone = rival_candidates(fitted.template, sample_of(fitted.train.data.subset(rows)))
            for name in dict.fromkeys(each.label for each in everyone):
                rivals = [each for each in everyone if each.label == name]
                grids = [
                    Grid(group[0].model, [each.setting for each in group])
                    for group in by_group(rivals).values()
                ]
                sweep = evaluator.measure(grids, [split], predictions=True)
                if usable := [at for at in range(len(rivals)) if sweep.usable(at)]:
                    predictions = sweep.outputs[0]["predictions"][usable]
                    self._enter(Proposal([rivals[at] for at in usable], predictions))
        if not any(each.kind is Kind.RIVAL for each in self.held_out):
            self.untried.setdefault(RIVALS, "none could learn from these columns")

    def ready(self, candidate: Candidate) -> Any:
        """The candidate as a fitted estimator."""
        if not candidate.kind.own_kind:
            data = self.fitted.train.data
            rows = data.subset(self.rival_rows) if len(self.rival_rows) else data
            return fit_on_all(candidate.estimator, rows, self.seed)[0]
        learnt = {"residuals_": self.residuals[candidate]} if candidate in self.residuals else {}
        return adjusted(self.fitted.unchanged, {**candidate.setting, **learnt})

    def _try_constant(self) -> None:
        train = self.fitted.training
        if train.classes is None:
            value = train.target.mean(axis=0)
        else:
            value = np.bincount(train.target, minlength=len(train.classes)) / len(train)
        baseline = Candidate(constant(train), {}, Kind.CONSTANT, "constant", "a constant")
        self._enter(
            Proposal([baseline], np.broadcast_to(value, (1, len(self.index), *value.shape)))
        )

    def _enter(self, proposal: Proposal, first_changes_nothing: bool = False) -> None:
        chosen, record = cross_fitted(self.validation, proposal.predictions)
        candidate = proposal.candidates[chosen]
        if first_changes_nothing and not chosen:
            return
        if candidate is not self.own and not np.isfinite(np.concatenate(record.losses)).all():
            return
        if candidate.kind.own_kind and candidate.simpler is None:
            record.train_losses.append(self._train_loss(candidate))
        self.held_out[candidate] = record
        if proposal.residuals:
            self.residuals[candidate] = proposal.residuals[chosen]

    def _train_loss(self, candidate: Candidate) -> float:
        side = self.fitted.train
        index = evenly(np.arange(len(side.data)), MOST_TRAINING_ROWS_SCORED)
        outputs = self.fitted.aligned(self.ready(candidate).adjust(side.outputs[index])[None])
        rows = self.fitted.training.rows(index)
        loss = self.validation.loss.in_chunks(None)
        return float(loss.per_row(as_block(outputs, rows.data), rows).mean())

    @contextmanager
    def _trying(self, what: str) -> Iterator[None]:
        """These run the user's own steps, and no remedy that fails may end the diagnosis."""
        try:
            with captured_warnings():
                yield
        except Exception as error:
            self.untried[what] = f"it failed with {first_line(described(error)).rstrip('.')}"
