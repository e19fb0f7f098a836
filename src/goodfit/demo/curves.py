"""Topics on one noisy sine, where the truth can be drawn."""

from typing import Any

import numpy as np
from sklearn.ensemble import BaggingRegressor
from sklearn.tree import DecisionTreeRegressor

import goodfit
from goodfit.demo.lesson import (
    ALONG,
    NOISE,
    Lesson,
    error_on_fresh_sine,
    noisy_sine,
    over_sine,
    sine,
)
from goodfit.show.page import Chart, Line, Role


def _fit_line(model: Any, label: str, role: Role = "series", faint: bool = False) -> Line:
    return Line(ALONG[:, 0], model.predict(ALONG), label, role, faint=faint)


def polynomials() -> Lesson:
    rows = noisy_sine(10, seed=3, spaced=True)
    fits = {degree: goodfit.PolynomialRegression(degree).fit(*rows) for degree in (0, 1, 3, 9)}
    errors = {degree: error_on_fresh_sine(fit) for degree, fit in fits.items()}
    best = min(errors, key=errors.__getitem__)
    return Lesson(
        f"Degrees 0 and 1 are too stiff to follow the sine, and err by {errors[0]:.2f} and "
        f"{errors[1]:.2f} on new points: they underfit. Degree 9 passes through all ten points, "
        f"noise included, and errs by {errors[9]:.2f} against degree 3's {errors[3]:.2f}: it "
        "overfits.",
        [
            over_sine(
                f"Degree {best} comes closest to the true curve",
                [_fit_line(fit, f"degree {degree}") for degree, fit in fits.items()],
                rows,
            )
        ],
    )


def more_rows() -> Lesson:
    sizes = (10, 20, 200)
    fits = [
        goodfit.PolynomialRegression(9).fit(*noisy_sine(size, 3, spaced=True)) for size in sizes
    ]
    first, *_, last = map(error_on_fresh_sine, fits)
    lines = [_fit_line(fit, f"{size} rows") for size, fit in zip(sizes, fits, strict=True)]
    return Lesson(
        f"The same degree 9 errs by {first:.3f} after {sizes[0]} rows and by {last:.3f} after "
        f"{sizes[-1]}, where noise alone would give {NOISE**2:.3f}. A model is never too flexible "
        "in itself, only for the number of rows that it has.",
        [over_sine("More rows calm the same polynomial", lines)],
    )


def ridge() -> Lesson:
    rows = noisy_sine(20, seed=5)
    model = goodfit.PolynomialRegression(9)
    tuned = goodfit.sweep(
        model, *rows, {"alpha": np.logspace(1, -11, 13).tolist()}, cv=20, n_jobs=1
    )
    loose, tamed = (
        goodfit.PolynomialRegression(9, alpha).fit(*rows) for alpha in (0, tuned.best["alpha"])
    )
    weights, curve = np.abs(np.asarray(tuned.weights)), tuned.chart()
    sizes = [Line(np.arange(len(weights)), each, role="held_out") for each in weights.T]
    return Lesson(
        f"Left alone, degree 9 swings wildly by balancing weights as large as "
        f"{np.abs(loose.coef_).max():,.0f}. A ridge penalty of {tuned.best['alpha']:g} shrinks the "
        f"largest to {np.abs(tamed.coef_).max():,.0f}, and the error on new points from "
        f"{error_on_fresh_sine(loose):,.2f} to {error_on_fresh_sine(tamed):.2f}.",
        [
            over_sine(
                "A penalty on the weights tames degree 9",
                [_fit_line(loose, "no penalty", "yours"), _fit_line(tamed, "with ridge", "best")],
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


def pruning() -> Lesson:
    rows = noisy_sine(150)
    costs = [0.0, *np.geomspace(1e-4, 0.1, 13).round(5).tolist()]
    tuned = goodfit.sweep(DecisionTreeRegressor(), *rows, {"ccp_alpha": costs}, n_jobs=1)
    full, pruned = (DecisionTreeRegressor(**each).fit(*rows) for each in ({}, tuned.best))
    return Lesson(
        f"A full tree has a leaf for each of its {full.get_n_leaves()} rows, and errs by "
        f"{error_on_fresh_sine(full):.3f} on new points. Pruning the splits that earn least "
        f"leaves {pruned.get_n_leaves()} leaves and an error of {error_on_fresh_sine(pruned):.3f}.",
        [
            tuned.chart(),
            over_sine(
                "The pruned tree keeps the shape and drops the noise",
                [_fit_line(full, "full", "yours"), _fit_line(pruned, "pruned", "best")],
            ),
        ],
    )


def bagging() -> Lesson:
    rows = noisy_sine(150)
    tree = DecisionTreeRegressor(max_depth=5, random_state=0).fit(*rows)
    bag = BaggingRegressor(tree, n_estimators=50, random_state=0).fit(*rows)
    members = [_fit_line(member, "", "data", faint=True) for member in bag.estimators_[:8]]
    typical = np.mean([error_on_fresh_sine(member) for member in bag.estimators_])
    return Lesson(
        f"Each tree sees its own resample of the rows, and errs by {typical:.3f} in its own way. "
        f"Their accidents partly cancel, so the average of 50 errs by "
        f"{error_on_fresh_sine(bag):.3f}.",
        [
            over_sine(
                "The average is calmer than its trees",
                [*members, _fit_line(bag, "average", "best")],
            )
        ],
    )


def bias_and_variance() -> Lesson:
    charts, said = [], {}
    for degree, fault in ((9, "variance"), (1, "bias")):
        fits = [
            goodfit.PolynomialRegression(degree).fit(*noisy_sine(14, seed, True))
            for seed in range(60)
        ]
        curves = np.array([fit.predict(ALONG) for fit in fits])
        mean = Line(ALONG[:, 0], curves.mean(axis=0), "their average", "best")
        said[degree] = np.mean((curves.mean(axis=0) - sine(ALONG)) ** 2), curves.var(axis=0).mean()
        lines = [_fit_line(fit, "", "data", faint=True) for fit in fits[:12]]
        charts.append(over_sine(f"Degree {degree} errs mostly by {fault}", [*lines, mean]))
    return Lesson(
        "Fitted to 60 fresh samples, straight lines agree with each other (variance "
        f"{said[1][1]:.3f}) and all miss the same way (bias² {said[1][0]:.3f}). Degree 9 is right "
        f"on average (bias² {said[9][0]:.3f}), but each fit follows its own sample's noise "
        f"(variance {said[9][1]:.3f}).",
        charts,
    )
