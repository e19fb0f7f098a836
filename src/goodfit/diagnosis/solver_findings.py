"""Findings about the model's solver: it may not have made the fit that was asked for."""

from typing import Any

import numpy as np
from scipy import linalg, sparse
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from goodfit.core.finding import Finding
from goodfit.core.pipelines import final_step
from goodfit.engine.linear_fits import solver_shortfall
from goodfit.families.solvers.linear import column_variances
from goodfit.search.profile import ModelProfile
from goodfit.show.words import number

STALLED = 0.03  # of the training loss; converged solvers stay within a tenth of this
UNSCALED = 100  # the ratio of two columns' spreads at which lbfgs starts to stall


def solver_findings(profile: ModelProfile, fitted: Any, converged: bool) -> list[Finding]:
    stopped = _stalled(profile)
    if not (stopped or converged):
        stopped = Finding(
            "not_converged",
            f"{profile.own.name} stopped at its limit of iterations before it converged.",
            advice="Raise max_iter, or scale the inputs.",
        )
    return list(filter(None, [stopped, _ill_conditioned(profile, final_step(fitted))]))


def _stalled(profile: ModelProfile) -> Finding | None:
    """A solver that stops far from the optimum, as it may with no warning on unscaled columns."""
    rows = profile.inputs[-1]
    if not (profile.family.linear and rows.is_numeric):
        return None
    shortfall = solver_shortfall(profile.final, rows)
    spreads = np.sqrt(column_variances(rows))
    if shortfall < STALLED or not spreads.any():
        return None
    message = (
        f"The solver of {profile.own.name} stops short: a converged fit has "
        f"{shortfall:.0%} less loss on the training rows."
    )
    columns: tuple[str, ...] = ()
    if (ratio := spreads.max() / spreads[spreads > 0].min()) >= UNSCALED:
        columns = () if profile.early else (rows.data.columns[spreads.argmax()],)
        largest = repr(columns[0]) if columns else "One input"
        message += f" {largest} varies {number(ratio, 1)} times as much as another column."
    advice = "Scale the inputs in front of the model."
    return Finding("not_converged", message, columns, advice=advice, figures={"gain": shortfall})


def _ill_conditioned(profile: ModelProfile, fitted: Any) -> Finding | None:
    """Directions of the inputs that are real, but that the solver loses to rounding."""
    rows = profile.inputs[-1]
    kinds = [type(step) for step in profile.early]
    powers = PolynomialFeatures in kinds
    plain = type(fitted) is LinearRegression
    if not (plain or (powers and profile.family.linear)) or not rows.is_numeric:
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
