"""A progress bar that is erased when it ends."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

from goodfit.show.text import printable


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """Yield `report(stage, done, total)`, which draws on standard error if that is a terminal."""
    console = Console(stderr=True)
    # Rich alone would take FORCE_COLOR for a terminal, and fill a CI log with bars.
    if not (console.is_interactive and console.file.isatty()):
        yield lambda stage, done, total: None
        return
    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        refresh_per_second=5,
    ) as bar:
        task = bar.add_task("", total=None)

        def report(stage: str, done: int, total: int) -> None:
            bar.update(task, description=printable(stage), completed=done, total=total)

        yield report
