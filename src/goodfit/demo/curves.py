"""Topics on one noisy sine, where the truth can be drawn."""

from typing import Any

import numpy as np
from sklearn.ensemble import BaggingRegressor
from sklearn.tree import DecisionTreeRegressor

import goodfit
from goodfit.demo.example import GRID, NOISE, Example, fresh_mse, noisy_sine, sine, sine_chart
from goodfit.show.page import Chart, Line, Role


def _fit_line(model: Any, label: str, role: Role = "series", faint: bool = False) -> Line:
    return Line(GRID[:, 0], model.predict(GRID), label, role, faint=faint)


def polynomials() -> Example:
    rows = noisy_sine(10, seed=3, spaced=True)
    fits = {degree: goodfit.PolynomialRegression(degree).fit(*rows) for degree in (0, 1, 3, 9)}
    errors = {degree: fresh_mse(fit) for degree, fit in fits.items()}
    best = min(errors, key=errors.__getitem__)
    return Example(
        f"Degrees 0 and 1 are too stiff to follow the sine, and err by {errors[0]:.2f} and "
        f"{errors[1]:.2f} on new points: they underfit. Degree 9 passes through all ten points, "
        f"noise included, and errs by {errors[9]:.2f} against degree 3's {errors[3]:.2f}: it "
        "overfits.",
        [
            sine_chart(
                f"Degree {best} comes closest to the true curve",
                [_fit_line(fit, f"degree {degree}") for degree, fit in fits.items()],
                rows,
            )
        ],
    )


def more_rows() -> Example:
    sizes = (10, 20, 200)
    fits = [
        goodfit.PolynomialRegression(9).fit(*noisy_sine(size, 3, spaced=True)) for size in sizes
    ]
    first, *_, last = map(fresh_mse, fits)
    lines = [_fit_line(fit, f"{size} rows") for size, fit in zip(sizes, fits, strict=True)]
    return Example(
        f"The same degree 9 errs by {first:.3f} after {sizes[0]} rows and by {last:.3f} after "
        f"{sizes[-1]}, where noise alone would give {NOISE**2:.3f}. A model is never too flexible "
        "in itself, only for the number of rows that it has.",
        [sine_chart("More rows calm the same polynomial", lines)],
    )


def ridge() -> Example:
    rows = noisy_sine(20, seed=5)
    model = goodfit.PolynomialRegression(9)
    tuned = goodfit.sweep(
        model, *rows, {"alpha": np.logspace(1, -11, 13).tolist()}, cv=20, n_jobs=1
    )
    plain, shrunk = (
        goodfit.PolynomialRegression(9, alpha).fit(*rows) for alpha in (0, tuned.best["alpha"])
    )
    weights, curve = np.abs(np.asarray(tuned.weights)), tuned.chart()
    sizes = [Line(np.arange(len(weights)), each, role="held_out") for each in weights.T]
    return Example(
        f"Left alone, degree 9 swings wildly by balancing weights as large as "
        f"{np.abs(plain.coef_).max():,.0f}. A ridge penalty of {tuned.best['alpha']:g} shrinks the "
        f"largest to {np.abs(shrunk.coef_).max():,.0f}, and the error on new points from "
        f"{fresh_mse(plain):,.2f} to {fresh_mse(shrunk):.2f}.",
        [
            sine_chart(
                "A penalty on the weights tames degree 9",
                [_fit_line(plain, "no penalty", "yours"), _fit_line(shrunk, "with ridge", "best")],
                rows,
            ),
            Chart(
                "The weights shrink as the penalty grows",
                curve.x_label,
                "size of each weight",
                sizes,
                log_y=True,
                x_ticks=curve.x_ticks,
            ),
        ],
    )


def pruning() -> Example:
    rows = noisy_sine(150)
    costs = [0.0, *np.geomspace(1e-4, 0.1, 13).round(5).tolist()]
    tuned = goodfit.sweep(DecisionTreeRegressor(), *rows, {"ccp_alpha": costs}, n_jobs=1)
    full, pruned = (DecisionTreeRegressor(**each).fit(*rows) for each in ({}, tuned.best))
    return Example(
        f"A full tree has a leaf for each of its {full.get_n_leaves()} rows, and errs by "
        f"{fresh_mse(full):.3f} on new points. Pruning the splits that earn least "
        f"leaves {pruned.get_n_leaves()} leaves and an error of {fresh_mse(pruned):.3f}.",
        [
            tuned.chart(),
            sine_chart(
                "The pruned tree keeps the shape and drops the noise",
                [_fit_line(full, "full", "yours"), _fit_line(pruned, "pruned", "best")],
            ),
        ],
    )


def bagging() -> Example:
    rows = noisy_sine(150)
    tree = DecisionTreeRegressor(max_depth=5, random_state=0).fit(*rows)
    bag = BaggingRegressor(tree, n_estimators=50, random_state=0).fit(*rows)
    members = [_fit_line(member, "", "data", faint=True) for member in bag.estimators_[:8]]
    typical = np.mean([fresh_mse(member) for member in bag.estimators_])
    return Example(
        f"Each tree sees its own resample of the rows, and errs by {typical:.3f} in its own way. "
        f"Their accidents partly cancel, so the average of 50 errs by "
        f"{fresh_mse(bag):.3f}.",
        [
            sine_chart(
                "The average is calmer than its trees",
                [*members, _fit_line(bag, "average", "best")],
            )
        ],
    )


def bias_and_variance() -> Example:
    charts, mse = [], {}
    for degree, fault in ((9, "variance"), (1, "bias")):
        fits = [
            goodfit.PolynomialRegression(degree).fit(*noisy_sine(14, seed, True))
            for seed in range(60)
        ]
        curves = np.array([fit.predict(GRID) for fit in fits])
        mean = Line(GRID[:, 0], curves.mean(axis=0), "their average", "best")
        mse[degree] = np.mean((curves.mean(axis=0) - sine(GRID)) ** 2), curves.var(axis=0).mean()
        lines = [_fit_line(fit, "", "data", faint=True) for fit in fits[:12]]
        charts.append(sine_chart(f"Degree {degree} errs mostly by {fault}", [*lines, mean]))
    return Example(
        "Fitted to 60 fresh samples, straight lines agree with each other (variance "
        f"{mse[1][1]:.3f}) and all miss the same way (bias² {mse[1][0]:.3f}). Degree 9 is right "
        f"on average (bias² {mse[9][0]:.3f}), but each fit follows its own sample's noise "
        f"(variance {mse[9][1]:.3f}).",
        charts,
    )
