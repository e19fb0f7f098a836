"""Columns that hold the target's mean within some category, taken over the rows that they describe.

Each row's own target is then inside its mean. The mean target at each value of such a column lies
closer to that value than sampling noise allows, which no honest predictor achieves.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtr

from goodfit.checks.contract import Case
from goodfit.checks.table import first_target
from goodfit.core.data import Array


@dataclass(frozen=True)
class TargetMeansPolicy:
    # Tuned: the column is on the target's scale, and means are drawn towards the overall one.
    fewest_levels: int = 3
    offset: float = 0.25  # between the two means, in the target's standard deviations
    slope: tuple[float, float] = (0.8, 30)  # of the target on the column
    explained: float = 0.25  # of the share of the target that so many means explain by chance
    # Tuned: the squared distance of the means from a line, over what sampling noise gives.
    misfit: float = 0.5
    fewest_repeats: int = 30  # rows that repeat a value, from which that noise is estimated
    # Tuned: the categories are small enough to matter, by values for each row, or by the share of
    # rows at values that hold one class alone.
    levels_per_row: float = 0.02
    pure_rows: float = 0.1
    small_category: int = 15  # or by most values being fractions of at most so many rows
    recurring: int = 5  # rows at a value, and values, from which purity means something
    uneven: float = 1.5  # the median step between values over the smallest; 1 in a rounded score
    rounding: float = 1e-3  # of the target's standard deviation, or of 1 for a fraction
    by_chance: float = 1e-4  # Convention: the p-value of so small a misfit, by an F test.
    most_classes: int = 20  # Cost.


POLICY = TargetMeansPolicy()


def target_mean_columns(case: Case) -> list[str]:
    table, data = case.table, case.data
    targets = [first_target(data.target)]
    if data.classes is not None:
        classes = range(min(len(data.classes), POLICY.most_classes))
        targets = [(data.target == each).astype(float) for each in classes]
    recurs = (table.levels >= POLICY.fewest_levels) & (table.levels < table.filled)
    places = np.flatnonzero(recurs & (table.kinds == "number"))
    means, spreads = np.nanmean(table.sample[places], 1), np.nanstd(table.sample[places], 1)
    found = set()
    for target in targets:
        margin = POLICY.offset * target.std()
        on_scale = (np.abs(means - target.mean()) < margin) & (spreads < target.std() + margin)
        found |= {
            place
            for place in places[on_scale].tolist()
            if _holds_means(table.cells[:, place], target, data.classes is not None)
        }
    return [table.names[each] for each in sorted(found) if table.names[each] not in case.keep]


def _holds_means(column: Array, target: Array, is_class: bool) -> bool:
    known = ~np.isnan(column)
    values, codes, sizes = np.unique(column[known], return_inverse=True, return_counts=True)
    means = np.bincount(codes, target[known]) / sizes
    repeats = max(len(codes) - len(values), 1)
    noise = np.sum((target[known] - means[codes]) ** 2) / repeats
    slope = np.polyfit(values, means, 1, w=np.sqrt(sizes))[0]
    if noise < 1e-9 * target.var() or not POLICY.slope[0] < slope < POLICY.slope[1]:
        return False
    explained = slope**2 * np.var(values[codes]) / target.var()
    if explained < POLICY.explained * len(values) / len(codes):
        return False
    # Smoothing draws the mean of a small category further towards the overall one.
    centred = values - target.mean()
    design = np.column_stack([np.ones(len(values)), centred, centred / sizes]).astype(float)
    design, weighted = design * np.sqrt(sizes)[:, None], means * np.sqrt(sizes)
    misfit = np.sum((weighted - design @ np.linalg.lstsq(design, weighted)[0]) ** 2) / noise
    freedom = max(len(values) - design.shape[1], 1)
    misfit /= freedom
    too_close = misfit < POLICY.misfit and fdtr(freedom, repeats, misfit) < POLICY.by_chance
    too_close &= repeats >= POLICY.fewest_repeats
    too_close |= np.allclose(means, values, atol=POLICY.rounding * target.std())
    if too_close and len(values) > POLICY.levels_per_row * len(codes):
        return True
    # Small categories with the same counts of each class share a value, so there are few values.
    if not (is_class and values[0] >= 0 and values[-1] <= 1):
        return False
    steps, recurring = np.diff(values), sizes >= POLICY.recurring
    pure = sizes[recurring & (means % 1 == 0)].sum() > POLICY.pure_rows * len(codes)
    if too_close:
        rows = np.arange(1, POLICY.small_category + 1)[:, None]
        fractions = np.any(np.abs(values - (values * rows).round() / rows) < POLICY.rounding, 0)
        return bool(pure or fractions[codes].mean() > 0.5)
    uneven = len(steps) >= POLICY.recurring and np.median(steps) > POLICY.uneven * steps.min()
    return bool(pure and uneven and recurring[codes].mean() > 0.5)
