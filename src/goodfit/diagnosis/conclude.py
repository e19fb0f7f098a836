"""Turn a finished race into a report."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from goodfit.analysis.label_noise import label_noise
from goodfit.analysis.measures import agreeing_with, baseline, measures_for
from goodfit.core.choose_loss import choose_loss
from goodfit.core.deferred import Deferred
from goodfit.core.errors import InputError
from goodfit.core.estimate import Estimate
from goodfit.core.finding import Finding
from goodfit.core.pipelines import configured
from goodfit.core.splits import evenly
from goodfit.diagnosis import findings, job_findings, pictures, weak_spots
from goodfit.diagnosis.curve import axis_curve, on_axis
from goodfit.diagnosis.decide import Decision, decide
from goodfit.diagnosis.doubts import suspected_leaks, with_doubts, without_remedies
from goodfit.diagnosis.evidence import with_evidence
from goodfit.diagnosis.findings import untried
from goodfit.diagnosis.gains import Gains, gains_of
from goodfit.diagnosis.halves import Halves, fit_halves, study_halves
from goodfit.diagnosis.headline import headline
from goodfit.diagnosis.options import Options
from goodfit.diagnosis.prepare import CheckedRows
from goodfit.diagnosis.remedy import remedies
from goodfit.diagnosis.report import Diagnosis
from goodfit.diagnosis.rescoring import Score, score_on_test_rows, shuffled_score
from goodfit.diagnosis.sampling import sampled
from goodfit.diagnosis.summary import Pictures
from goodfit.diagnosis.tuning import tuning_of, tuning_overfit
from goodfit.engine.evaluator import fit_on_all, score_fitted
from goodfit.engine.row_losses import MOST_TRAINING_ROWS_SCORED
from goodfit.search.candidate import Candidate
from goodfit.search.profile import ModelProfile
from goodfit.search.race import Race
from goodfit.search.stage import Stage
from goodfit.show.display_unit import DisplayUnit
from goodfit.show.source import assignment
from goodfit.stats.validation import LONG_TABLE
from goodfit.studies.sweep.axis_curve import AxisCurve


@dataclass(frozen=True)
class Examination:
    """What there is to report on."""

    rows: CheckedRows
    options: Options
    profile: ModelProfile
    race: Race
    given: Any  # the user's own object, which is only read
    own_fit: Deferred[tuple[Any, bool]]  # a copy on the race's rows, and whether it converged
    fit_seconds: float
    solver_findings: Deferred[list[Finding]]


def conclude(exam: Examination) -> Diagnosis:
    """A winner that cannot be fitted on all the rows is struck out, and the rest judged again."""
    race, options = exam.race, exam.options
    Stage.REPORT.show(options.progress)
    fitted = {race.own: exam.own_fit.get()[0]}
    # On a long table, that fit would be much of the wait for a report that does not need it.
    needs_winner = options.report_on_best or not (
        race.interrupted or len(race.evaluator.data) >= LONG_TABLE
    )
    while True:
        decision = decide(race, exam.rows.population, options.report_on_best)
        if suspected_leaks(exam.rows.findings):
            unaided = without_remedies(decision.judgement, decision.about)
            decision = replace(decision, judgement=unaided)
        winner, fit, halves = decision.judgement.winner, None, None
        if winner is not race.own and needs_winner:
            fit = race.evaluator.fit_beside(winner.estimator)
        if not decision.stopped:
            halves = fit_halves(race, decision, exam.profile, options.cv is not None)
        try:
            fitted |= {winner: fit.get()[0]} if fit else {}
        except InputError as failure:
            race.errors[winner] = str(failure)
        else:
            report = _report(exam, decision, fitted, halves)
            return with_doubts(report, exam.rows.findings, exam.rows.could_not_check)


def _report(
    exam: Examination, decision: Decision, fitted: dict[Candidate, Any], halves: Halves | None
) -> Diagnosis:
    rows, options, race, profile = exam.rows, exam.options, exam.race, exam.profile
    results, judgement, about = decision.results, decision.judgement, decision.about
    winner, data, loss = judgement.winner, results.validation.data, results.validation.loss
    standings, given = results.standings(about), None if options.standalone_code else exam.given
    chosen = [each for each in (judgement.fix, judgement.single, winner) if each is not about]
    training, started = evenly(np.arange(len(data)), MOST_TRAINING_ROWS_SCORED), time.perf_counter()
    train_losses, predictions = score_fitted(fitted[about], data, loss, training)
    seconds = exam.fit_seconds + (time.perf_counter() - started) * len(data) / len(training)
    tuning, luck = (None, 0.0) if options.search is None else tuning_of(options.search, results)

    scores = {
        name: _score(decision, each, fitted.get(each, each.model), options, luck)
        for name, each in (("new", about), ("best", winner))
    }
    validation_error, method = scores["new"].error, _method(race, options)
    index, held_out = results.held_out[about].by_row()
    baseline_error, baseline_measures = baseline(data, data.rows(index), loss)
    unit = DisplayUnit.of(loss, baseline_error)
    errors = validation_error, scores["best"].error
    gains = gains_of(standings, about, winner, errors, decision.optimism, unit)
    tried = remedies(
        gains.standings, about, chosen, given, [each.name for each in profile.ranges[:1]]
    )
    found = [*tuning_overfit(tuning), *_findings(exam, decision, gains, seconds)]
    found.sort(key=lambda each: not each.serious)
    kinds = {each.kind for each in found}

    if rows.splits_changed and not decision.stopped:
        shuffled = shuffled_score(
            about.estimator, results.validation, options.n_jobs, race.deadline
        )
        scores |= {"shuffled": shuffled} if shuffled else {}
    best_estimator = _on_all_rows(exam, winner, fitted)
    if rows.test is not None:
        test_loss = choose_loss(profile.model, rows.test, options.scoring, trained_on=data)
        own = best_estimator if about is winner else _on_all_rows(exam, about, fitted)
        for name, each in (("new", own), ("best", best_estimator)):
            scores[name] = score_on_test_rows(each.get(), rows.test, test_loss)
        baseline_error, baseline_measures = baseline(data, rows.test.rows(), test_loss)
        method = f"{len(rows.test):,} test rows, after choosing by {method}"
    measures = {"training": measures_for(fitted[about], data.rows(training), predictions)}
    measures |= {name: score.measures for name, score in scores.items()}
    measures["baseline"] = baseline_measures

    curve = forecast = bias_variance = None
    if profile.ranges:
        curve = axis_curve(profile.ranges[0], gains, float(train_losses.errors[0]), loss)
    if halves:
        forecast, bias_variance = study_halves(
            halves, results, standings, about, curve, rows.population, "no_signal" not in kinds
        )
    best = configured(
        winner.model, winner.setting or (profile.fixed_rounds if winner is race.own else {})
    )
    fit = weak_spots.TrainingFit(data.rows(training), predictions)
    drawn = _pictures(exam, decision, fitted, curve)
    return Diagnosis(
        verdict=judgement.verdict,
        headline=headline(
            decision.standings,
            judgement,
            len(rows.data),
            kinds,
            options.report_on_best,
            gains,
            measures["training"],
        ),
        model=about.name,
        loss=loss.name,
        loss_reason=loss.reason,
        score=loss.complement_of,
        rows=len(rows.data),
        method=method,
        error=scores["new"].error,
        train_error=float(train_losses.errors[0]),
        validation_error=validation_error,
        shuffled_error=scores["shuffled"].error if "shuffled" in scores else None,
        best_error=scores["best"].error,
        baseline_error=baseline_error,
        remedies=list(tried.values()),
        fix=tried.get(judgement.fix),
        winner=tried.get(winner),
        best_single=tried.get(judgement.single),
        findings=found,
        measures=measures,
        leaning=judgement.leaning,
        rows_needed=judgement.rows_needed,
        skipped=untried(race),
        not_checked=rows.not_checked,
        curve=curve,
        forecast=forecast,
        bias_variance=bias_variance,
        best_code=assignment(best, {}, {}),
        unit=unit,
        pictures=with_evidence(drawn, results, gains, judgement, fitted[about]),
        segments=weak_spots.segments(results, about, fit, rows.row_numbers),
        tuning=tuning,
        _predictions=weak_spots.held_out_table(
            data,
            rows.row_numbers[index],
            model=(fitted[about], held_out),
            best=(fitted.get(winner, winner.model), results.held_out[winner].by_row()[1]),
        ),
        _best_estimator=best_estimator,
    )


def _score(
    decision: Decision, candidate: Candidate, model: Any, options: Options, luck: float
) -> Score:
    """From the race. A candidate that was chosen has the luck of the choice added.

    `luck` is what remains from a search that picked the model.
    """
    standings, validation = decision.standings, decision.results.validation
    chosen = options.report_on_best or candidate is not standings.own
    error = standings.losses.error(
        standings.finishers.index(candidate), luck + decision.optimism * chosen
    )
    own = standings.losses.error(0, luck).value
    if not options.report_on_best and error.value > own:  # luck can take away only the whole lead
        error = Estimate(own, error.low * own / error.value, error.high)
    index, predictions = decision.results.held_out[candidate].by_row()
    measures = measures_for(model, validation.data.rows(index), predictions)
    return Score(error, agreeing_with(error, validation.loss, measures))


def _on_all_rows(
    exam: Examination, candidate: Candidate, fitted: dict[Candidate, Any]
) -> Deferred[Any]:
    """On many rows or after an interrupt the fit may take long, so it waits, with its own rows."""
    if candidate in fitted and exam.race.evaluator.data is exam.rows.data:
        ready = fitted[candidate]
        return Deferred(lambda: ready)
    whole, seed = exam.rows.data.copy(), exam.options.seed
    return Deferred(lambda: fit_on_all(candidate.estimator, whole, seed)[0])


def _findings(
    exam: Examination, decision: Decision, gains: Gains, seconds: float
) -> Iterator[Finding]:
    """`seconds` is what it takes to fit the model and apply it to the rows of the race."""
    standings, winner, validation = (
        decision.standings,
        decision.judgement.winner,
        decision.results.validation,
    )
    yield from exam.rows.findings
    no_signal = (
        []
        if decision.stopped
        else [*findings.no_signal(standings, decision.optimism, gains.unit.name)]
    )
    yield from no_signal
    if not exam.options.report_on_best:
        yield from findings.of_verdict(standings, decision.judgement, gains, signal=not no_signal)
    if decision.about is standings.own:
        yield from exam.solver_findings.get()
    yield from weak_spots.of_left_out(standings, gains, validation.data)
    if not decision.stopped:
        yield from job_findings.naive_baseline(decision.results, decision.about)
        yield from job_findings.miscalibrated(decision.results, decision.about)
        yield from job_findings.class_balance(standings)
    yield from findings.of_race(exam.race, decision.stopped)
    if (growth := exam.rows.population / standings.rows) > 1:
        on_all = seconds * growth**2 if exam.profile.family.quadratic else None
        yield sampled(
            standings.rows, exam.rows.population, decision.full_data_factor, gains, on_all
        )
    held_out = decision.results.held_out[winner].by_row()
    if noise := label_noise(validation.data, *held_out, exam.rows.row_numbers):
        yield noise


def _pictures(
    exam: Examination,
    decision: Decision,
    fitted: dict[Candidate, Any],
    curve: AxisCurve | None,
) -> Pictures:
    def drawn_by(view: pictures.HeldOutView) -> Pictures:
        shown = {each: fitted.get(each) for each in (decision.about, decision.judgement.winner)}
        of_fit = pictures.fit_charts(view, shown)
        if curve is None:
            return Pictures(of_fit=of_fit)
        line = on_axis(exam.profile.ranges[0], decision.standings)
        weights = (
            ()
            if decision.stopped
            else pictures.weights_picture(exam.profile, fitted[exam.race.own], curve, line)
        )
        frame, fits = pictures.along_axis(view, curve, line)
        return Pictures(of_fit, frame, fits, [*weights])

    if not decision.stopped and pictures.InputView.suits(decision.results.validation.data):
        with suppress(Exception):  # the model may refuse the points of a mesh, as an encoder does
            return drawn_by(pictures.InputView(decision.results))
    return drawn_by(pictures.HeldOutView(decision.results))


def _method(race: Race, options: Options) -> str:
    repeats = sum(each.start < race.asked for each in race.planned.rounds())
    repeated = repeats > 1 and options.cv is None
    return race.planned.method + (f", repeated {repeats} times" if repeated else "")
