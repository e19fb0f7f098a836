"""Turn a finished race into a report."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from goodfit.checks.label_noise import label_noise
from goodfit.core.errors import InputError
from goodfit.core.finding import Finding
from goodfit.core.pipelines import configured
from goodfit.core.settings import Setting
from goodfit.core.verdict import Verdict
from goodfit.diagnosis import findings
from goodfit.diagnosis.candidate import Candidate
from goodfit.diagnosis.case import Case, Request
from goodfit.diagnosis.curve import curve_through
from goodfit.diagnosis.headline import headline
from goodfit.diagnosis.measures import familiar
from goodfit.diagnosis.remedy import remedies
from goodfit.diagnosis.report import Diagnosis
from goodfit.diagnosis.rescoring import add_shuffled_error, score_test_rows
from goodfit.diagnosis.search import Search
from goodfit.diagnosis.sizing import relief
from goodfit.diagnosis.subject import Glimpse, Subject
from goodfit.diagnosis.verdict import FEW_CASES, Judge, Judgement
from goodfit.engine.row_losses import MOST_TRAINING_ROWS_SCORED, evenly
from goodfit.families.registry import family_of


@dataclass
class Run:
    case: Case
    request: Request
    search: Search
    fitted: Any  # the user's model, on the rows that the diagnosis used
    fit_seconds: float = 0.0
    noticed: list[Finding] = field(default_factory=list)
    rounds: Setting = field(default_factory=dict)  # what takes the place of early stopping
    needs_copy: bool = False


class _WinnerFailed(Exception):
    pass


def conclude(run: Run) -> Diagnosis:
    """A winner that cannot be fitted on all the rows is struck out, and the rest judged again."""
    while True:
        with suppress(_WinnerFailed):
            return _conclude(run)


def _conclude(run: Run) -> Diagnosis:
    case, request, search, race = run.case, run.request, run.search, run.search.race
    lab, finished = race.lab, not race.out_of_time
    judge, judgement = _judged(run)
    optimism = _optimism(search)
    if judgement.verdict is Verdict.GOOD and not request.adopt:
        means = judge.evidence.means
        if means[judge.finishers.index(judgement.winner)] + optimism >= means[0]:
            judgement = replace(judgement, winner=race.own)  # the rival's lead was only luck
    winner = judgement.winner
    about = winner if request.adopt else race.own
    best_error = judge.evidence.error(
        judge.finishers.index(winner), optimism if request.adopt or winner is not about else 0
    )
    error = best_error if winner is about else judge.evidence.error(0)
    standings = race.standings(about)
    chosen = [each for each in (judgement.fix, winner) if each is not about]
    tried = remedies(judge, standings, about, chosen, request.standalone, run.needs_copy)

    subject = _subject(run, judge, about, winner)
    whole = len(lab.data) == len(case.data)
    best = run.fitted
    if winner is not race.own and (about is winner or lab.deadline != 0):
        try:
            best = lab.fit(subject.best)[0]
        except InputError as failure:
            winner.error = str(failure)
            raise _WinnerFailed from failure
    fitted = run.fitted if about is race.own else best
    if whole and (winner is race.own or best is not run.fitted):
        subject.best_estimator = best
    else:
        subject.whole = case.data.copy()
    training = evenly(np.arange(len(lab.data)), MOST_TRAINING_ROWS_SCORED)
    on_training, said = lab.score(fitted, training)
    report = Diagnosis(
        verdict=judgement.verdict,
        headline="",
        model=about.name,
        loss=lab.loss.name,
        rows=len(case.data),
        method=_method(search),
        error=error,
        train_error=float(on_training.errors[0]),
        validation_error=error,
        shuffled_error=None,
        best_error=best_error,
        remedies=list(tried.values()),
        fix=tried.get(judgement.fix),
        winner=tried.get(winner),
        findings=_findings(run, judge, judgement, optimism),
        measures={
            "training": familiar(fitted, lab.data, training, said),
            "new": familiar(fitted, lab.data, *race.predictions(about), lab.loss, error),
            "best": familiar(
                subject.best, lab.data, *race.predictions(winner), lab.loss, best_error
            ),
        },
        leaning=judgement.leaning,
        rows_needed=judgement.rows_needed,
        skipped=findings.skipped(race),
        not_checked=case.not_checked,
        curve=curve_through(search, about, standings, error, subject),
        subject=subject,
    )
    if case.shuffled and finished:
        add_shuffled_error(report)
    if case.test is not None:
        score_test_rows(report, case.test, fitted if whole else None)
    lab.progress, lab.deadline = None, np.inf
    report.headline = headline(report, judge, judgement, request.adopt)
    return report


def _findings(run: Run, judge: Judge, judgement: Judgement, optimism: float) -> list[Finding]:
    """The serious ones first."""
    race, adopted = judge.race, run.request.adopt
    found = [*run.case.findings, *findings.no_signal(judge, optimism)]
    if not adopted:
        found += findings.of_verdict(judge, judgement, any(f.kind == "no_signal" for f in found))
    if not adopted or judgement.winner is race.own:
        found += run.noticed
    found += findings.of_race(race)
    if run.case.population > len(race.lab.data):
        found.append(_sampled(run, judge))
    held_out = race.predictions(judgement.winner)
    if noise := label_noise(race.lab.data, *held_out, run.case.row_numbers):
        found.append(noise)
    return sorted(found, key=lambda each: not each.serious)


def _judged(run: Run) -> tuple[Judge, Judgement]:
    race = run.search.race
    judge = Judge(race)
    judgement = judge.adopt() if run.request.adopt else judge.judge()
    sampled = run.case.population > len(race.lab.data)
    if sampled and judgement.cause and judgement.verdict is Verdict.OVERFIT:
        judge = Judge(race, relief(race, judgement.cause, run.case.population))
        judgement = judge.judge()
    if judgement.verdict is Verdict.GOOD and findings.skipped(race):
        judgement = replace(judgement, verdict=Verdict.INCONCLUSIVE, leaning=Verdict.GOOD)
    if race.out_of_time and judge.cases >= FEW_CASES:  # splits were lacking, and maybe not rows
        judgement = replace(judgement, rows_needed=None)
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
        configured(winner.model, run.rounds if winner is race.own else winner.setting),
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
