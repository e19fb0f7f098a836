"""Whether a run's learning-rate schedule has run out, so that its curve cannot be carried on."""

import numpy as np

from goodfit.training.curve import MetricCurve
from goodfit.training.trend import Floats

# Shares of the peak learning rate.
RUN_OUT = 0.03
HIGHEST_FLOOR = 0.15  # cosine schedules often end at a tenth
# The shape of an annealed curve.
MIN_POINTS = 20
STEADY = 0.7, 5  # its pace in the second half over that in the first; beyond, a plateau has ended
STOPPED = 0.3  # its pace at the end over that in the second half; a cosine gives 0.22


def schedule_ended(curve: MetricCurve, learning_rates: Floats) -> bool:
    if len(learning_rates) > 2 and learning_rates.max() > 0:
        return _has_run_out(learning_rates / learning_rates.max())
    return len(curve.steps) >= MIN_POINTS and _looks_annealed(curve)


def _has_run_out(rates: Floats) -> bool:
    # A rate is logged at the start of an epoch, so a steady decline has one more step to go.
    decline = max(min(rates[-3] - rates[-2], rates[-2] - rates[-1]), 0)
    if rates[-1] - decline <= RUN_OUT:
        return True
    # A smooth decline that has flattened onto its floor. After a sudden drop, more may follow.
    after_peak = rates[rates.argmax() :]
    halfway, late = after_peak[len(after_peak) // 2], after_peak[int(0.9 * len(after_peak))]
    smooth = np.diff(after_peak).min(initial=0) > -0.3
    return bool(
        rates[-1] <= HIGHEST_FLOOR and smooth and halfway > 0.35 and late < rates[-1] + 0.04
    )


def _looks_annealed(curve: MetricCurve) -> bool:
    """At a constant rate a curve slows steadily. Under annealing it keeps its pace, then stops."""
    stretches = (0.2, 0.5), (0.5, 0.85), (0.88, 1)
    (early, _), (middle, error), (late, _) = (curve.trend.pace(*each) for each in stretches)
    steady = STEADY[0] * early < middle < STEADY[1] * early
    return steady and middle > 4 * error and late < STOPPED * middle
