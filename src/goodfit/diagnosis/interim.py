"""What is known while the race still runs, for the progress bar."""

from goodfit.analysis.results import Results
from goodfit.core.verdict import Verdict
from goodfit.diagnosis.verdict import judge
from goodfit.search.candidate import Candidate
from goodfit.show.words import number


def interim(results: Results[Candidate], of_best: bool, leaky: bool) -> str:
    standings, loss = results.standings(), results.validation.loss
    errors = standings.losses.errors
    error = float(errors.min() if of_best else errors[0])
    if loss.complement_of:
        figure = f"{loss.complement_of} {number(1 - error)}"
    elif loss.target_power * loss.power == 2:
        figure = f"RMSE {number(error**0.5)}"
    else:
        figure = f"{loss.name} {number(error)}"
    known = f"{'Best so' if of_best else 'So'} far: {figure} on new rows"
    if leaky:
        return f"{known}, which a suspected leak may flatter."
    judgement = judge(standings)
    leaning = judgement.leaning or judgement.verdict
    return f"{known}." if of_best or leaning is Verdict.GOOD else f"{known}; it leans {leaning}."
