"""Where a model goes wrong: segments of the rows, and columns that it memorises."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from goodfit.analysis.conditions import Condition
from goodfit.analysis.measures import row_loss, threshold_of
from goodfit.analysis.results import Results, Standings
from goodfit.analysis.segments import FEWEST_ROWS, Segment, meets, weak_rules
from goodfit.checks.table import NumericTable
from goodfit.core.columns import has_columns
from goodfit.core.data import Array, Data, Rows, column_of, take
from goodfit.core.finding import Finding
from goodfit.core.losses import Loss
from goodfit.core.pipelines import steps_of
from goodfit.core.predictions import as_block
from goodfit.core.splits import Split
from goodfit.diagnosis.gains import Gains
from goodfit.diagnosis.policy import POLICY
from goodfit.search.candidate import Candidate, Kind
from goodfit.search.left_out import LEFT_OUT
from goodfit.show.display_unit import DisplayUnit
from goodfit.show.words import listing, number
from goodfit.stats.validation import Validation

MEMORISES = 0.5  # a training error in a segment below this share of its held-out error
RIVAL_GAIN = 0.1  # what a rival must clearly remove there to do better
TRAINING_HELP = 0.05  # of the held-out error, by which leaving a column out must narrow the gap


@dataclass(frozen=True)
class TrainingFit:
    """What the model predicts for some of the rows that it was trained on."""

    rows: Rows
    predictions: Array


def segments(
    results: Results[Candidate], about: Candidate, training: TrainingFit | None, row_numbers: Array
) -> list[Segment]:
    """Worst first. A row whose number is negative is not listed."""
    data, loss = results.validation.data, row_loss(results.validation.loss, results.validation.data)
    if not has_columns(data.X):
        return []
    validation, table = Validation.without_splits(data, loss), NumericTable.of(data)
    index, predictions = results.held_out[about].by_row()
    rows, cells = data.rows(index), table.cells[index]
    losses, unordered = _losses(loss, rows, predictions), table.kinds == "text"
    rng, units = results.validation.rng("segments"), validation.units[index]
    if not (found := weak_rules(cells, unordered.tolist(), losses, rows.masses, units, rng)):
        return []
    rival = _best_rival(results, about)
    if rival:
        losses = np.stack([losses, _losses(loss, rows, results.held_out[rival].by_row()[1])])
    described = []
    for rule, confirming in found:
        inside = meets(rule, cells)
        there, elsewhere = (
            validation.pool([np.atleast_2d(losses)[:, mask]], [Split(index[:0], index[mask])])
            for mask in (confirming & inside, confirming & ~inside)
        )
        error, train_error = there.error(0), _train_error(rule, table, data, loss, training)
        facts = ["The model memorises there."] if train_error < MEMORISES * error.value else []
        if not facts and np.isfinite(train_error):
            facts.append("The model misses its training rows there too.")
        if rival and (ratio := there.ratios(0)[1]).bound(1) < 1 - RIVAL_GAIN:
            better = DisplayUnit.of(loss).gain(ratio.value, error.value)
            facts.append(f"The best rival, {rival.name}, has {better}.")
        elif rival:
            facts.append("The best rival does no better.")
        described.append(
            Segment(
                " and ".join(_in_words(each, table, data) for each in rule),
                tuple(dict.fromkeys(table.names[each.column] for each in rule)),
                tuple(row_numbers[meets(rule, table.cells) & (row_numbers >= 0)].tolist()),
                loss.name,
                error,
                float(error.value / elsewhere.errors[0]) if elsewhere.errors[0] else np.inf,
                train_error,
                float(there.errors[1]) if rival else np.nan,
                " ".join(facts),
            )
        )
    return sorted(described, key=lambda each: -each.error.value)


def held_out_table(data: Data, row_numbers: Array, **models: tuple[Any, Array]) -> pd.DataFrame:
    """A column for each named model's predictions, and one for each probability or target."""
    columns = {}
    for name, (model, values) in models.items():
        if data.classes is not None:
            threshold = threshold_of(model) if len(data.classes) == 2 else None
            chosen = values.argmax(axis=1) if threshold is None else 1 * (values[:, 1] >= threshold)
            columns[name] = data.classes[chosen]
        if values.ndim == 1:
            columns[name] = values
        elif data.classes is None:
            columns |= {f"{name}_{place}": each for place, each in enumerate(values.T)}
        elif hasattr(model, "predict_proba"):
            pairs = zip(data.classes.tolist(), values.T, strict=True)
            columns |= {f"{name}_proba_{label}": each for label, each in pairs}
    return pd.DataFrame(columns, pd.Index(row_numbers, name="row"))


def memorised_column(
    columns: Sequence[str], evidence: str, advice: str, **figures: float
) -> Finding:
    helps = "helps" if len(columns) == 1 else "help"
    message = f"{listing(map(repr, columns))} {helps} on the training rows and not on new ones."
    return Finding(
        "memorised_column", f"{message} {evidence}", tuple(columns), advice=advice, figures=figures
    )


def of_left_out(standings: Standings[Candidate], gains: Gains, data: Data) -> Iterator[Finding]:
    """Shuffling only names suspects. The race shows whether the model can do without them."""
    for candidate in (each for each in standings.ratios if each.group == LEFT_OUT):
        own, gain = standings.own, 1 - standings.value(candidate)
        rise = standings.train_losses[candidate] - standings.train_losses[own]
        if gain > -POLICY.tie and gain + rise / standings.mean_loss(own) > TRAINING_HELP:
            names = steps_of(candidate.model)[0][1].columns
            columns = [
                str(each) if hasattr(data.X, "columns") else data.columns[each] for each in names
            ]
            it = "it" if len(columns) == 1 else "them"
            evidence = f"Without {it}, the model has {gains.in_words(candidate, than=own)}."
            advice = f"Leave {it} out, or make {it} coarser."
            yield memorised_column(columns, evidence, advice, gain=gain)


def _losses(loss: Loss, rows: Rows, predictions: Array) -> Array:
    return loss.per_row(as_block(predictions[None], rows.data), rows)[0]


def _best_rival(results: Results[Candidate], about: Candidate) -> Candidate | None:
    rivals = [each for each in results.finishers if each.kind is Kind.RIVAL and each is not about]
    errors = results.errors(rivals) if rivals else {}
    return min(errors, key=errors.__getitem__, default=None)


def _train_error(
    rule: Sequence[Condition], table: NumericTable, data: Data, loss: Loss, fit: TrainingFit | None
) -> float:
    if fit is None:
        return np.nan
    inside = meets(tuple(rule), table.cells[fit.rows.index]) * fit.rows.masses
    if np.count_nonzero(inside) < FEWEST_ROWS:
        return np.nan
    return float(np.average(_losses(loss, fit.rows, fit.predictions), weights=inside) ** loss.power)


def _in_words(condition: Condition, table: NumericTable, data: Data) -> str:
    place, relation, value = condition
    name, kind = table.names[place], table.kinds[place]
    if relation == "is missing":
        return f"{name} is missing"
    if kind == "date":
        shown = str(pd.Timestamp(value, unit="s")).removesuffix(" 00:00:00")
    elif kind in ("text", "boolean"):
        row = np.flatnonzero(table.cells[:, place] == value)[:1]
        shown = str(column_of(take(data.X, row), place)[0])
    else:
        shown = f"{value:.15g}" if float(f"{value:.7g}") == value else number(value, 7)
    return f"{name} {relation} {shown}"
