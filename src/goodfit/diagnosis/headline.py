"""The answer in a sentence or two, for someone who has never met the word "variance"."""

from collections.abc import Collection, Iterable, Mapping

from goodfit.analysis.results import Standings
from goodfit.core.verdict import Verdict
from goodfit.diagnosis.gains import Gains
from goodfit.diagnosis.policy import POLICY
from goodfit.diagnosis.verdict import Judgement
from goodfit.search.candidate import Candidate

MEMORISED = 0.1  # a training error below this share of the held-out error
CLOSE_FIT = 0.95  # an R² or an accuracy on the training rows
LEANINGS: dict[Verdict | None, str] = {
    Verdict.GOOD: "looks fine",
    Verdict.OUTCLASSED: "may be the wrong kind of model",
}
_CAUSES_OF_BIAS = {
    "class_balance": "picks a class more or less readily than this metric rewards",
    "ill_conditioned": "loses part of the pattern to rounding",
    "not_converged": "stopped training before it had learnt the pattern",
    "outlier": "is thrown off by wild values in its inputs",
}


def headline(
    standings: Standings[Candidate],
    judgement: Judgement,
    rows: int,
    found: Collection[str],
    of_best: bool,
    gains: Gains,
    training: Mapping[str, float],
) -> str:
    """`found` holds the kinds of the findings, and `training` the measures on the training rows."""
    winner, verdict = judgement.winner, judgement.verdict
    model = (winner if of_best else standings.own).name
    better = f"{winner.name} has {gains.in_words(winner, than=standings.own)}"
    if judgement.untuned and "incomplete" not in found:
        others = "nothing else does better" if winner is standings.own else better
        return f"goodfit found no setting of {model} to try, so it cannot judge it; {others}."
    if verdict is Verdict.INCONCLUSIVE:
        leaning = LEANINGS.get(judgement.leaning, f"may {judgement.leaning}")
        if judgement.rows_needed is None:
            return f"There was too little time to judge {model}. So far it {leaning}."
        return (
            f"{rows:,} rows are too few to judge {model}. It {leaning}; "
            f"about {judgement.rows_needed:,} rows would settle that."
        )
    if of_best:
        changed = f"{model} with {winner.change}" if winner.kind.own_kind else winner.change
        best = model if winner is standings.own else changed
        return f"Of all the models tried, {best} predicts new rows best."
    if verdict is Verdict.OVERFIT:
        if standings.train_share < MEMORISED:
            return f"{model} memorises its {rows:,} training rows."
        return f"{model} learns the noise in its {rows:,} training rows; a simpler one does better."
    if verdict is Verdict.UNDERFIT:
        return f"{model} {_why_underfit(standings, found, fits_closely(training))}."
    if verdict is Verdict.OUTCLASSED:
        return f"No setting of {model} helps much, but {better}."
    if "no_signal" in found:
        return f"No setting of {model} does better: nothing that was tried beats a constant."
    return _when_good(standings, winner, gains.in_words(winner))


def fits_closely(training: Mapping[str, float]) -> bool:
    """By all of these measures: with a rare class, accuracy is high for any model."""
    return all(value >= CLOSE_FIT for name, value in training.items() if name != "RMSE")


def _when_good(standings: Standings[Candidate], winner: Candidate, gain: str) -> str:
    model = standings.own.name
    if winner is standings.own:
        return f"{model} fits well: nothing that was tried does clearly better on new rows."
    if winner.kind.own_kind:
        return f"{model} fits well, though it has {gain} with {winner.change}."
    if (
        1 - standings.value(winner) >= POLICY.outclassing_gain
    ):  # it would be outclassed, were that sure
        return (
            f"No setting of {model} helps much. These rows hint that {winner.name} may do better."
        )
    return f"{model} fits well, though {winner.name} has {gain}."


def _why_underfit(standings: Standings[Candidate], found: Collection[str], close: bool) -> str:
    def best_gain(candidates: Iterable[Candidate]) -> float:
        return 1 - min(map(standings.value, candidates), default=1)

    everyone, enough = standings.ratios, best_gain(standings.ratios) / 2
    for kind, cause in _CAUSES_OF_BIAS.items():
        if kind in found and best_gain(each for each in everyone if kind in each.mends) > enough:
            return cause
    if best_gain(each for each in everyone if each.kind.own_kind) <= enough:
        return "is the wrong shape for this data: it misses a pattern that another model finds"
    if close:
        return "fits its training rows closely, but the data holds a finer pattern still"
    return "is too simple for this data: it misses the pattern even in its training rows"
