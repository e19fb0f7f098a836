"""From a log of any kind to its report."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from goodfit.core.errors import InputError
from goodfit.core.finding import Finding
from goodfit.training.choice import Choice, choose, direction, same_quantity
from goodfit.training.comparison import Comparison
from goodfit.training.findings import about_the_file, about_the_run
from goodfit.training.history import Curve, History
from goodfit.training.judge import FEWEST_POINTS, Track, judge
from goodfit.training.readers.files import read_file
from goodfit.training.readers.folders import Search
from goodfit.training.readers.objects import from_object
from goodfit.training.report import LogReport

Mode = Literal["min", "max"]
MOST_OTHERS = 24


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


def check_mode(mode: str | None) -> None:
    if mode not in (None, "min", "max"):
        raise InputError(f"mode must be 'min' or 'max', not {mode!r}.")


def diagnose_history(
    history: History, monitor: str | None, train: str | None, mode: Mode | None
) -> LogReport:
    choice = choose(history, monitor, train)
    lead = choice.monitor or choice.train
    assert lead is not None
    unit = history.unit_for(lead)
    names = filter(None, [lead, choice.train, choice.loss, *choice.others[:MOST_OTHERS]])
    curves = {name: history.runs(name, unit, lead) for name in dict.fromkeys(names)}
    # A restart that has barely begun says less than the run before it.
    lengths = [min(len(curve.steps), FEWEST_POINTS) for curve in curves[lead]]
    judged = max(range(len(lengths)), key=lambda run: (lengths[run], run))

    twin = choice.train if choice.train and same_quantity(lead, choice.train) else lead
    higher, inferred = direction(lead, history.columns[twin].values)
    if mode:
        higher, inferred = mode == "max", False
    directions = {
        name: higher if name in (lead, twin) else direction(name, history.columns[name].values)[0]
        for name in curves
    }
    runs = [_tracks(curves, directions, lead, run) for run in range(len(lengths))]
    readings = [judge(*_judged_tracks(tracks, choice)) for tracks in runs]
    held, training, loss = _judged_tracks(runs[judged], choice)
    others = [track for name, track in runs[judged].items() if name in choice.others]
    others = [track for track in others if len(track.steps) > 1]

    findings = [
        *choice.notes,
        *about_the_file(
            history, () if held is None or held.broke_at is not None else choice.others
        ),
    ]
    if inferred:
        message = (
            f"{'Higher' if higher else 'Lower'} {lead} is taken as better, from how the run began."
        )
        advice = f"If not, use --mode {'min' if higher else 'max'}."
        findings.append(Finding("inferred_direction", message, (lead,), advice=advice))
    if len(runs) > 1:
        message = f"The log holds {len(runs)} runs. The verdict is on run {judged + 1}."
        findings.append(Finding("restarts", message))
    if held:
        findings += about_the_run(readings[judged], unit, held, training, others)
    return LogReport(
        source=history.name,
        unit=unit,
        reading=readings[judged],
        runs=tuple(readings),
        others=tuple(judge(track, training, loss) for track in others),
        findings=tuple(findings),
        held_out=held,
        training=training,
    )


def _judged_tracks(
    tracks: dict[str, Track], choice: Choice
) -> tuple[Track | None, Track | None, Track | None]:
    held, train, loss = (
        tracks.get(name or "") for name in (choice.monitor, choice.train, choice.loss)
    )
    return held, train, loss


def _tracks(
    curves: dict[str, list[Curve]], directions: dict[str, bool], lead: str, run: int
) -> dict[str, Track]:
    """Each column's part in one run of the column `lead`."""
    pace = curves[lead][run]
    tracks = {}
    for name, parts in curves.items():
        if len(parts) == len(curves[lead]):
            tracks[name] = Track(_in_step(parts[run], pace), directions[name])
        elif parts:
            nearest = max(parts, key=lambda part: _overlap(part, pace))
            tracks[name] = Track(_in_step(nearest, pace), directions[name])
    return tracks


def _overlap(first: Curve, second: Curve) -> int:
    return min(first.rows[1], second.rows[1]) - max(first.rows[0], second.rows[0])


def _in_step(curve: Curve, pace: Curve) -> Curve:
    """Fit a curve that counts batches to one that counts epochs under the same name."""
    by_ones = len(pace.steps) > 2 and pace.steps[-1] - pace.steps[0] == len(pace.steps) - 1
    if by_ones and pace.steps[-1] > 0 and curve.steps[-1] > 3 * pace.steps[-1]:
        return replace(curve, steps=curve.steps * (pace.steps[-1] / curve.steps[-1]))
    return curve
