"""The fit itself: over its inputs where they can be drawn, and else against the truth."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from goodfit.analysis.results import Results
from goodfit.core.choose_loss import choose_loss
from goodfit.core.data import Array, Data, dense
from goodfit.core.pipelines import steps_of
from goodfit.core.predictions import Live, predictions_of
from goodfit.core.settings import within
from goodfit.core.splits import Split, Splits, evenly
from goodfit.diagnosis.class_pictures import confusion
from goodfit.engine.evaluator import Evaluator
from goodfit.engine.fit_context import captured_warnings
from goodfit.engine.linear_fits import converged_fit
from goodfit.engine.run import Grid
from goodfit.search.candidate import Candidate
from goodfit.search.profile import ModelProfile
from goodfit.show.page import Block, Chart, Field, Line, Mark, Matrix, Points, Role, Text
from goodfit.stats.validation import Validation
from goodfit.studies.sweep.axis_curve import AxisCurve
from goodfit.studies.sweep.weights import named_weights, weights_chart

CALIBRATION = (
    "A calibration plot shows whether probabilities can be taken at their word. Of the rows that "
    "were given 0.8, 80% should come true; a line flatter than the diagonal is too sure."
)
MOST_POINTS = 600
MOST_CELLS_FOR_WEIGHTS = 300_000


class HeldOutView:
    """Held-out predictions against the truth: a scatter for values, calibration for classes."""

    overlays = False  # whether two fits can share one chart

    def __init__(self, results: Results[Candidate]) -> None:
        self.results, self.data = results, results.validation.data
        self.truth = _first(self.data.target)
        self.needs_probabilities = self.data.classes is not None
        self.subject = "Calibration" if self.needs_probabilities else "Predicted against actual"

    def can_draw(self, candidate: Candidate) -> bool:
        return not self.needs_probabilities or hasattr(candidate.model, "predict_proba")

    def frame(self, title: str, marks: Sequence[Mark] = ()) -> Chart:
        if self.data.classes is None:
            ends, labels = self._range(), ("actual", "predicted, when held out")
        else:
            classes = self.data.classes.tolist()
            of = f" of {classes[1]!r}" if len(classes) == 2 else ""
            ends, labels = (0.0, 1.0), (f"predicted probability{of}", "share that came true")
        perfect = Line(
            np.linspace(*ends, 3), np.linspace(*ends, 3), "perfect", "truth", dashed=True
        )
        margin = 0.03 * (ends[1] - ends[0])
        return Chart(
            title, *labels, [perfect, *marks], y_range=(ends[0] - margin, ends[1] + margin)
        )

    def fit_of(self, candidate: Candidate, fitted: Any, role: Role) -> Mark:
        rows, predictions = self.results.held_out[candidate].by_row()
        truth = self.truth[rows]
        if self.data.classes is None:
            few = evenly(np.arange(len(truth)), MOST_POINTS // 2)
            return Points(truth[few], _first(predictions)[few], role=role)
        columns = slice(int(len(self.data.classes) == 2), None)
        proba = predictions[:, columns].ravel()
        happened = (truth[:, None] == np.arange(len(self.data.classes)))[:, columns].ravel()
        bins = np.minimum(proba * 10, 9).astype(int)
        sizes = np.bincount(bins)
        full = sizes >= min(5, sizes.max())
        x, y = (np.bincount(bins, each)[full] / sizes[full] for each in (proba, happened))
        return Line(x, y, "held-out rows, in bins", "held_out" if role == "yours" else role)

    def fits_along(self, line: Sequence[Candidate]) -> list[Mark]:
        return [self.fit_of(each, None, "held_out") for each in line]

    def _range(self) -> tuple[float, float]:
        low, high = np.quantile(self.truth, [0.001, 0.999])
        return float(low - 0.15 * (high - low)), float(high + 0.15 * (high - low))


class InputView(HeldOutView):
    """The fitted curve over one input, or the decision regions over two."""

    def __init__(self, results: Results[Candidate]) -> None:
        super().__init__(results)
        data, self.X = self.data, dense(self.data.matrix)
        self.overlays = self.X.shape[1] == 1
        self.needs_probabilities = False
        self.subject = "The fitted curve" if self.overlays else "Decision regions"
        steps = 200 if self.overlays else 60
        self.axes = [np.linspace(column.min(), column.max(), steps) for column in self.X.T]
        # The mesh joins the table as rows to hold out, so that the fast paths serve it too.
        mesh = np.column_stack([each.ravel() for each in np.meshgrid(*self.axes)])
        X = np.vstack([self.X, mesh])
        if hasattr(data.X, "columns"):
            X = type(data.X)(dict(zip(data.X.columns, X.T, strict=True)))
        self.joined = replace(data.subset(np.r_[: len(data), np.zeros(len(mesh), int)]), X=X)
        self.split = Split(np.arange(len(data)), np.arange(len(data), len(self.joined)))

    @staticmethod
    def suits(data: Data) -> bool:
        shape = len(data.columns), 0 if data.classes is None else len(data.classes)
        drawable = shape in ((1, 0), (1, 2)) or (shape[0] == 2 and 0 < shape[1] <= 8)
        return drawable and data.y.ndim == 1 and data.rows().is_numeric

    def frame(self, title: str, marks: Sequence[Mark] = ()) -> Chart:
        few, names = evenly(np.arange(len(self.X)), MOST_POINTS), self.data.columns
        if not self.overlays:
            points = Points(self.X[few, 0], self.X[few, 1], shade=self.truth[few])
            return Chart(title, names[0], names[1], [*marks, points])
        what = "target" if self.data.classes is None else f"probability of {self.data.classes[1]}"
        points = Points(self.X[few, 0], self.truth[few], "rows")
        return Chart(title, names[0], what, [points, *marks], y_range=self._range())

    def fit_of(self, candidate: Candidate, fitted: Any, role: Role) -> Mark:
        with captured_warnings():
            block = Live(fitted, self.joined.rows(self.split.test))
            return self._on_mesh(predictions_of(block, self.joined)[0], role)

    def fits_along(self, line: Sequence[Candidate]) -> list[Mark]:
        model, seed = line[0].model, self.results.validation.seed
        loss = choose_loss(model, self.joined, None)
        with Evaluator(
            Validation.on(self.joined, loss, Splits([self.split]), seed), 1
        ) as evaluator:
            sweep = evaluator.measure(
                [Grid(model, [each.setting for each in line])], predictions=True
            )
        return [self._on_mesh(each, "held_out") for each in sweep.outputs[0]["predictions"]]

    def _on_mesh(self, predictions: Array, role: Role) -> Mark:
        if self.overlays:
            label = {"yours": "as it is", "best": "after the remedy"}.get(role, "the fit")
            return Line(self.axes[0], predictions.reshape(len(predictions), -1)[:, -1], label, role)
        names, (x, y) = [str(label) for label in np.asarray(self.data.classes)], self.axes
        return Field(x, y, predictions.argmax(axis=1).astype(np.uint8).reshape(len(y), -1), names)


def fit_charts(view: HeldOutView, fitted: Mapping[Candidate, Any]) -> list[Block]:
    """`fitted` holds the model that the report is about, and then the winner if that is another."""
    roles: list[Role] = ["yours", "best"]
    marks = {
        rows: view.fit_of(*each, role)
        for rows, role, each in zip(("new", "best"), roles, fitted.items(), strict=False)
        if view.can_draw(each[0])
    }
    if len(marks) == 2 and view.overlays:
        return [view.frame(f"{view.subject}, before and after the best remedy", [*marks.values()])]
    whose = {"new": next(iter(fitted)).name, "best": "after the best remedy"}
    charts = [view.frame(f"{view.subject}: {whose[rows]}", [mark]) for rows, mark in marks.items()]
    return [*charts, *[Text(CALIBRATION, muted=True)] * bool(charts and view.needs_probabilities)]


def along_axis(
    view: HeldOutView, curve: AxisCurve, line: Sequence[Candidate]
) -> tuple[Chart | None, Sequence[Sequence[Mark] | Matrix]]:
    """A frame and the fit at each value, or else a confusion matrix for each."""
    if not view.can_draw(line[0]):
        title = f"Confusion matrix at this {curve.param}"
        return None, [confusion(title, view.results, each) for each in line]
    frame = view.frame(f"{view.subject} at this {curve.param}")
    return frame, [[fit] for fit in view.fits_along(line)]


def weights_picture(
    profile: ModelProfile, fitted: Any, curve: AxisCurve, line: Sequence[Candidate]
) -> Iterator[Chart]:
    """Along the penalty of a linear model on a small table, where one path gives them all."""
    rows, prefix = profile.inputs[-1], steps_of(profile.model)[-1][0]
    settings = [within(prefix, {**profile.base, **each.setting}) for each in line]
    small = len(rows) * len(rows.data.columns) <= MOST_CELLS_FOR_WEIGHTS
    if not (
        small
        and profile.family.linear
        and not any(hasattr(step, "fit_resample") for step in profile.early)  # on other rows
        and profile.ranges[0].name in (f"{prefix}alpha", f"{prefix}C")
    ):
        return
    if fit := converged_fit(profile.final, settings, rows):
        weights = pd.DataFrame(
            [named_weights(each.T, fitted, rows.data.columns) for each in fit.coef]
        )
        yield weights_chart(weights, curve)


def _first(values: Array) -> Array:
    return values if values.ndim == 1 else values[:, 0]
