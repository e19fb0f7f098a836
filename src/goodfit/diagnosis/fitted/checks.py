"""The data checks, for a split that the user has already made."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from goodfit.analysis.memorised import memorised_columns
from goodfit.analysis.results import Standings
from goodfit.core.finding import Finding
from goodfit.diagnosis.options import Options
from goodfit.diagnosis.prepare import kept_columns, prepare
from goodfit.diagnosis.weak_spots import memorised_column
from goodfit.engine.fit_context import captured_warnings
from goodfit.search.candidate import Candidate, Kind
from goodfit.search.fitted.model import FittedModel
from goodfit.show.words import count
from goodfit.stats.validation import Validation

# These checks ask for other splits. Whether the two sets share rows or subjects is `shift`'s.
_IN_PLACE_OF_SPLITS = {
    "duplicates": "If the copies are a mistake, remove them from the table.",
    "grouped_rows": "Hold out whole subjects, if new subjects are what matters.",
    "time_order": "Hold out the latest rows, if later rows are what matters.",
}
FAR_BEHIND = 1.25  # by choice: times the model's error
_SEEN_BEFORE = {"overlap", "rows_of_known_subjects", "synthetic_test"}  # figures of findings


def check_rows(
    fitted: FittedModel, options: Options
) -> tuple[list[Finding], dict[str, str], list[str]]:
    """The findings, why any check did not run, and which of those checks do apply."""
    train, held_out, found = fitted.train, fitted.held_out, []
    if missing := len(train.without_target) + len(held_out.without_target):
        message = f"Left out {count(missing, 'row')} without a target."
        found = [Finding("missing_target", message, rows=tuple(held_out.without_target.tolist()))]
    if not fitted.has_columns:
        return found, {"traps in the data": "the training rows have no columns"}, []
    fixed_splits = replace(options, cv=(), keep=kept_columns(options.keep, train.data))
    rows = prepare(fitted.template, train.data, train.positions, (), held_out.data, fixed_splits)
    for each in rows.findings:
        if each.kind == "oversampled" and "synthetic_test" not in each.figures:
            continue  # oversampling the training rows alone is the right way
        advice = _IN_PLACE_OF_SPLITS.get(each.kind)
        found.append(replace(each, advice=advice, serious=False) if advice else each)
    return found, rows.not_checked, rows.could_not_check


def doubt(fitted: FittedModel, findings: Iterable[Finding], standings: Standings[Candidate]) -> str:
    """Why finding no fault would not show that the model is good; or nothing."""
    if any(each.serious and each.figures.keys() & _SEEN_BEFORE for each in findings):
        return "its held-out rows are not all new"
    rivals = [standings.value(each) for each in standings.finishers if each.kind is Kind.RIVAL]
    if not rivals:
        return "no other model could be tried to show that it is good"
    if fitted.unchanged.model is None and min(rivals) > FAR_BEHIND:
        return "these columns give no rival that comes near it, so they may not be its inputs"
    return ""


def memorised(fitted: FittedModel, validation: Validation) -> Iterator[Finding]:
    base, places = fitted.unchanged, []
    if base.model is None or not fitted.has_columns:
        return
    # The model may take only the container that it was given, such as a tensor.
    with suppress(Exception), captured_warnings():
        sides = fitted.training.rows(), fitted.held_out.data.rows()
        places = memorised_columns(base, *sides, validation.loss, validation.rng("memorised"))
    if places:
        it = "it" if len(places) == 1 else "them"
        yield memorised_column(
            [fitted.train.data.columns[place] for place in places],
            f"Shuffling {it} raises the error on the training rows alone.",
            f"Advice that was not tried: fit the model again without {it}.",
        )
