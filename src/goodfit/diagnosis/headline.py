"""The answer in a sentence or two, for someone who has never met the word "variance"."""

from typing import TYPE_CHECKING

from goodfit.core.verdict import Verdict
from goodfit.diagnosis.verdict import Judge, Judgement

if TYPE_CHECKING:
    from goodfit.diagnosis.report import Diagnosis


def headline(report: "Diagnosis", judge: Judge, judgement: Judgement, adopted: bool) -> str:
    model, rows = report.model, f"{report.rows:,}"
    if report.verdict is Verdict.INCONCLUSIVE:
        leaning = "looks fine" if report.leaning is Verdict.GOOD else f"may {report.leaning}"
        if report.rows_needed is None:
            return f"There was too little time to judge {model}. So far it {leaning}."
        return (
            f"{rows} rows are too few to judge {model}. It {leaning}; "
            f"about {report.rows_needed:,} rows would settle that."
        )
    if adopted:
        return f"Of all the models tried, {model} predicts new rows best."
    if report.verdict is Verdict.OVERFIT:
        if judge.train_share < 0.1:
            return f"{model} memorises its {rows} training rows."
        return f"{model} learns the noise in its {rows} training rows; a simpler one does better."
    if report.verdict is Verdict.UNDERFIT:
        return f"{model} {_why_underfit(report)}."
    if report.has("no_signal"):
        return f"No setting of {model} does better, because there is nothing here to learn."
    if report.winner:
        gain = report.winner.gain.value
        return f"{model} is well tuned, but {judgement.winner.name} has {gain:.0%} less error."
    return f"{model} fits well: nothing that was tried does clearly better on new rows."


def _why_underfit(report: "Diagnosis") -> str:
    own_kind_cures = report.fix and report.fix.gain.value > 0.5 * report.remedies[0].gain.value
    if own_kind_cures and report.has("ill_conditioned"):
        return "loses part of the pattern to rounding"
    if own_kind_cures and report.has("not_converged"):
        return "stopped training before it had learnt the pattern"
    if own_kind_cures:
        return "is too simple for this data: it misses the pattern even in its training rows"
    return "is the wrong shape for this data: it misses a pattern that another model finds"
