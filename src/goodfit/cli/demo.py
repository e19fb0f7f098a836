"""The `goodfit demo` command."""

from typing import Annotated

import typer

from goodfit.cli.common import ReportOption, check_paths, deliver
from goodfit.demo.topics import TOPICS


def demo(
    topic: Annotated[
        str | None,
        typer.Argument(
            metavar="[TOPIC]",
            help=f"One of {', '.join(TOPICS)}. Without it, all of them.",
            autocompletion=lambda: list(TOPICS),
        ),
    ] = None,
    report: ReportOption = None,
) -> None:
    """Take a guided tour of overfitting and its cures, computed live.

    \b
    Examples:
      goodfit demo polynomials
      goodfit demo --report tour.html
    """
    from goodfit.demo.tour import run_tour, topics_for
    from goodfit.show.progress import Progress, progress_bar

    names = topics_for(topic)
    check_paths(report, [])
    with progress_bar() as progress:
        tour = run_tour(names, progress or Progress())
    deliver(tour, as_json=False, report=report)
