"""From a log of any kind to its report."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from goodfit.core.errors import InputError
from goodfit.core.finding import Finding
from goodfit.training.choice import choose_columns
from goodfit.training.comparison import Comparison
from goodfit.training.direction import Mode, check_mode
from goodfit.training.findings import file_findings, run_findings
from goodfit.training.history import History
from goodfit.training.readers.files import read_file
from goodfit.training.readers.folders import LogFinder
from goodfit.training.readers.objects import from_object
from goodfit.training.report import LogReport
from goodfit.training.runs import split_runs
from goodfit.training.verdict import MIN_POINTS, judge


def diagnose_log(
    source: Any, *, monitor: str | None = None, train: str | None = None, mode: Mode | None = None
) -> LogReport | Comparison:
    """Tell from its log whether a run overfitted, stopped too early, diverged or went well.

    The log alone is read: neither the model nor the data is needed.

    Parameters
    ----------
    source : path, list of paths, DataFrame, dict, list of dict or object
        A log file, a folder of runs, a table, a dictionary of lists, a list of records, Keras's
        `History`, a Hugging Face `TrainerState` or a fitted booster.
    monitor : str, optional
        The held-out column to judge. By default the validation loss, if there is one.
    train : str, optional
        The training column to compare it with. By default the one of the same metric.
    mode : {"min", "max"}, optional
        Where the monitor is best. By default its name and the run decide.

    Returns
    -------
    LogReport or Comparison
        The report on one run, or a ranked comparison if `source` holds several.

    Raises
    ------
    InputError
        If `source` cannot be read, or holds no loss or score.

    See Also
    --------
    Monitor : Stop a run while it trains.
    diagnose : Refit a model and measure what each change gains.

    Examples
    --------
    >>> from goodfit import diagnose_log
    >>> report = diagnose_log({"val_loss": [0.9, 0.6, 0.5, 0.55, 0.6, 0.7, 0.8, 0.9]})
    >>> str(report.verdict), report.best_step
    ('overfit', 2)
    """
    check_mode(mode)
    paths = source if isinstance(source, list | tuple) else [source]
    if not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
        return diagnose_history(from_object("the log", source), monitor, train, mode)

    finder, reports = LogFinder(), []
    for path in (Path(path).expanduser() for path in dict.fromkeys(paths)):
        if not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
            reports.append(diagnose_history(read_file(path), monitor, train, mode))
            continue
        before = len(reports)
        for history in finder.runs(path):
            try:
                reports.append(diagnose_history(history, monitor, train, mode))
            except InputError as error:
                finder.skipped[history.name] = str(error)
        if len(reports) == before:
            reason = next(iter(finder.skipped.values()), "Name a log file, or a folder of runs.")
            raise InputError(f"No training log was found in {path}. {reason}")
    skipped = tuple(Finding("skipped_file", reason) for reason in finder.skipped.values())
    if len(reports) == 1:
        return replace(reports[0], findings=reports[0].findings + skipped)
    return Comparison.of(reports, skipped)


def diagnose_history(
    history: History, monitor: str | None, train: str | None, mode: Mode | None
) -> LogReport:
    choice = choose_columns(history, monitor, train, mode)
    unit = history.unit_for(choice.primary)
    runs = split_runs(history, choice, unit)
    readings = tuple(map(judge, runs))
    # A restart that has barely begun says less than the run before it.
    long = [i for i, run in enumerate(runs) if len(run.primary.logged_steps) >= MIN_POINTS]
    judged = max(long, default=len(runs) - 1)
    run, reading = runs[judged], readings[judged]

    findings = [*choice.notes, *file_findings(history)]
    if len(runs) > 1:
        message = f"The log holds {len(runs)} runs. The verdict is on run {judged + 1}."
        findings.append(Finding("restarts", message))
    findings += run_findings(run, reading, unit)
    return LogReport(
        source=history.name,
        unit=unit,
        reading=reading,
        runs=readings,
        others=tuple(judge(replace(run, held_out=c)) for c in run.others if len(c.steps) > 1),
        findings=tuple(findings),
        held_out=run.held_out,
        training=run.train,
    )
