"""Rows that SMOTE or ADASYN made before the split, each on a line between two real rows."""

from dataclasses import dataclass

import numpy as np

from goodfit.checks.contract import Case, Outcome, Skipped
from goodfit.checks.lines import Bends, Lines, fractional_columns
from goodfit.checks.probe import Probe, score
from goodfit.checks.table import NumericTable, stacked
from goodfit.core.data import Array
from goodfit.core.finding import Finding
from goodfit.show.words import count


@dataclass(frozen=True)
class OversampledPolicy:
    fewest_rows: int = 10  # Tuned: of a class that is screened, and synthetic ones in a class.
    # Tuned: a screened row is in line if it bends by less than this angle, and this many times
    # less than in any other direction.
    screened_angle: float = 0.005
    straighter: float = 100
    # Tuned: any row must bend by less than the square of this quantile of the untouched class's
    # angles, within these bounds. ADASYN may make another class a little larger than that one.
    by_chance: float = 0.1
    angles: tuple[float, float] = (1e-6, 0.05)
    largest: float = 0.8
    # Tuned: a rule such as "start equals end" puts rows in line too, but in few directions.
    fewest_directions: int = 3
    repeats: float = 0.6  # the share of lines that are parallel to an earlier one
    parallel: float = 0.9999  # a cosine
    synthetic: float = 0.15  # Tuned: the least share of a class.
    gap: int = 10  # Tuned: rows in line that the rows before an appended block would have held.
    # Cost.
    screened_rows: int = 32
    screened_classes: int = 30
    sampled_rows: int = 256


POLICY = OversampledPolicy()


def oversampled(case: Case) -> Outcome | None:
    data, table = case.data, case.table
    if data.classes is None:
        raise Skipped("the target is a quantity")
    classes = data.classes[np.bincount(data.target) >= POLICY.fewest_rows]
    if len(fractional_columns(table)) < 2 or len(classes) < 2:
        raise Skipped("it needs two columns with fractions, and two classes of ten rows")
    screened = classes[: POLICY.screened_classes]
    lines = [Lines(table, np.flatnonzero(data.y == label)) for label in screened]
    bends = [each.bends(each.spread_places(POLICY.screened_rows)) for each in lines]
    # Samplers leave the largest class alone, so it shows how straight chance makes a path.
    sizes = np.array([len(each.rows) for each in lines])
    by_chance = np.array([_small_angle(each) for each in bends])
    untouched = np.argmax(by_chance * (sizes > POLICY.largest * sizes.max()))
    angle = np.clip(by_chance[untouched] ** 2, *POLICY.angles)
    if by_chance[untouched] < angle or not any(_are_in_line(each, angle) for each in bends):
        return None
    both = data
    if case.test is not None:  # a row's two parents may be on either side of the split
        both = stacked(data, case.test)
        table = NumericTable.of(both).only(table.names)
    last_real = np.flatnonzero(both.y == classes[untouched])[-1]
    members = (np.flatnonzero(both.y == label) for label in np.delete(classes, untouched))
    rows = np.sort(np.concatenate([_synthetic(table, each, angle, last_real) for each in members]))
    in_training, in_test = rows[rows < len(data)], rows[rows >= len(data)] - len(data)
    if not len(in_training):
        return None
    finding = _finding(case, in_training, len(in_test))
    return Outcome(finding, synthetic=in_training, synthetic_test=in_test)


def _small_angle(bends: Bends) -> float:
    angles = bends.angles[bends.novel] if bends.novel.sum() >= POLICY.fewest_rows else bends.angles
    return float(np.quantile(angles, POLICY.by_chance))


def _are_in_line(bends: Bends, angle: float) -> bool:
    limit = np.minimum(bends.runners_up / POLICY.straighter, min(angle, POLICY.screened_angle))
    directions = bends.directions[(bends.angles < limit) & bends.novel]
    repeats = np.tril(np.abs(directions @ directions.T) > POLICY.parallel, -1).any(axis=1)
    return bool(np.sum(~repeats) >= POLICY.fewest_directions and repeats.mean() < POLICY.repeats)


def _synthetic(table: NumericTable, rows: Array, angle: float, last_real: int) -> Array:
    """Those of one class's `rows` that a sampler made."""
    lines = Lines(table, rows)
    real = rows[: _appended_from(lines, angle, last_real)]
    if len(real) == len(rows):
        # The second pass reaches the parents that synthetic neighbours hid from the first.
        real = rows[~lines.between(np.arange(len(rows)), angle)]
        real = real[~Lines(table, real).between(np.arange(len(real)), angle)]
    enough = len(rows) - len(real) >= max(POLICY.fewest_rows, POLICY.synthetic * len(rows))
    return np.setdiff1d(rows, real) if enough else rows[:0]


def _appended_from(lines: Lines, angle: float, last_real: int) -> int | None:
    """Where a closing block of synthetic rows starts, unless the rows were shuffled since."""
    places = lines.spread_places(POLICY.sampled_rows)
    found = lines.between(places, angle) & (lines.rows[places] > last_real)
    if not (first := int(found.argmax())):
        return None
    edge = np.arange(places[first - 1] + 1, places[first] + 1)
    start = int(edge[lines.between(edge, angle).argmax()])
    share = found[first:].mean()
    before = lines.between(np.arange(max(start - POLICY.sampled_rows, 0), start), angle)
    clean = before.mean() < POLICY.synthetic * share and start * share >= POLICY.gap
    return start if clean else None


def _finding(case: Case, rows: Array, test_rows: int) -> Finding:
    real = case.subset(np.delete(np.arange(len(case.data)), rows))
    (measure, fooled), (_, honest) = map(_score, (case, real))
    text = np.flatnonzero(case.all_columns.kinds == "text").tolist()
    sampler, arguments = ("SMOTENC", text) if text else ("SMOTE", "")
    in_test = f", and {count(test_rows, 'test row')}," if test_rows else ""
    return Finding(
        "oversampled",
        f"{len(rows):,} of {count(len(case.data), 'row')}{in_test} lie on lines between two other "
        "rows of their class, as those that SMOTE or ADASYN makes do. A small random forest gets "
        f"{measure} {fooled:.2f} with them and {honest:.2f} on the real rows.",
        rows=tuple(case.row_numbers[rows].tolist()),
        advice="Oversample after the split, in a pipeline, and score on real rows alone.",
        serious=True,
        figures={
            "synthetic": len(rows),
            **({"synthetic_test": test_rows} if test_rows else {}),
            f"{measure.lower()}_with": fooled,
            f"{measure.lower()}_without": honest,
        },
        code=f"from imblearn.over_sampling import {sampler}\n"
        "from imblearn.pipeline import make_pipeline\n\n"
        f"model = make_pipeline({sampler}({arguments}), model)",
    )


def _score(case: Case) -> tuple[str, float]:
    probe = Probe(case, case.data.groups)
    trial = probe.trial(case.data.groups, case.data.time)
    held_out = np.isfinite(trial.losses)
    return score(probe.target[held_out], trial.predicted[held_out], case.scoring)
