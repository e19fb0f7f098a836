"""Columns that name or number the rows, and so say nothing about a new row."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from goodfit.checks.copies import row_hashes
from goodfit.checks.groups import SUBJECT_ROWS
from goodfit.checks.likeness import likeness_within
from goodfit.checks.names import names_a_time, names_an_id, names_an_index
from goodfit.checks.table import NumericTable, as_frame, target_of
from goodfit.core.data import Array, Data
from goodfit.core.finding import Finding
from goodfit.show.words import listing


@dataclass(frozen=True)
class IdPolicy:
    # Tuned: the share of distinct values.
    screened: float = 0.3
    distinct: float = 0.95
    named_distinct: float = 0.9
    reused_distinct: float = 0.5
    # Tuned: distinct rows over distinct values, for an ID that was copied with its row.
    copied: float = 1.01
    # Tuned: numbers that count the rows.
    fewest_from_one: int = 15
    fewest_values: int = 100
    span: float = 1.05  # their range over their count
    largest_step: int = 20
    # Tuned: the median words of a sentence, or of one with this share of lower-case words.
    sentence: int = 8
    lower_case_sentence: int = 3
    lower_case: float = 0.4
    most_texts: int = 200  # Cost.


POLICY = IdPolicy()


def id_columns(data: Data, keep: Collection[str] = ()) -> list[str]:
    """The columns of IDs, names and row numbers, apart from those in `keep`."""
    return find_ids(data, NumericTable.of(data), keep)


def id_finding(columns: Sequence[str], left_out: bool) -> Finding:
    names, one = listing(map(repr, columns)), len(columns) == 1
    it = "it" if one else "them"
    message = f"{names} {'names or numbers' if one else 'name or number'} the rows"
    if left_out:
        message += f", so the model was built without {it}."
    else:
        message += f". A model can memorise {it}, but learns nothing about new rows."
    return Finding("id_column", message, tuple(columns), advice=f"Drop {it} from X.")


def find_ids(data: Data, table: NumericTable, keep: Collection[str]) -> list[str]:
    varied = (table.levels > POLICY.screened * len(table.rows)) & (table.kinds != "date")
    distinct_rows = cache(lambda: len(pd.unique(row_hashes(table))))
    found = [
        name
        for place in np.flatnonzero(varied).tolist()
        if (name := table.names[place]) not in keep and _is_id(data, table, place, distinct_rows)
    ]
    return found if len(found) < len(table.names) else []


def _is_id(data: Data, table: NumericTable, place: int, distinct_rows: Callable[[], int]) -> bool:
    name, text = table.names[place], table.kinds[place] == "text"
    if not (table.integral[place] or names_an_index(name)):
        return False
    known = ~np.isnan(table.cells[:, place])
    values = table.cells[known, place]
    distinct = pd.unique(values)
    named = names_an_id(name)
    if text and _is_prose(as_frame(data.X).iloc[table.rows[: POLICY.most_texts], place]):
        return False
    if not text and (not (named or _counts_rows(distinct)) or names_a_time(name)):
        return False
    if len(distinct) >= (POLICY.named_distinct if named else POLICY.distinct) * len(values):
        return True
    label = named or text or not len(values) % len(distinct)
    few = len(values) < SUBJECT_ROWS * len(distinct)
    if label and few and distinct_rows() <= POLICY.copied * len(distinct):
        return True  # it repeats only where the whole row was copied
    # A code that is reused, but not by rows that have anything in common, marks no subjects.
    reused = named and len(distinct) > POLICY.reused_distinct * len(values)
    rng = np.random.default_rng(0)
    return reused and not likeness_within(target_of(data)[known], values, rng)


def _counts_rows(values: Array) -> bool:
    """Whole numbers that fill their range, or that climb down the table in small steps."""
    many, steps = len(values) >= POLICY.fewest_values, np.diff(values)
    from_one = len(values) >= POLICY.fewest_from_one and values.min() in (0, 1)
    if (many or from_one) and np.ptp(values) < POLICY.span * len(values):
        return True
    return bool(many and steps.min() > 0 and np.median(steps) <= POLICY.largest_step)


def _is_prose(texts: pd.Series) -> bool:
    """Names are short and capitalised. Sentences are input for a model."""
    words = [str(text).split() for text in texts.dropna()]
    length = np.median([len(each) for each in words])
    lower = np.mean([word[0].islower() for each in words for word in each] or [False])
    least = POLICY.lower_case_sentence if lower > POLICY.lower_case else POLICY.sentence
    return bool(length >= least)
