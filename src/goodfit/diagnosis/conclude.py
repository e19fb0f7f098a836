"""Turn a finished race into a report."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from goodfit.checks.label_noise import label_noise
from goodfit.core.estimate import Estimate
from goodfit.core.finding import Finding
from goodfit.core.pipelines import configured, final_step
from goodfit.core.verdict import Verdict
from goodfit.diagnosis import findings
from goodfit.diagnosis.candidate import Candidate
from goodfit.diagnosis.case import Case, Request
from goodfit.diagnosis.curve import curve_through
from goodfit.diagnosis.headline import headline
from goodfit.diagnosis.measures import familiar
from goodfit.diagnosis.remedy import remedies
from goodfit.diagnosis.report import Diagnosis
from goodfit.diagnosis.search import Search
from goodfit.diagnosis.sizing import relief
from goodfit.diagnosis.subject import Glimpse, Subject
from goodfit.diagnosis.verdict import FEW_CASES, Judge, Judgement
from goodfit.engine.lab import MOST_TRAINING_ROWS_SCORED, Lab, evenly
from goodfit.engine.run import Grid
from goodfit.families.registry import family_of


@dataclass
class Run:
    case: Case
    request: Request
    search: Search
    fitted: Any  # the user's model, on the rows that the diagnosis used
    fit_seconds: float = 0.0
    noticed: list[Finding] = field(default_factory=list)


def conclude(run: Run) -> Diagnosis:
    case, request, search = run.case, run.request, run.search
    race = search.race
    lab, finished = race.lab, not race.out_of_time
    judge, judgement = _judged(run)
    about = judgement.winner if request.adopt else race.own
    optimism = _optimism(search)
    found = [*findings.of_verdict(judge, judgement, optimism), *findings.of_race(race, finished)]
    if request.adopt:
        found = [each for each in found if each.kind not in ("better_model", "harmless_gap")]
    if about is race.own:
        found += run.noticed
    if case.population > len(lab.data):
        found.append(_sampled(run, judge))

    standings = race.standings(about)
    chosen = [each for each in (judgement.fix, judgement.winner) if each is not about]
    tried = remedies(judge, standings, chosen, request.standalone)
    tried.pop(about, None)
    subject = _subject(run, judge, about, judgement.winner)
    fitted = run.fitted if about is race.own else lab.fit(subject.model)[0]
    if len(lab.data) == len(case.data) and judgement.winner is about:
        subject.best_estimator = fitted

    held = {
        name: race.predictions(each) for name, each in (("new", about), ("best", judgement.winner))
    }
    if noise := label_noise(lab.data, *held["best"], case.row_numbers):
        found.append(noise)
    training = evenly(np.arange(len(lab.data)), MOST_TRAINING_ROWS_SCORED)
    on_training, said = lab.score(fitted, training)
    measures = {"training": familiar(lab.data, training, said)}
    measures |= {name: familiar(lab.data, *glimpse) for name, glimpse in held.items()}

    place = judge.finishers.index
    best_error = judge.evidence.error(
        place(judgement.winner), optimism * bool(chosen or request.adopt)
    )
    validation_error = best_error if request.adopt else judge.evidence.error(0)
    if judgement.winner is race.own and not request.adopt:
        best_error = validation_error
    curve = curve_through(search, about, standings, validation_error, subject)
    report = Diagnosis(
        verdict=judgement.verdict,
        headline="",
        model=about.name if request.adopt else type(final_step(about.model)).__name__,
        loss=lab.loss.name,
        rows=len(case.data),
        method=_method(search),
        error=validation_error,
        train_error=float(on_training.errors[0]),
        validation_error=validation_error,
        shuffled_error=_shuffled(lab, subject.model) if case.shuffled and finished else None,
        best_error=best_error,
        remedies=list(tried.values()),
        fix=None if request.adopt else tried.get(judgement.fix),
        winner=tried.get(judgement.winner),
        findings=sorted([*case.findings, *found], key=lambda each: not each.serious),
        measures=measures,
        leaning=judgement.leaning,
        rows_needed=judgement.rows_needed,
        skipped=findings.skipped(race),
        not_checked=case.not_checked,
        curve=curve,
        subject=subject,
    )
    if case.test is not None:
        _score_test_rows(report, run)
    elif finished and request.time_budget is None and len(lab.data) == len(case.data):
        _ = report.best_estimator
    lab.progress, lab.deadline = None, np.inf
    report.headline = headline(report, judge, judgement, request.adopt)
    return report


def _judged(run: Run) -> tuple[Judge, Judgement]:
    race = run.search.race
    judge = Judge(race)
    if run.request.adopt:
        enough = judge.cases >= FEW_CASES
        leader = judge.leader()
        if enough:
            return judge, Judgement(Verdict.GOOD, None, leader, leader)
        needed = 2 * FEW_CASES * len(race.lab.data) // judge.cases
        return judge, Judgement(Verdict.INCONCLUSIVE, None, leader, leader, Verdict.GOOD, needed)
    judgement = judge.judge()
    sampled = run.case.population > len(race.lab.data)
    if sampled and judgement.cause and judgement.verdict is Verdict.OVERFIT:
        judge = Judge(race, relief(race, judgement.cause, run.case.population))
        judgement = judge.judge()
    if judgement.verdict is Verdict.GOOD and findings.skipped(race):
        judgement = replace(judgement, verdict=Verdict.INCONCLUSIVE, leaning=Verdict.GOOD)
    return judge, judgement


def _optimism(search: Search) -> float:
    """Over every candidate that saw a full round. An average's members were themselves chosen."""
    race = search.race
    splits = search.full_round or len(race.splits)
    field = [each for each in race.candidates if len(each.losses) >= splits and not each.error]
    return max(
        race.evidence(pool, splits).optimism(race.lab.rng("optimism"))
        for pool in (field, [each for each in field if not each.members])
    )


def _subject(run: Run, judge: Judge, about: Candidate, winner: Candidate) -> Subject:
    race = run.search.race
    subject = Subject(
        race.lab,
        run.case.data,
        run.case.population,
        configured(about.model, about.setting),
        configured(winner.model, winner.setting),
        run.request.cv,
        float(judge.evidence.errors.min()),
        hurried=run.request.time_budget is not None or race.out_of_time,
    )
    subject.glimpses["before"] = Glimpse.of(race, about)
    if winner is not about:
        subject.glimpses["after"] = Glimpse.of(race, winner)
    return subject


def _sampled(run: Run, judge: Judge) -> Finding:
    used, population = len(judge.race.lab.data), run.case.population
    seconds = None
    if family_of(run.search.cures.final).quadratic:
        seconds = (run.fit_seconds + judge.race.seconds_to_apply) * (population / used) ** 2
    return findings.sampled(used, population, judge.relief, seconds)


def _method(search: Search) -> str:
    repeats = sum(each.start < search.race.asked for each in search.rounds)
    repeated = repeats > 1 and not search.all_rounds
    return search.race.planned.method + (f", repeated {repeats} times" if repeated else "")


def _shuffled(lab: Lab, model: Any) -> Estimate | None:
    """The error that plain cross-validation would have claimed."""
    plain = lab.on(replace(lab.data, groups=None, time=None))
    splits = plain.splits(5)[: 5 if len(lab.data) < 5_000 else 2]
    with plain:
        sweep = plain.measure([Grid(model)], splits, "The shuffled error")
    usable = plain.usable(sweep, splits, 0)
    losses = [sweep.outputs[number]["loss"] for number in usable]
    return plain.held_out(losses, [splits[j] for j in usable]).error(0) if usable else None


def _score_test_rows(report: Diagnosis, run: Run) -> None:
    """Once, after every choice is made."""
    test, subject = run.case.test, report.subject
    assert test is not None
    lab = Lab(subject.model, test, run.request.scoring, 1, subject.lab.seed)
    own = report.best_estimator
    if report.winner:
        whole = len(subject.lab.data) == len(subject.whole)
        own = run.fitted if whole else subject.lab.on(subject.whole).fit(subject.model)[0]
    for name, fitted in (("new", own), ("best", report.best_estimator)):
        evidence, said = lab.score(fitted)
        setattr(report, "error" if name == "new" else "best_error", evidence.error(0))
        report.measures[name] = familiar(test, np.arange(len(test)), said)
    report.method = f"{len(test):,} test rows, after choosing by {report.method}"
