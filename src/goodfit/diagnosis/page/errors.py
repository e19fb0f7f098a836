"""The table of errors under the verdict, and what its measures mean."""

import math
from collections.abc import Mapping

from goodfit.analysis.measures import RARE
from goodfit.core.estimate import Estimate
from goodfit.diagnosis.summary import Summary
from goodfit.show import words
from goodfit.show.page import Table, Text

MEANINGS = {
    "RMSE": "RMSE is the typical size of a miss, in the target's units.",
    "R²": "R² is 1 for perfect predictions, and 0 for guessing the mean.",
    "absolute error": "The absolute error is the mean size of a miss, in the target's units.",
    "squared error": "The squared error is the mean square of the misses.",
    "pinball loss": "The pinball loss weighs misses on the two sides of a quantile differently.",
    "Huber loss": "The Huber loss squares small misses, and counts large ones by their size.",
    "deviance": "The deviance weighs each miss against the size of the prediction; 0 is perfect.",
    "Brier score": "The Brier score measures how far the probabilities are off; 0 is perfect.",
    "log loss": "The log loss punishes sure, wrong answers most; 0 is perfect.",
    "error rate": "The error rate is the share of wrong answers.",
    "accuracy": "Accuracy is the share of right answers.",
    "balanced accuracy": "Balanced accuracy is the mean of each class's share of right answers.",
    "AUC": "AUC is how well the rows are ranked: 0.5 by chance, 1 at best.",
    "recall": "Recall is the share of the rarer class that is found.",
    "precision": "Precision is the share of the flagged rows that are right.",
    "average precision": "Average precision (AP) takes in every threshold; 1 is perfect.",
    "f1": "F1 balances the share of a class that is found with the share of flags that are right.",
}
_SHORT = {"average precision": "AP"}
LONGEST_HEADER = 11  # beside three more measures, in a terminal


def has_rare_class(report: Summary) -> bool:
    baseline = report.measures["baseline"]
    return "recall" in baseline and baseline["accuracy"] > 1 - RARE


def errors_table(report: Summary) -> Table:
    unit, beside = report.unit, _beside(report)
    inflated = " (inflated)" * report.has("target_leak")

    def row(label: str, error: Estimate | float, measures: Mapping[str, float]) -> list[str]:
        return [
            label,
            "" if math.isnan(error) else unit.text(float(error)),
            unit.interval(error) if isinstance(error, Estimate) else "",
            *(_measure(name, measures) for name in beside),
        ]

    measures, held_out = report.measures, "test rows" if report.has_test_rows else "new rows"
    rows = [row(f"training rows{inflated}", report.train_error, measures["training"])]
    if report.shuffled_error:
        rows.append(row("shuffled rows (inflated)", report.shuffled_error, measures["shuffled"]))
    if report.has_test_rows:
        rows.append(row(f"validation rows{inflated}", report.validation_error, {}))
    rows.append(row(held_out + inflated, report.error, measures["new"]))
    if report.winner:
        label = "best remedy" + ", on those" * report.has_test_rows
        rows.append(row(label, report.best_error, measures["best"]))
    rows.append(row("baseline", report.baseline_error, measures["baseline"]))
    return Table(["", _header(report), "95% interval", *(_SHORT.get(n, n) for n in beside)], rows)


def measures_explained(report: Summary) -> Text:
    unit = report.unit
    sentences = [_meaning(unit.name, unit.is_score), *map(MEANINGS.__getitem__, _beside(report))]
    if report.loss_reason:
        sentences.insert(0, f"Judged by the {unit.name}, because {report.loss_reason}.")
    elif _header(report) in ("score", "error"):
        sentences.insert(0, f"Judged by the {unit.name}.")
    guess = "guesses the mean" if "R²" in report.measures["new"] else "goes by each class's share"
    sentences.append(f"The baseline ignores the inputs and {guess}.")
    if report.shuffled_error:
        sentences.append("Shuffled rows show what plain cross-validation would claim.")
    return Text(" ".join(sentences), muted=True)


def _header(report: Summary) -> str:
    name = _SHORT.get(report.unit.name, report.unit.name)
    if len(_beside(report)) < 3 or len(name) <= LONGEST_HEADER:
        return name
    return "score" if report.unit.is_score else "error"


def _beside(report: Summary) -> list[str]:
    """The measures beside the error. With a rare class, accuracy and AUC say little."""
    wanted = ["RMSE", "R²", "accuracy", "AUC"]
    if has_rare_class(report):
        wanted = ["recall", "precision", "average precision"]
    return [name for name in wanted if name in report.measures["new"] and name != report.unit.name]


def _measure(name: str, measures: Mapping[str, float]) -> str:
    # With nothing found, there may be no flagged row to take a share of.
    if name not in measures or (name == "precision" and not measures["recall"]):
        return ""
    value = measures[name]
    return words.number(value) if name == "RMSE" or value < -10 else f"{round(value, 2) + 0:.2f}"


def _meaning(name: str, is_score: bool) -> str:
    """By the longest known name within it, since a loss may be weighted or of one class."""
    known = max((each for each in MEANINGS if each in name), key=len, default=None)
    return MEANINGS[known] if known else f"A {'higher' if is_score else 'lower'} {name} is better."
