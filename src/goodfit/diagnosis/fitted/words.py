"""The headline and the findings of a diagnosis without a refit."""

from collections.abc import Mapping

from goodfit.analysis.results import Standings
from goodfit.core.finding import Finding
from goodfit.core.verdict import Verdict
from goodfit.diagnosis.gains import Gains
from goodfit.diagnosis.headline import LEANINGS, MEMORISED, fits_closely
from goodfit.diagnosis.policy import POLICY
from goodfit.diagnosis.verdict import Judgement
from goodfit.search.candidate import Candidate
from goodfit.search.fitted.proposals import RECENTRED

_WITH_A_REFIT = {
    Verdict.OVERFIT: "fit it again with more regularisation, less training or more rows",
    Verdict.UNDERFIT: "fit it again with more capacity, less regularisation or longer training",
}


def headline(
    standings: Standings[Candidate],
    judgement: Judgement,
    rows: int,
    doubt: str,
    gains: Gains,
    training: Mapping[str, float],
) -> str:
    """`rows` are the training rows, and `doubt` is why `good` would not be earned."""
    model, verdict, cause = standings.own.label, judgement.verdict, judgement.cause
    inside = model.replace("The model", "the model")
    lead = cause or judgement.winner
    gain = gains.in_words(lead)
    better = (
        f"it has {gain} with {lead.change}" if lead.kind.own_kind else f"{lead.name} has {gain}"
    )
    if verdict is Verdict.OVERFIT and standings.train_share > 1 - POLICY.setting_gain:
        return f"{model} makes predictions that are too extreme: {better}."
    if verdict is Verdict.OVERFIT:
        learns = "memorises" if standings.train_share < MEMORISED else "learns the noise in"
        return f"{model} {learns} its {rows:,} training rows: {better}."
    if verdict is Verdict.UNDERFIT and fits_closely(training):
        return f"{model} fits its training rows closely, but could do better: {better}."
    if verdict is Verdict.UNDERFIT:
        fault = "is biased" if lead.group in RECENTRED else "misses part of the pattern"
        return f"{model} {fault}, even in its training rows: {better}."
    if verdict is Verdict.GOOD:
        if lead is standings.own:
            return f"{model} fits well: nothing that was tried does clearly better on new rows."
        return f"{model} fits well, though {better}."
    if verdict is not Verdict.INCONCLUSIVE:
        return f"{model} shows no fault of its own, but {better}."
    if judgement.rows_needed:
        leaning = LEANINGS.get(judgement.leaning, f"may {judgement.leaning}")
        return (
            f"{standings.rows:,} held-out rows are too few to judge {inside}. It {leaning}; "
            f"about {judgement.rows_needed:,} would settle that."
        )
    if cause:
        return f"Only a refit can tell whether {inside} overfits or underfits, but {better}."
    return f"{model} shows no fault, but {doubt}."


def untried(reasons: Mapping[str, str], judgement: Judgement) -> Finding:
    shifted = judgement.cause and judgement.cause.group in RECENTRED  # which mends it in full
    advice = None if shifted else _WITH_A_REFIT.get(judgement.verdict)
    return Finding(
        "untried",
        "Not tried: " + "; ".join(f"{what} ({why})" for what, why in reasons.items()) + ".",
        advice=f"Advice that was not tried: {advice}." if advice else "",
    )
