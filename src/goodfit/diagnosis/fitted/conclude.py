"""Try the remedies for a fitted model, judge, and build the report."""

from dataclasses import replace

import numpy as np

from goodfit.analysis.measures import baseline
from goodfit.analysis.results import Standings
from goodfit.core.deferred import Deferred
from goodfit.core.errors import as_input_errors
from goodfit.core.pipelines import constant
from goodfit.core.splits import evenly
from goodfit.core.verdict import Verdict
from goodfit.diagnosis import findings, job_findings, pictures, weak_spots
from goodfit.diagnosis.decide import magnification, unless_lucky
from goodfit.diagnosis.doubts import suspected_leaks, with_doubts, without_remedies
from goodfit.diagnosis.evidence import with_evidence
from goodfit.diagnosis.fitted import checks, words
from goodfit.diagnosis.fitted.scores import held_out_predictions, loss_for, score
from goodfit.diagnosis.fitted.verdict import judge_fitted
from goodfit.diagnosis.gains import gains_of
from goodfit.diagnosis.options import Options
from goodfit.diagnosis.policy import POLICY
from goodfit.diagnosis.remedy import cures, listed_group
from goodfit.diagnosis.report import Diagnosis
from goodfit.diagnosis.sampling import MOST_ROWS, affordable_rows
from goodfit.diagnosis.summary import Pictures, Remedy
from goodfit.search.candidate import Candidate, Kind
from goodfit.search.fitted.model import FittedModel
from goodfit.search.fitted.search import RIVALS, FittedSearch
from goodfit.show.display_unit import DisplayUnit
from goodfit.show.source import assignment
from goodfit.show.words import count


@as_input_errors()
def examine_fitted(fitted: FittedModel, options: Options) -> Diagnosis:
    loss = loss_for(fitted, options.scoring)
    search = FittedSearch(fitted if loss.smooth else fitted.at_own_threshold(), loss, options.seed)
    search.try_remedies()
    if not fitted.has_columns:
        search.untried[RIVALS] = "the training rows have no columns"
    elif not options.rivals:
        search.untried[RIVALS] = "rivals=False"
    else:
        train = fitted.train.data
        rows = affordable_rows(constant(train), train, None, options.seed)
        search.try_rivals(rows, options.scoring, options.n_jobs)
    return _report(search, options)


def _report(search: FittedSearch, options: Options) -> Diagnosis:
    fitted, results, own = search.fitted, search.results, search.own
    train, held_out, loss = fitted.train, fitted.held_out, search.validation.loss
    checked, not_checked, unable = checks.check_rows(fitted, options)
    rows = len(held_out.data)
    standings = replace(results.standings(), cases=rows, rows=rows)
    found, doubt = [*checked], checks.doubt(fitted, checked, standings)
    zoom = magnification(standings) if loss.starts_low else 1.0
    optimism = standings.losses.optimism(search.validation.rng("optimism"))
    judgement = judge_fitted(standings.magnified(zoom), in_doubt=bool(doubt))
    judgement = unless_lucky(standings, judgement, optimism)
    if suspected_leaks(found):
        judgement = without_remedies(judgement, own)
    winner, model = judgement.winner, fitted.as_given
    best = model if winner is own else search.ready(winner)

    training = evenly(np.arange(len(train.data)), MOST_ROWS)
    improved = predictions = fitted.predictions(held_out, slice(None))
    after = new = score(held_out.data, loss, model, predictions)
    if winner is not own:
        improved = held_out_predictions(winner, best, search)
        after = score(held_out.data, loss, best, improved, optimism)
    fit = fitted.predictions(train, training)
    on_training = score(fitted.training.subset(training), loss, model, fit)
    measures = {"training": on_training.measures, "new": new.measures, "best": after.measures}
    baseline_error, measures["baseline"] = baseline(train.data, held_out.data.rows(), loss)
    unit = DisplayUnit.of(loss, baseline_error)
    gains = gains_of(standings, own, winner, (new.error, after.error), optimism, unit)

    found += (no_signal := [*findings.no_signal(standings, optimism, unit.name)])
    if judgement.verdict is Verdict.GOOD:
        found += findings.of_verdict(standings, judgement, gains, signal=not no_signal)
    found += job_findings.miscalibrated(results, own)
    if standings.train_share < 1 - POLICY.notable_gap:
        found += checks.memorised(fitted, search.validation)
    found.append(words.untried(search.untried, judgement))
    tried = {
        each: _remedy(each, gains.standings)
        for each in sorted(standings.finishers[1:], key=gains.standings.value)
    }
    numbers = np.pad(held_out.positions, (0, len(fitted.data) - rows), constant_values=-1)
    seen = weak_spots.TrainingFit(fitted.data.rows(rows + training), fit)
    charts = pictures.fit_charts(pictures.HeldOutView(results), dict.fromkeys([own, winner]))
    report = Diagnosis(
        verdict=judgement.verdict,
        headline=words.headline(
            standings, judgement, len(train.data), doubt, gains, on_training.measures
        ),
        model=fitted.name,
        loss=loss.name,
        loss_reason=loss.reason,
        score=loss.complement_of,
        rows=len(train.data),
        method=f"{count(rows, 'held-out row')}, with no refit of the model",
        error=new.error,
        train_error=on_training.error.value,
        validation_error=new.error,
        shuffled_error=None,
        best_error=after.error,
        baseline_error=baseline_error,
        remedies=list(tried.values()),
        fix=tried.get(judgement.fix),
        winner=tried.get(winner),
        best_single=tried.get(judgement.single),
        findings=sorted(found, key=lambda each: not each.serious),
        measures=measures,
        leaning=judgement.leaning,
        rows_needed=judgement.rows_needed,
        skipped=list(search.untried),
        not_checked=not_checked,
        curve=None,
        forecast=None,
        bias_variance=None,
        best_code=_code(winner, own),
        unit=unit,
        pictures=with_evidence(Pictures(charts), results, gains, judgement, model),
        segments=weak_spots.segments(results, own, seen if fitted.has_columns else None, numbers),
        tuning=None,
        _predictions=weak_spots.held_out_table(
            held_out.data, held_out.positions, model=(model, predictions), best=(best, improved)
        ),
        _best_estimator=Deferred(lambda: best),
    )
    return with_doubts(report, checked, unable)


def _remedy(candidate: Candidate, standings: Standings[Candidate]) -> Remedy:
    return Remedy(
        candidate.description,
        candidate.estimator,
        standings.ratios[candidate].gain,
        _code(candidate, standings.own),
        cures(standings, candidate),
        None,
        candidate.change,
        listed_group(candidate),
    )


def _code(candidate: Candidate, own: Candidate) -> str:
    model = own.model.model
    code = assignment(
        candidate.model, candidate.setting, {} if model is None else {id(model): "model"}
    )
    learns = candidate.kind not in (Kind.OWN, Kind.SETTING)
    return f"{code}\nmodel.fit(X_train, y_train)" if learns else code
