"""The stages of a diagnosis, as its progress bar shows them."""

from enum import Enum

from goodfit.show.progress import Progress


class Stage(Enum):
    """With the shares of the time at which each starts and ends, in a typical diagnosis."""

    CHECKS = "Looking for traps", 0.0, 0.05
    OWN = "Scoring your model", 0.05, 0.2
    REMEDIES = "Trying remedies", 0.2, 0.65
    COMBINATIONS = "Refining the best", 0.65, 0.85
    CLOSE_CALLS = "Settling close calls", 0.85, 0.92
    REPORT = "Fitting the winner", 0.92, 1.0

    def show(self, progress: Progress | None, done: float = 0.0) -> None:
        """`done` is the share of this stage."""
        label, start, end = self.value
        if progress:
            progress(label, start + (end - start) * done, 1)
