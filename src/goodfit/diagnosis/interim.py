"""What is known while the race still runs, for the progress bar."""

from goodfit.analysis.results import Results
from goodfit.core.verdict import Verdict
from goodfit.diagnosis.verdict import judge
from goodfit.search.candidate import Candidate
from goodfit.show.display_unit import DisplayUnit


def interim(results: Results[Candidate], of_best: bool, leaky: bool) -> str:
    standings, loss = results.standings(), results.validation.loss
    errors = standings.losses.errors
    error = float(errors.min() if of_best else errors[0])
    unit = DisplayUnit.of(loss)
    figure = f"{unit.name} {unit.text(error)}"
    known = f"{'Best so' if of_best else 'So'} far: {figure} on new rows"
    if leaky:
        return f"{known}, which a suspected leak may flatter."
    judgement = judge(standings)
    leaning = judgement.leaning or judgement.verdict
    return f"{known}." if of_best or leaning is Verdict.GOOD else f"{known}; it leans {leaning}."
