"""What the commands share: their output options and how they end."""

import os
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from goodfit.cli.command_line import CommandLine
from goodfit.core.errors import InputError, unknown_name
from goodfit.core.files import check_outputs

if TYPE_CHECKING:
    from goodfit.show.result import Result

JsonOption = Annotated[bool, typer.Option("--json", help="Print the report as JSON, alone.")]
ReportOption = Annotated[
    Path | None, typer.Option(metavar="FILE.html", help="Also save the report, with its charts.")
]
FailOnOption = Annotated[
    str,
    typer.Option(metavar="NAMES", help="Exit with 1 on these verdicts or findings (a,b,...)."),
]


def alarms(fail_on: str, known: Collection[str]) -> set[str]:
    """The names in --fail-on. A misspelt one would never match, so it is refused."""
    names = {name.strip().lower() for name in fail_on.split(",")} - {""}
    for name in sorted(names.difference(known)):
        raise unknown_name("verdict or finding", name, known)
    return names


def check_paths(report: Path | None, inputs: Iterable[Path], others: Sequence[Path] = ()) -> None:
    """Refuse unusable outputs before the work starts."""
    from goodfit.show.result import check_report_name

    if report:
        check_report_name(report)
    check_outputs([report, *others] if report else others, inputs)


def deliver(result: "Result", as_json: bool, report: Path | None, failed: bool = False) -> None:
    from goodfit.show.result import save_report
    from goodfit.show.terminal import print_page

    if report:
        save_report(result, report, str(CommandLine.typed()))
    page = None if as_json else result.page(pictures=False)
    with until_the_pipe_closes():
        if page:
            print_page(page)
        else:
            print(result.to_json())
    if failed:
        raise typer.Exit(1)


@contextmanager
def until_the_pipe_closes() -> Iterator[None]:
    """A reader such as `head` may leave early. That is no failure, which status 1 would claim."""
    try:
        yield
        sys.stdout.flush()
    except (BrokenPipeError, SystemExit):  # Rich turns the first into the second
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python would flush again at exit
    except OSError as error:
        raise InputError(f"Cannot print: {error.strerror}. Send the output elsewhere.") from None
