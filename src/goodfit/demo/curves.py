"""Topics on one noisy sine, where the truth can be drawn."""

from dataclasses import replace

import numpy as np
from sklearn.ensemble import BaggingRegressor
from sklearn.tree import DecisionTreeRegressor

import goodfit
from goodfit.demo.example import Example, curve_of, error, measure, slider, unzoned
from goodfit.demo.sine import GRID, NEW_ROWS, NOISE, fit_line, noisy_sine, points, sine, sine_chart
from goodfit.show.page import Chart, Cursor, Line, Mark
from goodfit.show.words import number, short

TEN_ROWS = noisy_sine(10, seed=3, spaced=True)


def polynomials() -> Example:
    fits = {degree: goodfit.PolynomialRegression(degree).fit(*TEN_ROWS) for degree in range(10)}
    curve = measure("degree", fits, TEN_ROWS, NEW_ROWS)
    errors = [number(each) for each in curve.held_out]
    frame = sine_chart("The polynomial of this degree", [points(TEN_ROWS)])
    return Example(
        f"A straight line, of degree 1, is too stiff to follow the sine and errs by {errors[1]} on "
        f"new rows, where degree {curve.best} errs by {errors[curve.best]}: the line underfits. "
        f"Degree 9 passes through all ten training rows, noise included, and errs by {errors[9]} "
        "on new ones: it overfits.",
        [slider(curve, frame, [[fit_line(fit)] for fit in fits.values()])],
    )


def more_rows() -> Example:
    samples = {size: noisy_sine(size, 3, spaced=True) for size in (10, 12, 15, 20, 40, 100, 300)}
    fits = [(goodfit.PolynomialRegression(9).fit(*rows), rows) for rows in samples.values()]
    train = np.array([error(fit.predict(X), y) for fit, (X, y) in fits])
    held_out = np.array([error(fit.predict(NEW_ROWS[0]), NEW_ROWS[1]) for fit, _ in fits])
    curve = curve_of("training rows", list(samples), train, held_out)
    marks: list[list[Mark]] = [[points(rows), fit_line(fit)] for fit, rows in fits]
    by_size = slider(curve, sine_chart("Degree 9, fitted to this many rows"), marks)
    return Example(
        f"The same degree 9 errs by {number(held_out[0])} on new rows after {min(samples)} "
        f"training rows, and by {number(held_out[-1])} after {max(samples)}, where noise alone "
        f"would give about {NOISE}. A model is never too flexible in itself, only for the number "
        "of rows that it has.",
        [unzoned(by_size, "With more rows, the two errors meet", "training rows")],
    )


def ridge() -> Example:
    penalties = [10.0, 1.0, 0.1, 0.01, 0.001, 1e-4, 1e-6, 1e-8, 1e-10, 0.0]
    fits = {alpha: goodfit.PolynomialRegression(9, alpha).fit(*TEN_ROWS) for alpha in penalties}
    curve = measure("penalty", fits, TEN_ROWS, NEW_ROWS)
    largest = np.array([np.abs(fit.coef_).max() for fit in fits.values()])
    frame = sine_chart("Degree 9 with this penalty", [points(TEN_ROWS)])
    both = slider(curve, frame, [[fit_line(fit)] for fit in fits.values()])
    x_label = "penalty, from strong on the left to none"
    errors = replace(both.charts[0], x_label=x_label)
    weights = Chart(
        "The weaker the penalty, the larger the weights",
        x_label,
        "largest weight (log scale)",
        [Line(np.arange(len(largest)), largest, "largest weight", "simplest")],
        log_y=True,
        x_ticks=errors.x_ticks,
    )
    stops = [
        replace(
            stop,
            caption=f"{stop.caption}; the largest weight is {number(largest[at])}",
            marks=[*stop.marks, [Cursor(at, [largest[at]])]],
        )
        for at, stop in enumerate(both.stops)
    ]
    return Example(
        f"With no penalty, degree 9 swings wide to reach every row, by balancing weights as large "
        f"as {number(largest[-1])}. A ridge penalty charges for large weights: one of "
        f"{short(penalties[curve.best])} shrinks the largest to {number(largest[curve.best])}, and "
        f"the error on new rows from {number(curve.held_out[-1])} to "
        f"{number(curve.held_out[curve.best])}.",
        [replace(both, charts=[errors, frame, weights], stops=stops)],
    )


def pruning() -> Example:
    rows = noisy_sine(150)
    costs = DecisionTreeRegressor(random_state=0).cost_complexity_pruning_path(*rows).ccp_alphas
    picked = np.unique(np.geomspace(1, len(costs), 14).round().astype(int))
    trees = (
        DecisionTreeRegressor(ccp_alpha=max(cost, 0) * 1.0001, random_state=0).fit(*rows)
        for cost in costs[-picked]
    )
    fits = {int(tree.get_n_leaves()): tree for tree in trees}
    curve = measure("leaves", fits, rows, NEW_ROWS)
    frame = sine_chart("The tree with this many leaves", [points(rows)])
    return Example(
        f"A full tree has a leaf for each of its {max(fits)} training rows, and errs by "
        f"{number(curve.held_out[-1])} on new ones. Pruning away the splits that earn least, "
        f"down to {curve.values[curve.best]} leaves, keeps the shape without the noise and errs "
        f"by {number(curve.held_out[curve.best])}.",
        [slider(curve, frame, [[fit_line(fit)] for fit in fits.values()])],
    )


def bagging() -> Example:
    rows, tree = noisy_sine(150), DecisionTreeRegressor(max_depth=5)
    bags = {
        size: BaggingRegressor(tree, n_estimators=size, random_state=0).fit(*rows)
        for size in (1, 2, 3, 5, 10, 20, 50)
    }
    curve = measure("trees", bags, rows, NEW_ROWS)
    marks = [
        [
            *(fit_line(each, "single trees (up to 5)", "truth") for each in bag.estimators_[:5]),
            fit_line(bag, "their average"),
        ]
        for bag in bags.values()
    ]
    by_size = slider(curve, sine_chart("The average is calmer than its trees"), marks)
    return Example(
        "Each tree sees its own resample of the rows and errs in its own way, the first by "
        f"{number(curve.held_out[0])} on new rows. Their accidents partly cancel, so the average "
        f"of {max(bags)} errs by {number(curve.held_out[-1])}.",
        [unzoned(by_size, "Averaging more trees lowers the error", "trees in the average")],
    )


def bias_and_variance() -> Example:
    charts, bias, spread = [], {}, {}
    for degree, title in (
        (1, "Bias: the lines agree, and all miss"),
        (9, "Variance: right on average, but each fit strays"),
    ):
        samples = (noisy_sine(11, seed, spaced=True) for seed in range(60))
        fits = [goodfit.PolynomialRegression(degree).fit(*rows) for rows in samples]
        curves = np.array([fit.predict(GRID) for fit in fits])
        bias[degree] = error(curves.mean(axis=0), sine(GRID))
        spread[degree] = np.sqrt(curves.var(axis=0).mean())
        lines = [fit_line(fit, "12 of the fits", "truth") for fit in fits[:12]]
        mean = Line(GRID[:, 0], curves.mean(axis=0), "the average of all 60", "held_out")
        charts.append(sine_chart(title, [*lines, mean]))
    return Example(
        f"Fitted to 60 different samples, straight lines stray from their average by only "
        f"{spread[1]:.2f}, but that average misses the true curve by {bias[1]:.2f}: their error is "
        f"bias. The average of degree 9 misses by only {bias[9]:.2f}, but each fit follows its "
        f"own sample's noise and strays by {spread[9]:.2f}: its error is variance.",
        charts,
    )
