"""The one thing to do next, for a reader who ran a command: the whole command to run again."""

import shlex
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from goodfit.cli.advice import options
from goodfit.cli.command_line import CommandLine
from goodfit.cli.models import sets_one_of
from goodfit.core.settings import short_name
from goodfit.diagnosis.doubts import suspected_leaks
from goodfit.diagnosis.page.next_step import (
    LONGEST_CODE,
    Steps,
    first_remedy,
    in_order,
    other_remedies,
    purpose,
)
from goodfit.diagnosis.summary import Remedy, Summary
from goodfit.show.page import Code


def command_steps(
    report: Summary,
    command: CommandLine,
    built: bool,
    saved: Path | None,
    interrupted: bool,
    pictures: bool,
) -> Steps:
    """`built` is whether the command built the model, so that --set can change it."""
    if leak := _without_leak(report, command):
        return leak
    keep = [*_keep(report, command, saved, interrupted)]
    first, codes = first_remedy(report), []
    for remedy in filter(None, [first, *other_remedies(report)]):
        lead, by_setting = purpose(report, remedy), built and remedy.setting
        commands = keep if remedy is report.winner else []
        if by_setting:
            commands = [Code(_with_setting(command, remedy), f"{lead}, run:")]
        codes += commands
        brief = remedy.code.count("\n") < LONGEST_CODE
        if pictures or (remedy is first and not (commands and (by_setting or not brief))):
            label = f"{lead}, in Python:"
            codes.append(Code(remedy.code, label, folded=remedy is not first))
    codes += [each for each in keep if each not in codes]
    if pictures and not first:
        codes.append(Code(report.best_code, "This model in Python:", folded=bool(codes)))
    return in_order(report, codes)


def audit_steps(report: Summary, command: CommandLine, classes: bool) -> Steps:
    if leak := _without_leak(report, command):
        return leak
    codes = []
    for remedy in filter(None, [first_remedy(report), *other_remedies(report)]):
        if remedy.cures:
            method = "predict_proba" if classes else "predict"
            source = f"{remedy.code}\nmended = model.{method}(predictions)"
            codes.append(Code(source, "To mend the predictions in Python:"))
        else:
            codes.append(Code(remedy.code, f"{purpose(report, remedy)}, fit this in Python:"))
    return in_order(report, codes)


def _keep(
    report: Summary, command: CommandLine, saved: Path | None, interrupted: bool
) -> Iterator[Code]:
    if saved:
        predict = f"goodfit predict {shlex.quote(str(saved))} new.csv"
        yield Code(predict, "Saved the best model. To apply it to new rows:")
    elif not interrupted and not report.has("no_signal"):
        label = "To use this model, save it:"
        if winner := report.winner:
            label = f"{purpose(report, winner)}, save the best remedy, {winner.change}:"
        yield Code(str(command.plus("--save", "model.skops")), label)


def _without_leak(report: Summary, command: CommandLine) -> Steps | None:
    if not (leaks := suspected_leaks(report.findings)):
        return None
    again = command.plus(*options("drop", leaks))
    return Steps([Code(str(again), "To get a verdict, run it again without the suspected leak:")])


def _with_setting(command: CommandLine, remedy: Remedy) -> str:
    setting = {short_name(name): value for name, value in (remedy.setting or {}).items()}
    pairs = (f"{name}={value!r}" for name, value in setting.items())
    overruled = partial(sets_one_of, parameters=setting)
    return str(command.without("--set", overruled).plus(*options("set", pairs)))
