"""From a log of any kind to its report."""

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from goodfit.core.errors import InputError
from goodfit.core.finding import Finding
from goodfit.training.checkpoints import find_checkpoint
from goodfit.training.choice import choose_columns
from goodfit.training.comparison import Comparison, shared_monitors
from goodfit.training.curve import MIN_POINTS
from goodfit.training.direction import Mode, check_mode
from goodfit.training.disagreement import find_disagreement
from goodfit.training.epoch_steps import epoch_steps
from goodfit.training.findings import file_findings, run_findings
from goodfit.training.history import History
from goodfit.training.readers.files import read_file
from goodfit.training.readers.folders import LogFinder
from goodfit.training.readers.objects import from_object
from goodfit.training.readers.wandb import separate_runs
from goodfit.training.reasons import Reason
from goodfit.training.report import LogReport
from goodfit.training.runs import split_runs
from goodfit.training.verdict import judge
from goodfit.training.wording import headline


def diagnose_log(
    source: Any, *, monitor: str | None = None, train: str | None = None, mode: Mode | None = None
) -> LogReport | Comparison:
    """Tell from its log whether a run overfitted, stopped too early, diverged or went well.

    The log alone is read: neither the model nor the data is needed.

    Parameters
    ----------
    source : path, list of paths, DataFrame, dict, list of dict or object
        A log file, a notebook, a folder of runs, a table, a dictionary of lists, a list of
        records, Keras's `History`, a Hugging Face `TrainerState` or a fitted booster.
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
    on_disk = bool(paths) and all(isinstance(path, str | os.PathLike) for path in paths)
    diagnose = partial(diagnose_history, monitor=monitor, train=train, mode=mode, on_disk=on_disk)
    finder, runs = LogFinder(), []
    if on_disk:
        for path in (Path(path).expanduser() for path in dict.fromkeys(paths)):
            is_folder = os.path.isdir(path)  # noqa: PTH112 (is_dir raises on too long a name)
            histories = finder.runs(path) if is_folder else read_file(path)
            runs += _diagnose_each(histories, diagnose, finder.skipped, str(path), not is_folder)
    else:
        histories = separate_runs(from_object("the log", source))
        runs = _diagnose_each(histories, diagnose, finder.skipped, "the log", is_file=True)

    skipped = tuple(Finding("skipped_file", reason) for reason in finder.skipped.values())
    if len(runs) == 1:
        return replace(runs[0][1], findings=runs[0][1].findings + skipped)
    # A run may have the metric that most runs share, though it would be judged by another.
    names = shared_monitors([report for _, report in runs], among_others=not (monitor or mode))
    reports = [
        report if name in (None, report.monitor) else diagnose(history, monitor=name)
        for (history, report), name in zip(runs, names, strict=True)
    ]
    return Comparison.of(reports, [name is not None for name in names], skipped)


def _diagnose_each(
    histories: Iterable[History],
    diagnose: Callable[[History], LogReport],
    skipped: dict[str, str],
    source: str,
    is_file: bool,
) -> list[tuple[History, LogReport]]:
    """A run that cannot be diagnosed is noted in `skipped`, unless there is no other."""
    runs, errors = [], []
    for history in histories:
        try:
            runs.append((history, diagnose(history)))
        except InputError as error:
            skipped[history.name] = str(error)
            errors.append(error)
    if runs:
        return runs
    if is_file and errors:
        raise errors[0]
    reason = next(iter(skipped.values()), "Name a log file, or a folder of runs.")
    raise InputError(f"No training log was found in {source}. {reason}")


def diagnose_history(
    history: History,
    monitor: str | None,
    train: str | None,
    mode: Mode | None,
    on_disk: bool = False,
) -> LogReport:
    choice = choose_columns(history, monitor, train, mode)
    runs = split_runs(history, choice)
    readings = tuple(map(judge, runs))
    # A restart that has barely begun says less than the run before it.
    long = [i for i, run in enumerate(runs) if len(run.primary.logged_steps) >= MIN_POINTS]
    judged = max(long, default=len(runs) - 1)
    run, reading = runs[judged], readings[judged]

    usable = reading.reason not in (Reason.BROKEN_VALIDATION, Reason.NEVER_LEARNT)
    disagreement = find_disagreement(run) if usable and reading.diverged_at is None else None
    checkpoint = None
    if usable and reading.best_step is not None:
        curve = disagreement.task if disagreement else run.primary
        curve = curve if reading.diverged_at is None else curve.before(reading.diverged_at)
        # A later run overwrites an earlier one's files.
        checkpoint = find_checkpoint(history, run, curve, on_disk and run is runs[-1])

    findings = [*choice.notes, *file_findings(history)]
    if len(runs) > 1:
        message = f"The log holds {len(runs)} runs. The verdict is on run {judged + 1}."
        findings.append(Finding("restarts", message))
    findings += [*run_findings(run, reading, disagreement), *epoch_steps(history, run.loss)]
    others = (replace(run, held_out=c, others=()) for c in run.others if len(c.steps) > 1)
    return LogReport(
        source=history.name,
        numbering=run.numbering,
        headline=headline(run, reading, disagreement, checkpoint),
        checkpoint=checkpoint,
        reading=reading,
        runs=readings,
        others=tuple(map(judge, others)),
        findings=tuple(findings),
        held_out=run.held_out,
        training=run.train,
    )
