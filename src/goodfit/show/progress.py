"""A progress bar with the time left, for a terminal or a notebook. It is erased when it ends."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import ceil

from rich.console import Console
from rich.live import Live
from rich.text import Text

from goodfit.show.text import printable

BAR_WIDTH = 20
QUIET_SECONDS = 0.5  # quicker work shows no bar, and a notebook is updated no more often
LEAST_SHARE = 0.08  # of the work, before which the time left would be a wild guess


class Progress:
    """Call it with the stage, and how much of the whole work is done."""

    def __init__(self, on_change: Callable[[], None] = lambda: None) -> None:
        self.on_change = on_change
        self.started = time.monotonic()
        self.stage, self.share, self.note = "", 0.0, ""
        self.expected_seconds = 0.0  # for the whole work, by the pace so far

    def __call__(self, stage: str, done: float, total: float) -> None:
        self.stage, share = stage, done / total
        if share > self.share:
            self.share, self.expected_seconds = share, self.seconds / share
        self.on_change()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.started

    def __str__(self) -> str:
        bar = ("#" * round(BAR_WIDTH * self.share)).ljust(BAR_WIDTH, "-")
        line = f"[{bar}] {self.stage}"
        if self.share >= LEAST_SHARE and (left := self.expected_seconds - self.seconds) > 0:
            line += f", about {f'{ceil(left)} s' if left < 100 else f'{left / 60:.0f} min'} left"
        return "\n".join(map(printable, filter(None, [self.note, line])))


@contextmanager
def progress_bar(wanted: bool = True) -> Iterator[Progress | None]:
    """None where nobody would see it. In a terminal it is drawn on standard error."""
    console = Console(stderr=True)
    if wanted and console.is_jupyter:
        with _in_notebook() as progress:
            yield progress
    # Rich alone would take FORCE_COLOR for a terminal, and fill a CI log with bars.
    elif wanted and console.is_interactive and console.file.isatty():
        progress = Progress()
        with Live(
            console=console,
            transient=True,
            redirect_stdout=False,
            get_renderable=lambda: Text(str(progress) * (progress.seconds >= QUIET_SECONDS)),
        ):
            yield progress
    else:
        yield None


@contextmanager
def _in_notebook() -> Iterator[Progress]:
    """As plain text, since rich's own live display needs ipywidgets."""
    from IPython.display import DisplayHandle

    handle, shown_at = DisplayHandle(), 0.0

    def draw() -> None:
        nonlocal shown_at
        if progress.seconds >= shown_at + QUIET_SECONDS:
            (handle.update if shown_at else handle.display)({"text/plain": str(progress)}, raw=True)
            shown_at = progress.seconds

    try:
        yield (progress := Progress(draw))
    finally:
        if shown_at:
            handle.update({"text/plain": ""}, raw=True)
