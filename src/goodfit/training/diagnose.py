"""From a log of any kind to its report."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from goodfit.core.errors import InputError
from goodfit.core.finding import Finding
from goodfit.training.choice import Mode, check_mode, choose
from goodfit.training.comparison import Comparison
from goodfit.training.findings import about_the_file, about_the_run
from goodfit.training.history import History
from goodfit.training.judge import judge
from goodfit.training.readers.files import read_file
from goodfit.training.readers.folders import Search
from goodfit.training.readers.objects import from_object
from goodfit.training.report import LogReport
from goodfit.training.runs import split_runs


def diagnose_log(
    source: Any, *, monitor: str | None = None, train: str | None = None, mode: Mode | None = None
) -> LogReport | Comparison:
    """Tell from its log whether a run overfitted, stopped too early, diverged or went well.

    `source` is a file, a folder, a DataFrame, a dictionary of lists, a list of records or Keras's
    `History`. Several paths, or a folder with several runs, give a ranked `Comparison`.
    `monitor` and `train` name the held-out and training columns, and `mode` says whether the
    monitor is best at its "min" or "max". All three are guessed when left out.

    >>> report = diagnose_log({"val_loss": [0.9, 0.6, 0.5, 0.55, 0.6, 0.7, 0.8, 0.9]})
    >>> str(report.verdict), report.best_step
    ('overfit', 2)
    """
    check_mode(mode)
    paths = source if isinstance(source, list | tuple) else [source]
    if not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
        return diagnose_history(from_object("the log", source), monitor, train, mode)

    search, reports = Search(), []
    for path in (Path(path).expanduser() for path in dict.fromkeys(paths)):
        if not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
            reports.append(diagnose_history(read_file(path), monitor, train, mode))
            continue
        before = len(reports)
        for history in search.runs(path):
            try:
                reports.append(diagnose_history(history, monitor, train, mode))
            except InputError as error:
                search.skipped[history.name] = str(error)
        if len(reports) == before:
            reason = next(iter(search.skipped.values()), "Name a log file, or a folder of runs.")
            raise InputError(f"No training log was found in {path}. {reason}")
    skipped = tuple(Finding("skipped_file", reason) for reason in search.skipped.values())
    if len(reports) == 1:
        return replace(reports[0], findings=reports[0].findings + skipped)
    return Comparison.of(reports, skipped)


def diagnose_history(
    history: History, monitor: str | None, train: str | None, mode: Mode | None
) -> LogReport:
    choice = choose(history, monitor, train, mode)
    unit = history.unit_for(choice.lead)
    runs = split_runs(history, choice, unit)
    readings = tuple(judge(run.held, run.train, run.loss) for run in runs)
    # A restart that has barely begun says less than the run before it.
    judged = max(range(len(runs)), key=lambda number: (runs[number].is_long_enough, number))
    run, reading = runs[judged], readings[judged]

    findings = [*choice.notes, *about_the_file(history)]
    if len(runs) > 1:
        message = f"The log holds {len(runs)} runs. The verdict is on run {judged + 1}."
        findings.append(Finding("restarts", message))
    findings += about_the_run(run, reading, unit)
    return LogReport(
        source=history.name,
        unit=unit,
        reading=reading,
        runs=readings,
        others=tuple(judge(t, run.train, run.loss) for t in run.others if len(t.steps) > 1),
        findings=tuple(findings),
        held_out=run.held,
        training=run.train,
    )
