"""Proposes the user's model without the columns that it memorises."""

from goodfit.analysis.memorised import memorised_columns
from goodfit.analysis.results import Results
from goodfit.core.columns import LeaveOut, has_columns
from goodfit.core.pipelines import chain
from goodfit.core.splits import hold_out
from goodfit.engine.evaluator import fit_on_all
from goodfit.engine.fit_context import captured_warnings, one_thread
from goodfit.search.axes import has_gap
from goodfit.search.candidate import Candidate, Kind
from goodfit.search.profile import ModelProfile
from goodfit.show.words import listing

LEFT_OUT = "memorised columns"
HELD_OUT_SHARE = 0.3  # of one more fit; a fold of a small table has too few rows to judge by


def left_out(profile: ModelProfile, results: Results[Candidate]) -> list[Candidate]:
    validation, data = results.validation, results.validation.data
    if not (has_columns(data.X) and len(data.columns) > 1 and has_gap(profile, results)):
        return []
    rng = validation.rng("memorised")
    train, test = hold_out(data, HELD_OUT_SHARE, rng, "cv")
    fitted, _ = fit_on_all(profile.model, data.subset(train), validation.seed)
    with captured_warnings(), one_thread():
        places = memorised_columns(fitted, data.rows(train), data.rows(test), validation.loss, rng)
    if not places:
        return []
    names = list(getattr(data.X, "columns", range(len(data.columns))))
    model = chain(LeaveOut([names[place] for place in places]), *profile.early, profile.final)
    label = f"{listing(repr(data.columns[place]) for place in places)} left out"
    setting = profile.renamed(profile.base, model)
    return [Candidate(model, setting, Kind.ADDED_STEP, LEFT_OUT, label, simpler=True)]
