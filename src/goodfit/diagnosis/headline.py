"""The answer in a sentence or two, for someone who has never met the word "variance"."""

from typing import TYPE_CHECKING

from goodfit.core.pipelines import final_step
from goodfit.core.verdict import Verdict
from goodfit.diagnosis.candidate import Candidate, Kind
from goodfit.diagnosis.cures import CLIPPING, EXACT_POLYNOMIAL, LONGER_TRAINING, SCALING
from goodfit.diagnosis.verdict import Judge, Judgement
from goodfit.families.registry import UNKNOWN, family_of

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
        return f"Of all the models tried, {_in_full(judgement.winner)} predicts new rows best."
    if report.verdict is Verdict.OVERFIT:
        if judge.train_share < 0.1:
            return f"{model} memorises its {rows} training rows."
        return f"{model} learns the noise in its {rows} training rows; a simpler one does better."
    if report.verdict is Verdict.UNDERFIT:
        return f"{model} {_why_underfit(report, judge)}."
    if report.has("no_signal"):
        return f"No setting of {model} does better: nothing that was tried beats a constant."
    # Any model can be given fewer columns, which says nothing of its own settings.
    known = family_of(final_step(judge.own.model)) is not UNKNOWN
    tried = {each.kind for each in judge.standings}
    tuned = Kind.SETTING in tried or (known and Kind.CURE in tried)
    if report.winner and judgement.winner.kind.own_kind:
        gain, change = report.winner.gain.value, report.winner.description
        return f"{model} fits well, though it has {gain:.0%} less error with {change}."
    if report.winner:
        better = f"{judgement.winner.name} has {report.winner.gain.value:.0%} less error"
        if tuned:
            return f"{model} is well tuned, but {better}."
        return f"goodfit knows no setting of {model} to try, but {better}."
    if not tuned:
        return f"goodfit knows no setting of {model} to try, and no other model tried does better."
    return f"{model} fits well: nothing that was tried does clearly better on new rows."


def _why_underfit(report: "Diagnosis", judge: Judge) -> str:
    def explains(*lines: str) -> bool:
        """Whether these lines, or else the model's own kind, give half of the best gain."""
        gains = {each: 1 - ratio.value for each, ratio in judge.standings.items()}
        among = (each for each in gains if (each.line in lines if lines else each.kind.own_kind))
        return max(map(gains.__getitem__, among), default=0) > max(gains.values()) / 2

    if report.has("ill_conditioned") and explains(SCALING, EXACT_POLYNOMIAL):
        return "loses part of the pattern to rounding"
    if report.has("not_converged") and explains(LONGER_TRAINING, SCALING):
        return "stopped training before it had learnt the pattern"
    if explains(CLIPPING):
        return "is thrown off by wild values in its inputs"
    if explains():
        return "is too simple for this data: it misses the pattern even in its training rows"
    return "is the wrong shape for this data: it misses a pattern that another model finds"


def _in_full(model: Candidate) -> str:
    if model.kind in (Kind.SETTING, Kind.CURE):
        return f"{model.name} with {model.description}"
    return model.name if model.kind is Kind.OWN else model.description.removesuffix(" in its place")
