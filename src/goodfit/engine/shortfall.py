"""How far a linear model's own solver stops from the optimum that its path finds."""

import numpy as np

from goodfit.core.data import Rows
from goodfit.core.losses import log_loss, squared
from goodfit.core.pipelines import fit_fresh, repeatable
from goodfit.core.predictions import Live
from goodfit.engine.calm import one_thread, quiet
from goodfit.engine.plan import Rules, plan
from goodfit.families.base import Declined
from goodfit.families.linear import Linear


def solver_shortfall(model: object, rows: Rows) -> float:
    """The share of the real fit's training loss that converging would remove; 0 if unknown."""
    (job,) = plan(model, [{}], Rules(exact=False))
    regression = rows.data.classes is None
    if job.path is None or not (regression or hasattr(model, "predict_proba")):
        return 0.0
    with quiet(), one_thread():
        try:
            converged = job.path([model], job.settings, False).fit(rows)
        except Declined:
            return 0.0
        if not (isinstance(converged, Linear) and converged.unconfirmed):
            return 0.0
        real = Live(fit_fresh(model, rows, repeatable(model, 0)), rows)
        loss = squared if regression else log_loss
        reached, *best = (
            np.average(loss(block, rows)[0], weights=rows.weights)
            for block in (real, *(block for _, block in converged(rows)))
        )
    negligible = 0.01 * (rows.target.var() if regression else 1)  # of a nearly perfect fit
    return float((reached - best[0]) / (reached + negligible)) if best else 0.0
