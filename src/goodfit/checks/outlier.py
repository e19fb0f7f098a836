"""Cells that lie far from every other value of their column, as a slip or a -999 does."""

import numpy as np

from goodfit.checks.contract import Case, Outcome
from goodfit.core.clip import usual_range
from goodfit.core.finding import Finding
from goodfit.show.words import count, listing


def outlier(case: Case) -> Outcome | None:
    table = case.table
    low, high = usual_range(table.cells)
    wild = ((table.cells < low) | (table.cells > high)) & (table.kinds == "number")
    rows, places = np.nonzero(wild)
    if not len(rows):
        return None
    row, place = rows[0], places[0]
    names = [table.names[each] for each in np.unique(places)]
    message = (
        f"{table.names[place]!r} is {table.cells[row, place]:g} in row {case.row_numbers[row]}, "
        f"far from its usual values of {low[place]:g} to {high[place]:g}."
    )
    if len(rows) > 1:
        message += f" In all, {count(len(rows), 'cell')} of {listing(map(repr, names))} are wild."
    finding = Finding(
        "outlier",
        message,
        tuple(names),
        tuple(case.row_numbers[np.unique(rows)].tolist()),
        advice="If such a value is a slip or stands for a gap, mend it or mark it as missing.",
        figures={"cells": len(rows)},
    )
    return Outcome(finding)
