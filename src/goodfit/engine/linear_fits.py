"""A linear model's converged weights, from its path."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from goodfit.core.data import Rows
from goodfit.core.losses import log_loss, squared
from goodfit.core.pipelines import fit_fresh, repeatable
from goodfit.core.predictions import Live
from goodfit.core.settings import Setting
from goodfit.engine.fit_context import captured_warnings, one_thread
from goodfit.engine.plan import Rules, plan
from goodfit.families.base import Declined
from goodfit.families.solvers.linear import Linear


def converged_fit(step: Any, settings: Sequence[Setting], rows: Rows) -> Linear | None:
    """The weights of a linear `step` at each setting, if one path gives them all."""
    job, *others = plan(step, settings, Rules(exact=False))
    if job.path and not (others or job.early) and rows.is_numeric:
        with captured_warnings(), one_thread(), suppress(Declined):
            path = job.path([job.late[-1].to_read()], job.settings, False)
            fit = getattr(path, "optimum", path.fit)(rows)  # `fit` may stop where the solver does
            return fit if isinstance(fit, Linear) else None
    return None


def solver_shortfall(step: Any, rows: Rows) -> float:
    """The share of the real fit's training loss that converging would remove; 0 if unknown."""
    regression, converged = rows.data.classes is None, converged_fit(step, [{}], rows)
    if not (converged and converged.unconfirmed and (regression or converged.logistic)):
        return 0.0
    with captured_warnings(), one_thread():
        real = Live(fit_fresh(step, rows, repeatable(step, 0)), rows)
        reached, *best = (
            np.average((squared if regression else log_loss)(block, rows)[0], weights=rows.weights)
            for block in (real, *(block for _, block in converged(rows)))
        )
    negligible = 0.01 * (rows.target.var() if regression else 1)  # of a nearly perfect fit
    return float((reached - best[0]) / (reached + negligible)) if best else 0.0
