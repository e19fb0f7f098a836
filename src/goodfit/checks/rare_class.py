"""Classes with too few rows to judge."""

from dataclasses import dataclass

import numpy as np

from goodfit.checks.contract import Case, Outcome, Skipped
from goodfit.core.finding import Finding
from goodfit.show.words import count, listing


@dataclass(frozen=True)
class RareClassPolicy:
    few: int = 10  # Convention: the rule of thumb of ten examples of each outcome.
    # Tuned. Where all classes are about as small, it is the table that is small.
    share_of_largest: float = 0.5
    always_rare: int = 4


POLICY = RareClassPolicy()


def rare_class(case: Case) -> Outcome | None:
    data = case.data
    if data.classes is None:
        raise Skipped("the target is a quantity")
    sizes, unit = np.bincount(data.target, minlength=len(data.classes)), "row"
    if data.groups is not None:
        # A subject's rows, or a row's copies, are one example of their class.
        firsts = np.unique(data.groups * len(sizes) + data.target, return_index=True)[1]
        sizes, unit = np.bincount(data.target[firsts], minlength=len(sizes)), "group"
    limit = np.clip(POLICY.share_of_largest * sizes.max(), POLICY.always_rare, POLICY.few)
    rare = np.flatnonzero(sizes < limit)
    if not len(rare):
        return None
    rare = rare[np.argsort(sizes[rare], kind="stable")]
    labels = data.classes.tolist()
    listed = listing(f"{labels[each]!r} ({count(int(sizes[each]), unit)})" for each in rare)
    it = "it" if len(rare) == 1 else "them"
    finding = Finding(
        "rare_class",
        f"{'Class' if len(rare) == 1 else 'Classes'} {listed} cannot be judged on so few, "
        f"and the error says little about {it}.",
        rows=tuple(case.row_numbers[np.isin(data.target, rare)].tolist()),
        advice=f"Check the spelling, then collect more rows or merge {it} with a like class.",
        serious=len(sizes) - len(rare) < 2,
        figures={"classes": len(rare), "smallest": int(sizes[rare[0]])},
    )
    return Outcome(finding)
