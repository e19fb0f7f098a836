"""Which rows train and which are held out. Drawn once, so that all candidates face the same."""

from collections.abc import Iterator, Sequence
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from sklearn.model_selection import PredefinedSplit

from goodfit.core.data import Array, Data
from goodfit.core.errors import InputError

_FORWARD = {False: "forward in time", True: "forward in time, after a gap"}


class Split(NamedTuple):
    train: Array
    test: Array


class Splits(tuple[Split, ...]):
    """A frozen sequence of splits, with a phrase that says how they were drawn."""

    method: str

    def __new__(cls, splits: Sequence[Split], method: str = "") -> "Splits":
        frozen = super().__new__(cls, splits)
        frozen.method = method
        return frozen

    def rounds(self) -> list[range]:
        """Stretches of splits in which no row is held out twice, such as one k-fold."""
        starts = [0]
        taken = np.zeros(max(int(split.test.max()) for split in self) + 1, bool)
        for position, split in enumerate(self):
            if taken[split.test].any():
                starts.append(position)
                taken[:] = False
            taken[split.test] = True
        return [range(*ends) for ends in zip(starts, [*starts[1:], len(self)], strict=True)]


class AllButOne(Sequence[Split]):
    """Leave-one-out splits, made on demand: together they would hold rows² positions."""

    def __init__(self, rows: int) -> None:
        self.rows = np.arange(rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, place: Any) -> Any:
        if isinstance(place, slice):
            return [self[row] for row in self.rows[place]]
        return Split(np.delete(self.rows, place), self.rows[[place]])


def draw_splits(data: Data, cv: Any, seed: int, repeats: int = 1) -> Splits:
    """Splits for a number of folds, a validation share, a splitter or a list of index pairs."""
    rng = np.random.default_rng(seed)
    if isinstance(cv, Integral):
        if int(cv) < 2:
            raise InputError(f"cv={cv} is too few folds. Use 2 or more, or a share such as 0.2.")
        if data.time is not None:
            return Splits(list(_forward(data, int(cv))), _FORWARD[data.gap is not None])
        splits = [split for _ in range(repeats) for split in _folds(data, int(cv), rng)]
        return Splits(splits, f"{len(splits) // repeats}-fold cross-validation{_manner(data)}")
    if isinstance(cv, Real):
        manner = _manner(data) if data.time is None else ", the latest"
        split = hold_out(data, float(cv), rng, "cv")
        return Splits([split], f"{len(split.test):,} validation rows{manner}")
    return _given(data, cv)


def for_rows_kept(cv: Any, rows: int, kept: Array) -> Any:
    """Index pairs count all the `rows` that the user passed; a study counts only those `kept`."""
    if isinstance(cv, PredefinedSplit):
        cv = cv.split()
    if hasattr(cv, "split") or not hasattr(cv, "__iter__"):
        return cv
    place = np.full(rows, -1)
    place[kept] = np.arange(len(kept))
    try:
        pairs = [(place[train], place[test]) for train, test in cv]
    except (ValueError, TypeError, IndexError) as error:
        raise InputError(f"cv could not split these rows: {error}") from error
    return [Split(train[train >= 0], test[test >= 0]) for train, test in pairs]


def hold_out(data: Data, share: float, rng: np.random.Generator, name: str) -> Split:
    """One split that holds out about `share` of the rows: the latest, if they have a time."""
    if not 0 < share < 1:
        raise InputError(f"{name}={share} is not a share between 0 and 1, such as 0.2.")
    if data.time is not None:
        start = np.quantile(data.time, 1 - share, method="higher")
        start = max(start, np.min(data.time[data.time > data.time.min()], initial=data.time.max()))
        split = _from_moment(data, start, np.inf)
    else:
        place = sample_order(data, rng)
        held = place < max(np.quantile(place, share, method="higher"), place.min() + 1)
        split = Split(np.flatnonzero(~held), np.flatnonzero(held))
    if len(split.train) < 2 or not len(split.test):
        raise InputError(
            f"{name}={share} leaves no rows on one side. It needs more rows, groups or moments."
        )
    return split


def sample_order(data: Data, rng: np.random.Generator) -> Array:
    """A place for each row, such that the rows up to any place are a fair sample.

    Each class is spread evenly along the places, and the rows of a group share one.
    """
    unit = np.arange(len(data)) if data.groups is None else _renumber(data.groups)
    stratum = _strata(data, unit)
    order = np.lexsort((rng.random(len(stratum)), stratum))
    sizes = np.bincount(stratum)
    rank = np.empty(len(order))
    rank[order] = np.arange(len(order)) - np.repeat(sizes.cumsum() - sizes, sizes)
    spread = (rank + rng.random(len(sizes))[stratum]) / sizes[stratum]
    return spread.argsort().argsort()[unit]


def subsample(data: Data, size: int, rng: np.random.Generator) -> Array:
    """The positions, in order, of a fair sample of about `size` rows."""
    if size >= len(data):
        return np.arange(len(data))
    place = sample_order(data, rng)
    return np.flatnonzero(place <= np.partition(place, size - 1)[size - 1])


def _folds(data: Data, folds: int, rng: np.random.Generator) -> Iterator[Split]:
    unit = np.arange(len(data)) if data.groups is None else _renumber(data.groups)
    stratum = _strata(data, unit)
    if len(stratum) < 2:
        raise InputError("All rows are in one group, so none can be held out. Check the groups.")
    # Deal the units like cards, class by class and the largest first, so folds come out alike.
    order = np.lexsort((rng.random(len(stratum)), -np.log2(np.bincount(unit)).round(), stratum))
    fold = (order.argsort() % folds)[unit]
    for held in range(min(folds, len(stratum))):
        yield Split(np.flatnonzero(fold != held), np.flatnonzero(fold == held))


def _forward(data: Data, folds: int) -> Iterator[Split]:
    """Hold out the later half, a stretch at a time, and train on all that came before each."""
    assert data.time is not None
    later = data.time[data.time > data.time.min()]
    if not len(later):
        raise InputError("All rows have the same time, so none is later. Check the time column.")
    starts = np.unique(np.quantile(later, np.linspace(0.5, 1, folds + 1)[:-1], method="lower"))
    for start, stop in zip(starts, [*starts[1:], np.inf], strict=True):
        split = _from_moment(data, start, stop)
        if len(split.train) < 2:
            raise InputError(
                "No earlier rows are left to train on, once the gap and the groups of the later "
                "rows are taken out. Shorten the gap, or leave the groups out."
            )
        yield split


def _from_moment(data: Data, start: float, stop: float) -> Split:
    assert data.time is not None
    before, held = _known_at(data, start), (data.time >= start) & (data.time < stop)
    if data.groups is not None:
        before &= ~np.isin(data.groups, data.groups[held])
    return Split(np.flatnonzero(before), np.flatnonzero(held))


def _known_at(data: Data, moment: float) -> Array:
    """Marks the rows that a forecast of `moment` may train on."""
    assert data.time is not None
    return data.time < (moment if data.gap is None else data.gap[int(moment)])


def _given(data: Data, cv: Any) -> Splits:
    if isinstance(cv, str) or not (hasattr(cv, "split") or hasattr(cv, "__iter__")):
        raise InputError(f"cv={cv!r} is not a number of folds, a share or a splitter.")
    # Splitters that look ahead, such as TimeSeriesSplit, expect the rows in time order.
    order = np.arange(len(data))
    try:
        if hasattr(cv, "split"):
            if data.time is not None:
                order = np.argsort(data.time, kind="stable")
            groups = None if data.groups is None else data.groups[order]
            pairs = cv.split(order[:, None], data.y[order], groups)
        else:
            pairs = cv
        splits = [Split(order[train], order[test]) for train, test in pairs]
    except (ValueError, TypeError, IndexError) as error:
        raise InputError(f"cv could not split these rows: {error}") from error
    if data.gap is not None and data.time is not None:
        starts = (data.time[test].min(initial=data.time.max()) for _, test in splits)
        splits = [
            Split(train[_known_at(data, start)[train]], test)
            for (train, test), start in zip(splits, starts, strict=True)
        ]
    if not splits or not all(len(train) and len(test) for train, test in splits):
        raise InputError("cv must give at least one split, with rows on both sides.")
    unit = np.arange(len(data)) if data.groups is None else data.groups
    if any(np.isin(unit[test], unit[train]).any() for train, test in splits):
        shared = "rows" if data.groups is None else "groups"
        raise InputError(
            f"cv puts the same {shared} on both sides of a split, which flatters the error. "
            "Pass a number of folds, or a splitter that keeps them apart."
        )
    time = data.time
    if time is not None and any(time[train].max() > time[test].min() for train, test in splits):
        raise InputError(
            "cv trains on rows that are later than those it scores, which flatters the error. "
            "With time, pass a number of folds or a forward splitter such as TimeSeriesSplit."
        )
    return Splits(splits, type(cv).__name__ if hasattr(cv, "split") else "the given splits")


def _strata(data: Data, unit: Array) -> Array:
    """For each unit, the rarest class that it holds."""
    if data.classes is None:
        return np.zeros(unit.max() + 1, int)
    rarity = np.bincount(data.target).argsort(kind="stable").argsort()
    stratum = np.full(unit.max() + 1, len(rarity))
    np.minimum.at(stratum, unit, rarity[data.target])
    return stratum


def _renumber(groups: Array) -> Array:
    return np.unique(groups, return_inverse=True)[1]


def _manner(data: Data) -> str:
    if data.groups is not None:
        return ", by group"
    return "" if data.classes is None else ", stratified"


def evenly(index: Array, most: int) -> Array:
    """At most `most` of `index`, in order. The pick is random, so no period in the rows tells."""
    if len(index) <= most:
        return index
    return index[np.sort(np.random.default_rng(0).choice(len(index), most, replace=False))]
