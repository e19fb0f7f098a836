"""A fitted search: the model that it picked, and how much the picking flatters its score."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.model_selection import TimeSeriesSplit

from goodfit.analysis.results import Results
from goodfit.core.choose_loss import choose_loss
from goodfit.core.data import Array
from goodfit.core.errors import InputError
from goodfit.core.finding import Finding
from goodfit.core.losses import Scored
from goodfit.core.pipelines import configured
from goodfit.core.predictions import as_block
from goodfit.diagnosis.options import Options
from goodfit.diagnosis.summary import Tuning
from goodfit.search.candidate import Candidate
from goodfit.stats.held_out import HeldOutLosses, Scale
from goodfit.stats.validation import Validation

NOTABLE = 0.05  # by choice: the share of the error that the choice must hide to be a finding


def is_fitted_search(model: Any) -> bool:
    return hasattr(model, "cv_results_") and hasattr(model, "estimator")


def pick_of(search: Any, options: Options, splits_declared: bool) -> tuple[Any, Options]:
    """The setting that a search chose, to be judged by its metric and on splits of its kind."""
    if not hasattr(search, "best_params_"):
        raise InputError(
            "The search picked no setting. Fit it with refit= naming one of its metrics, or pass "
            "the estimator with the setting that you chose."
        )
    ordered = isinstance(search.cv, TimeSeriesSplit) or "Group" in type(search.cv).__name__
    return configured(search.estimator, search.best_params_), replace(
        options,
        scoring=options.scoring or _metric(search)[1],
        cv=search.cv if ordered and options.cv is None and not splits_declared else options.cv,
        standalone_code=True,
        search=search,
    )


def tuning_of(search: Any, results: Results[Candidate]) -> tuple[Tuning, float]:
    """The search's score beside an honest one, and the luck that is left in the race's mean loss.

    The search's own splits are resampled, so that each choice is scored on splits that did not
    make it. New splits of the same rows shed some of the luck, and the rest is added back.
    """
    key, scoring = _metric(search)
    scoring = scoring or ("accuracy" if is_classifier(search) else "r2")
    table, pick = search.cv_results_, search.best_index_
    scores = np.column_stack([table[f"split{n}_test_{key}"] for n in range(search.n_splits_)])
    rounds = np.asarray(table.get("iter", np.zeros(len(scores))))
    rivals = scores[(rounds == rounds[pick]) & np.isfinite(scores).all(axis=1)]
    claimed = float(scores[pick].mean())
    # A pick that is not the leader, such as the simplest, has less of the leader's luck.
    honest = min(claimed, float(rivals.mean(axis=1).max()) - _optimism(rivals, results.validation))
    perfect, fresh, spread = _on_new_splits(scoring, results)
    # One split cannot be resampled, and halving's earlier rounds were scored on fewer rows.
    if upper_bound := bool(search.n_splits_ == 1 or rounds.any()):
        honest = float(np.fmin(honest, fresh))
    hidden, error = claimed - honest, perfect - honest
    tuning = Tuning(
        scoring if isinstance(scoring, str) else "score",
        int((rounds == 0).sum()),
        claimed,
        honest,
        upper_bound,
        overfit=bool(hidden > np.fmax(NOTABLE * error, spread)),
    )
    left = np.fmin(hidden, fresh - honest) / (perfect - fresh) if perfect > fresh else 0
    return tuning, max(float(left), 0) * float(results.losses(results.finishers[:1]).means[0])


def tuning_overfit(tuning: Tuning | None) -> Iterator[Finding]:
    if tuning and tuning.overfit:
        yield Finding(
            "tuning_overfit",
            f"{tuning} The rest is the luck of the choice.",
            advice="Report the lower figure. Search fewer settings, or with more rows or folds.",
            serious=True,
            figures={"best_score": tuning.best_score, "honest_score": tuning.honest_score},
        )


def _metric(search: Any) -> tuple[str, Any]:
    """The metric that chose: its key in `cv_results_`, and its name or scorer if one was given."""
    if "mean_test_score" in search.cv_results_ and not isinstance(search.scorer_, dict):
        return "score", search.scoring
    keys = [name[10:] for name in search.cv_results_ if name.startswith("mean_test_")]
    key = search.refit if search.refit in keys else keys[0]
    if callable(search.scoring):  # it gives several scores at once
        return key, lambda *arguments, **named: search.scoring(*arguments, **named)[key]
    return key, search.scoring[key] if isinstance(search.scoring, dict) else key


def _optimism(scores: Array, validation: Validation) -> float:
    """From (settings, splits). A score has no zero to be twice as far from, so all contend."""
    losses = scores.max() - scores
    by_split = HeldOutLosses(losses, np.ones(scores.shape[1]), losses, 0, Scale(negligible=np.inf))
    return by_split.optimism(validation.rng("tuning"), draws=1000)


def _on_new_splits(scoring: Any, results: Results[Candidate]) -> tuple[float, float, float]:
    """The best possible score, the pick's score in the race, and its standard error."""
    own, data = results.finishers[0], results.validation.data
    loss, record = choose_loss(own.estimator, data, scoring), results.held_out[own]
    negated = isinstance(scoring, str) and scoring.startswith("neg_")
    perfect = loss.per_row.perfect if isinstance(loss.per_row, Scored) else float(not negated)
    if loss.name == results.validation.loss.name:
        pooled = results.losses([own])
    elif loss.needs_model:
        return perfect, np.nan, np.nan
    else:
        validation = Validation.on(data, loss, results.validation.splits, results.validation.seed)
        losses = [
            validation.loss.per_row(as_block(predictions[None], data), data.rows(rows))
            for rows, predictions in zip(record.rows, record.predictions, strict=True)
        ]
        pooled = validation.pool(losses, results.splits)
    error = pooled.errors[0]
    spread = loss.power * error * pooled.plain_errors[0] / (pooled.means[0] or 1)
    return perfect, float(perfect - error), float(spread)
