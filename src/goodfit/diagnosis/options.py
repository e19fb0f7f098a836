"""What a diagnosis is asked to do."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from goodfit.core.budget import Budget
from goodfit.show.progress import Progress


@dataclass(frozen=True)
class Options:
    seed: int
    scoring: Any = None
    cv: Any = None
    grid: Any = None
    rivals: bool = True
    budget: Budget = field(default_factory=Budget)
    n_jobs: int | None = -1
    given_rows: int = 0  # how many rows the user passed, which index pairs in `cv` refer to
    keep: Collection[str] = ()  # columns that the user vouches for
    standalone_code: bool = False  # the reader has no `model`, so code must build it all
    report_on_best: bool = False  # the user gave no model, so the best candidate is judged
    search: Any = None  # the fitted search that picked the model, if any
    progress: Progress | None = None
