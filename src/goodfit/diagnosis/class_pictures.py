"""A classifier's held-out answers: which classes it confuses, and what a threshold trades."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from goodfit.analysis.measures import positive_class, threshold_of
from goodfit.analysis.results import Results
from goodfit.core.data import Array, Rows
from goodfit.search.candidate import Candidate
from goodfit.show.page import Block, Chart, Cursor, Line, Mark, Marker, Matrix, Slider, Stop, Text

MOST_CLASSES = 10
THRESHOLDS = (0.01, 0.02, 0.03, *(np.arange(1, 20) / 20).tolist())
RARE_THRESHOLDS = (0.001, 0.002, 0.005)  # too, for a class under `VERY_RARE` of the rows
VERY_RARE = 0.02


def class_pictures(
    results: Results[Candidate], about: Candidate, fitted: Any, winner: Candidate
) -> Iterator[Block]:
    classes = results.validation.data.classes
    if classes is None:
        return
    threshold = threshold_of(fitted)
    index, proba = results.held_out[about].by_row()
    # No threshold changes anything if every probability is 0 or 1, as a full tree's are.
    if len(classes) == 2 and hasattr(fitted, "predict_proba") and len(np.unique(proba)) > 2:
        yield from _threshold_slider(results.validation.data.rows(index), proba, threshold)
        return
    yield confusion(f"Confusion matrix: {about.name}", results, about, threshold)
    if winner is not about:
        title = "Confusion matrix: after the best remedy"
        yield confusion(title, results, winner, threshold_of(winner.estimator))


def confusion(
    title: str, results: Results[Candidate], candidate: Candidate, threshold: float | None = None
) -> Matrix:
    index, proba = results.held_out[candidate].by_row()
    return _matrix(title, results.validation.data.rows(index), _chosen(proba, threshold))


def _chosen(proba: Array, threshold: float | None) -> Array:
    """`threshold` is on the later of two classes."""
    if threshold is None or proba.shape[1] != 2:
        return proba.argmax(axis=1)
    return (proba[:, 1] >= threshold).astype(int)


def _matrix(title: str, rows: Rows, chosen: Array) -> Matrix:
    """Among many classes, those with the most mistakes are shown, and the rest in one column."""
    labels, actual = [str(each) for each in np.asarray(rows.data.classes)], rows.target
    if len(labels) > MOST_CLASSES:
        mistakes = np.bincount(actual, actual != chosen, len(labels))
        shown = np.sort(np.argsort(-mistakes, kind="stable")[: MOST_CLASSES - 1])
        place = np.full(len(labels), len(shown))
        place[shown] = np.arange(len(shown))
        labels = [*(labels[each] for each in shown), f"the other {len(labels) - len(shown):,}"]
        actual, chosen = place[actual], place[chosen]
    counts = np.zeros((len(labels), len(labels)))
    np.add.at(counts, (actual, chosen), rows.masses / rows.masses.mean())
    if len(labels) < len(np.asarray(rows.data.classes)):
        counts = counts[:-1]  # the rest's own cell would count their mistakes as right
    weighted = "" if rows.weights is None else ", weighted"
    return Matrix(title + weighted, labels, counts.round().astype(int).tolist())


def _threshold_slider(rows: Rows, proba: Array, threshold: float | None) -> Iterator[Block]:
    positive = positive_class(rows)
    name, truth = repr(np.asarray(rows.data.classes).tolist()[positive]), rows.target == positive
    own = 0.5 if threshold is None else threshold if positive else 1 - threshold
    cuts = sorted({round(own, 9), *THRESHOLDS, *RARE_THRESHOLDS * bool(truth.mean() < VERY_RARE)})
    start = cuts.index(round(own, 9))
    flags = [proba[:, positive] > cut for cut in cuts]
    flags[start] = _chosen(proba, threshold) == positive  # with the model's own way with ties

    stops, curves = [], []
    for cut, flagged in zip(cuts, flags, strict=True):
        hits, alarms = rows.masses @ (truth & flagged), rows.masses @ flagged
        recall, precision = hits / (rows.masses @ truth or 1), hits / alarms if alarms else np.nan
        caption = (
            f"Recall {recall:.2f}, precision {precision:.2f}." if alarms else "No row is flagged."
        )
        matrix = _matrix(
            "Confusion matrix at this threshold", rows, np.where(flagged, positive, 1 - positive)
        )
        stops.append(Stop(f"{cut:g}", caption, [[Cursor(cut, [recall, precision])]], matrix))
        curves.append((recall, precision))
    recalls, precisions = np.transpose(curves)
    marks: list[Mark] = [
        Line(cuts, recalls, "recall"),
        Line(cuts, precisions, "precision"),
        Marker(own, "the model's threshold", "yours"),
    ]
    title = "A lower threshold finds more rows, and raises more false alarms"
    chart = Chart(title, "threshold", "share", marks, y_range=(0, 1.04))
    yield Slider("threshold", [chart], stops, start)
    yield Text(
        f"A row is flagged when the model's probability of the class {name} passes the threshold. "
        "Recall is the share of that class that is flagged. Precision is the share of the flagged "
        "rows that really are of that class.",
        muted=True,
    )
