"""What the measurements show beside the verdict."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg, sparse
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from goodfit.core.errors import first_line
from goodfit.core.finding import Finding
from goodfit.core.settings import short_name
from goodfit.core.verdict import Verdict
from goodfit.diagnosis.candidate import Kind
from goodfit.diagnosis.cures import GIVEN_GRID, Cures
from goodfit.diagnosis.race import Race
from goodfit.diagnosis.verdict import FEW_CASES, Judge, Judgement
from goodfit.engine.lab import Lab
from goodfit.engine.rivals import is_numeric
from goodfit.engine.shortfall import solver_shortfall
from goodfit.families.linear import column_variances
from goodfit.show.words import count, listing, number

KINDS = (
    "better_model",
    "failed_fits",
    "harmless_gap",
    "ill_conditioned",
    "incomplete",
    "missing_target",
    "no_signal",
    "not_converged",
    "sampled",
)
STALLED = 0.03  # of the training loss
UNSCALED = 100  # the ratio of two columns' spreads
LARGE_GAIN = 0.8  # an error this far below a constant's may be unsure, but it is a sign of signal


def of_verdict(judge: Judge, judgement: Judgement, blind: bool) -> Iterator[Finding]:
    if judgement.verdict is Verdict.GOOD and judge.train_share < 0.75 and not blind:
        yield Finding(
            "harmless_gap",
            f"The error on the training rows is {1 - judge.train_share:.0%} lower than on new "
            "rows. That gap is harmless: no simpler setting did clearly better on new rows.",
            figures={"train_share": judge.train_share},
        )
    winner = judgement.winner
    if not winner.kind.own_kind and winner.kind is not Kind.CONSTANT:
        gain = 1 - judge.standings[winner].value / judge.standings[judgement.fix].value
        if gain >= 0.03:
            yield Finding(
                "better_model",
                f"Another kind of model, {winner.name}, has {gain:.0%} less error than the best "
                "fix within this kind.",
                figures={"gain": gain},
            )


def no_signal(judge: Judge, optimism: float) -> Iterator[Finding]:
    constant = next((each for each in judge.finishers if each.kind is Kind.CONSTANT), None)
    if constant is None or judge.cases < FEW_CASES or judge.race.out_of_time:
        return
    evidence = judge.evidence
    best = int(np.argmin(evidence.means))
    ratio = evidence.ratios(judge.finishers.index(constant))[best]
    corrected = ratio.value * (1 + optimism / (evidence.means[best] or 1)) ** evidence.scale.power
    if corrected < LARGE_GAIN or corrected * np.exp(ratio.spread) < 0.99:
        return
    broad = any(each.kind is Kind.RIVAL for each in judge.standings)
    meaning = "These columns show no sign of the target." if broad else "No rival was tried."
    yield Finding(
        "no_signal",
        f"Nothing that was tried predicts new rows clearly better than a constant, by the "
        f"{judge.race.lab.loss.name}. {meaning}",
        advice="Check that the rows and the targets line up, and look for other columns.",
        serious=True,
        figures={"gain_over_constant": 1 - corrected},
    )


def ill_conditioned(cures: Cures, fitted: Any) -> Finding | None:
    """Directions of the inputs that are real, but that the solver loses to rounding."""
    rows = cures.inputs[-1]
    kinds = [type(step) for step in cures.early]
    powers = PolynomialFeatures in kinds
    plain = type(fitted) is LinearRegression
    if not (plain or (powers and cures.family.linear)) or not is_numeric(rows):
        return None
    if sparse.issparse(rows.matrix) or len(rows) * rows.matrix.shape[1] ** 2 > 2e10:
        return None
    X = rows.matrix - rows.matrix.mean(axis=0)
    X = X[:, np.ptp(X, axis=0) > 0]
    if not X.size:
        return None
    raw, scaled = linalg.svdvals(X), linalg.svdvals(X / X.std(axis=0))
    real = int((scaled > 1e-13 * scaled[0]).sum())
    kept = int((raw > (fitted.tol if plain else 1e-8) * raw[0]).sum())
    if kept >= real:
        return None
    advice = "Put a StandardScaler in front of the model."
    if StandardScaler in kinds[: kinds.index(PolynomialFeatures) if powers else None]:
        advice = "Add a penalty, or leave out inputs that nearly repeat others."
    elif powers:
        advice = "Scale the inputs before taking powers, or use goodfit.PolynomialRegression."
    return Finding(
        "ill_conditioned",
        f"The model's inputs differ so much in size, or are so alike, that its solver loses "
        f"{real - kept} of their {real} directions to rounding. The result is not the fit "
        "that was asked for.",
        advice=advice,
        figures={"directions": real, "lost": real - kept},
    )


def not_converged(name: str) -> Finding:
    return Finding(
        "not_converged",
        f"{name} stopped at its limit of iterations before it converged.",
        advice="Raise max_iter, or scale the inputs.",
    )


def stalled(cures: Cures, lab: Lab) -> Finding | None:
    """A solver that stops far from the optimum, as it may with no warning on unscaled columns."""
    rows = cures.inputs[-1]
    if not (cures.family.linear and is_numeric(rows)):
        return None
    shortfall = solver_shortfall(cures.final, rows)
    spreads = np.sqrt(column_variances(rows))
    if shortfall < STALLED or not spreads.any():
        return None
    message = (
        f"The solver of {type(cures.final).__name__} stops short: a converged fit has "
        f"{shortfall:.0%} less loss on the training rows."
    )
    columns: tuple[str, ...] = ()
    if (ratio := spreads.max() / spreads[spreads > 0].min()) >= UNSCALED:
        columns = () if cures.early else (lab.data.columns[spreads.argmax()],)
        largest = repr(columns[0]) if columns else "One input"
        message += f" {largest} varies {number(ratio, 1)} times as much as another column."
    advice = "Scale the inputs in front of the model."
    return Finding("not_converged", message, columns, advice=advice, figures={"gain": shortfall})


def of_race(race: Race) -> Iterator[Finding]:
    failed = [each for each in race.candidates if each.error]
    if race.failures:
        yield Finding(
            "failed_fits",
            f"The model failed on {len(race.failures)} of {count(race.asked, 'split')}, and is "
            f"judged on the others: {first_line(race.failures[0]) or 'its loss was not a number'}",
            figures={"splits": len(race.failures)},
        )
    elif given := [each for each in failed if each.line == GIVEN_GRID]:
        yield Finding(
            "failed_fits",
            f"{listing(each.description for each in given)} of the grid failed: "
            f"{first_line(given[0].error)}",
        )
    if race.out_of_time:
        untried = skipped(race)
        yield Finding(
            "incomplete",
            f"The diagnosis stopped early, after {count(len(race.splits), 'split')}."
            + (f" Not tried: {listing(untried, 8)}." if untried else ""),
            advice="Give it more time for a surer verdict.",
        )


def skipped(race: Race) -> list[str]:
    """The lines of candidates that were entered and never measured."""
    reached = {each.line for each in race.candidates if each.losses or each.error}
    lines = dict.fromkeys(each.line for each in race.candidates if each.line not in reached)
    return [short_name(line) for line in lines]


def sampled(used: int, population: int, relief: float, fit_seconds: float | None) -> Finding:
    message = (
        f"The diagnosis trained on a random sample of {used:,} of the {population:,} rows, "
        "and its errors are those of a model trained on that many."
    )
    if relief < 0.99:
        message += (
            f" All the rows should remove {1 - relief:.0%} of the error by curing overfitting, so "
            "the verdict gives no remedy credit for that part."
        )
    if fit_seconds is not None:
        message += (
            " This kind of model costs about the square of its rows: expect "
            f"{number(fit_seconds, 1)} s to fit and apply it to all of them."
        )
    return Finding("sampled", message, figures={"rows": used, "of": population, "relief": relief})


def shared_subjects(column: str, train: Any, test: Any) -> list[Finding]:
    """From the column that names the subjects, in the training rows and in the test rows."""
    subjects = pd.Series(np.asarray(test))
    seen = int((subjects.notna() & subjects.isin(np.asarray(train))).sum())
    if not seen:
        return []
    finding = Finding(
        "shift",
        f"{seen:,} of the {len(subjects):,} test rows share their {column!r} with training rows, "
        "which flatters the test error as a guide to new subjects.",
        columns=(column,),
        advice="Keep all the rows of each subject on one side.",
        serious=True,
        figures={"rows_of_known_subjects": seen},
    )
    return [finding]


def missing_target(rows: Any) -> Finding:
    said = "has no target and was" if len(rows) == 1 else "have no target and were"
    return Finding(
        "missing_target", f"{count(len(rows), 'row')} {said} left out.", rows=tuple(rows)
    )
