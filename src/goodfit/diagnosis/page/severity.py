"""How good or bad the model is, and what the remedy makes of that, in one plain sentence."""

import math

from goodfit.core.verdict import Verdict
from goodfit.diagnosis.page.errors import has_rare_class
from goodfit.diagnosis.page.next_step import first_remedy
from goodfit.diagnosis.page.remedies import error_after
from goodfit.diagnosis.summary import Summary

_IN_TARGET_UNITS = ("RMSE", "absolute error")


def severity(report: Summary) -> str:
    if report.has("target_leak"):
        return "The figures below are inflated if this is a leak: real use would be worse."
    unit, rows = report.unit, "the test rows" if report.has_test_rows else "new rows"
    error = unit.text(report.error.value)
    if "accuracy" in report.measures["new"]:
        now, subject = _of_classes(report), f"its {unit.name} from {error}"
    else:
        now, subject = f"the {unit.name} is {error}", "that"
        if unit.is_negligible(report.error.value):
            return f"On {rows}, the predictions are all but exact."
        if unit.name in _IN_TARGET_UNITS:
            now = f"predictions are typically off by {error}"
        if not report.winner and math.isfinite(report.baseline_error):
            now += f", against {unit.text(report.baseline_error)} for always guessing the mean"
    return f"On {rows}, {now}{_after(report, subject)}."


def _of_classes(report: Summary) -> str:
    # Rounded as the table rounds them.
    new, baseline = (
        {name: round(value, 2) for name, value in report.measures[rows].items()}
        for rows in ("new", "baseline")
    )
    if not has_rare_class(report) or "recall" not in new:
        return (
            f"it gets {new['accuracy']:.0%} right, against {baseline['accuracy']:.0%} for always "
            "guessing the commonest class"
        )
    if not report.measures["new"]["recall"]:
        return "it finds none of the rarer class"
    return (
        f"it finds {new['recall']:.0%} of the rarer class, and {new['precision']:.0%} of the rows "
        "that it flags are right"
    )


def _after(report: Summary, subject: str) -> str:
    if not report.winner:
        faulty = report.verdict in (Verdict.OVERFIT, Verdict.UNDERFIT)
        return "; no remedy is sure to do better" if faulty else ""
    if report.best_error.value >= report.error.value:
        if report.has_test_rows:
            return "; the best remedy shows no gain there"
        return "; what the remedies gained may be all luck"
    best, first = report.unit.text(report.best_error.value), first_remedy(report)
    if first is None or first is report.winner or report.has_test_rows:
        return f"; the best remedy brings {subject} to {best}"
    fixed = report.unit.text(error_after(report, first.gain))
    further = fixed != best and report.winner.gain > first.gain
    return (
        f"; the fix below brings {subject} to {fixed}"
        + f", and the best remedy to {best}" * further
    )
