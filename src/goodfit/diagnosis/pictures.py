"""The fit itself: over its inputs where they can be drawn, and else against the truth."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from goodfit.core.data import Array, Data, dense
from goodfit.core.splits import Split
from goodfit.diagnosis.subject import Glimpse, Subject
from goodfit.engine.lab import Lab
from goodfit.engine.rivals import is_numeric
from goodfit.engine.row_losses import evenly
from goodfit.engine.run import Grid
from goodfit.show.page import Chart, Field, Line, Mark, Points, Role, Slider, Stop
from goodfit.show.words import number
from goodfit.studies.sweep.weights import weights_along, weights_chart

if TYPE_CHECKING:
    from goodfit.diagnosis.report import Diagnosis

MOST_POINTS = 600
MOST_CELLS_FOR_WEIGHTS = 300_000


class _View:
    """Held-out predictions against the truth: a scatter for values, calibration for classes."""

    overlays = False  # whether two fits can share one chart

    def __init__(self, subject: Subject) -> None:
        self.subject, self.data = subject, subject.lab.data
        self.truth = _first(self.data.target)

    def frame(self, title: str, marks: Sequence[Mark] = ()) -> Chart:
        if self.data.classes is None:
            ends, labels = self._range(), ("actual", "predicted, when held out")
        else:
            ends, labels = (0.0, 1.0), ("predicted probability", "share that came true")
        perfect = Line(ends, ends, "perfect", "truth", dashed=True)
        return Chart(title, *labels, [perfect, *marks], y_range=ends)

    def fits(self, grids: Sequence[Grid], keys: Sequence[object], role: Role) -> list[list[Mark]]:
        return [[self._mark(self.subject.glimpses[key], role)] for key in keys]

    def _range(self) -> tuple[float, float]:
        low, high = np.quantile(self.truth, [0.001, 0.999])
        return float(low - 0.15 * (high - low)), float(high + 0.15 * (high - low))

    def _mark(self, glimpse: Glimpse, role: Role) -> Mark:
        truth = self.truth[glimpse.rows]
        if self.data.classes is None:
            few = evenly(np.arange(len(truth)), MOST_POINTS // 2)
            return Points(truth[few], _first(glimpse.said)[few], role=role)
        columns = slice(int(len(self.data.classes) == 2), None)
        said = glimpse.said[:, columns].ravel()
        happened = (truth[:, None] == np.arange(len(self.data.classes)))[:, columns].ravel()
        bins = np.minimum(said * 10, 9).astype(int)
        sizes = np.bincount(bins)
        full = sizes >= min(5, sizes.max())
        x, y = (np.bincount(bins, each)[full] / sizes[full] for each in (said, happened))
        return Line(x, y, "", role)


class _InputView(_View):
    """The fitted curve over one input, or the decision regions over two."""

    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self.X = dense(self.data.matrix)
        self.overlays = self.X.shape[1] == 1
        steps = 200 if self.overlays else 60
        self.axes = [np.linspace(column.min(), column.max(), steps) for column in self.X.T]

    @staticmethod
    def suits(data: Data) -> bool:
        classes = 0 if data.classes is None else len(data.classes)
        fits = (len(data.columns), classes) in ((1, 0), (1, 2)) or (
            len(data.columns) == 2 and classes
        )
        return bool(fits) and classes <= 8 and data.y.ndim == 1 and is_numeric(data.rows())

    def frame(self, title: str, marks: Sequence[Mark] = ()) -> Chart:
        few, names = evenly(np.arange(len(self.X)), MOST_POINTS), self.data.columns
        if not self.overlays:
            points = Points(self.X[few, 0], self.X[few, 1], shade=self.truth[few])
            return Chart(title, names[0], names[1], [*marks, points])
        what = "target" if self.data.classes is None else f"probability of {self.data.classes[1]}"
        points = Points(self.X[few, 0], self.truth[few], "rows")
        return Chart(title, names[0], what, [points, *marks], y_range=self._range())

    def fits(self, grids: Sequence[Grid], keys: Sequence[object], role: Role) -> list[list[Mark]]:
        said = self._on_mesh(grids)
        if self.overlays:
            label = {"yours": "as it is", "best": "after the remedy"}.get(role, "")
            return [
                [Line(self.axes[0], each if each.ndim == 1 else each[:, 1], label, role)]
                for each in said
            ]
        names = [str(label) for label in np.asarray(self.data.classes)]
        x, y = self.axes
        return [[Field(x, y, each.argmax(axis=1).reshape(len(y), -1), names)] for each in said]

    def _on_mesh(self, grids: Sequence[Grid]) -> Array:
        """The mesh joins the table as rows to hold out, so that the fast paths serve it too."""
        data, lab = self.data, self.subject.lab
        mesh = np.column_stack([each.ravel() for each in np.meshgrid(*self.axes)])
        X = np.vstack([self.X, mesh])
        if hasattr(data.X, "columns"):
            X = type(data.X)(dict(zip(data.X.columns, X.T, strict=True)))
        index = np.r_[np.arange(len(data)), np.zeros(len(mesh), int)]
        joined = replace(data.subset(index), X=X)
        split = Split(np.arange(len(data)), np.arange(len(data), len(index)))
        with Lab(self.subject.model, joined, None, lab.workers.n_jobs, lab.seed) as meshed:
            return meshed.measure(grids, [split], predictions=True).outputs[0]["said"]


def fit_charts(report: "Diagnosis") -> Iterator[Chart]:
    subject, view = report.subject, _view(report.subject)
    (before,) = view.fits([Grid(subject.model)], ["before"], "yours")
    if report.winner is None:
        yield view.frame(f"{report.model}: {_quality(report, 'new')} on new rows", before)
        return
    (after,) = view.fits([Grid(subject.best)], ["after"], "best")
    if view.overlays:
        change = f"from {_quality(report, 'new')} to {_quality(report, 'best')}"
        yield view.frame(f"The remedy takes new rows {change}", [*before, *after])
    else:
        yield view.frame(f"Before: {_quality(report, 'new')} on new rows", before)
        yield view.frame(f"After the best remedy: {_quality(report, 'best')}", after)


def slider(report: "Diagnosis") -> Slider:
    curve, subject, view = report.curve, report.subject, _view(report.subject)
    assert curve is not None
    assert subject.along is not None
    places = range(len(curve.values))
    fits = view.fits([Grid(*subject.along)], places, "held_out")
    stops = [
        Stop(
            curve.label(at),
            f"{curve.loss}: {number(curve.train[at])} on the training rows, "
            f"{number(curve.held_out[at])} on new rows",
            [[Points([at, at], [curve.train[at], curve.held_out[at]])], fits[at]],
        )
        for at in places
    ]
    charts = [curve.chart(), view.frame(f"The fit at the chosen {curve.param}")]
    return Slider("Drag to try", charts, stops, curve.own or 0)


def weights_picture(report: "Diagnosis") -> Iterator[Chart]:
    """Only along a penalty, and only where a fit for each setting is quick."""
    curve, subject = report.curve, report.subject
    data = subject.lab.data
    small = len(data) * len(data.columns) <= MOST_CELLS_FOR_WEIGHTS and not subject.hurried
    if small and curve and subject.along and curve.param in ("alpha", "C"):
        weights = weights_along(subject.lab, *subject.along)
        if weights is not None and weights.size:
            yield weights_chart(weights, curve)


def _view(subject: Subject) -> _View:
    drawable = not subject.hurried and _InputView.suits(subject.lab.data)
    return _InputView(subject) if drawable else _View(subject)


def _quality(report: "Diagnosis", rows: str) -> str:
    name = "R²" if "R²" in report.measures[rows] else "accuracy"
    return f"{name} {report.measures[rows][name]:.2f}"


def _first(values: Array) -> Array:
    return values if values.ndim == 1 else values[:, 0]
