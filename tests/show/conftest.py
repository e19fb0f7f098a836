"""Pages shaped like the product's own, with every kind of block and mark."""

import numpy as np
import pytest

from goodfit.show.page import (
    Chart,
    Code,
    Contents,
    Field,
    Intervals,
    Line,
    Marker,
    Matrix,
    Notice,
    Page,
    Points,
    Region,
    Section,
    Slider,
    Stack,
    Stop,
    Table,
    Text,
)

DEPTHS = np.arange(1, 26)
TRAIN = 70 * np.exp(-DEPTHS / 5)
HELD_OUT = 82 - 60 * np.exp(-DEPTHS / 5) + 50 * np.exp(-DEPTHS / 1.2)


def sweep_chart(marked=True):
    markers = [
        Marker(25, "yours", "yours"),
        Marker(4, "best: 4", "best"),
        Marker(3, "simplest: 3", "simplest"),
    ]
    return Chart(
        "Past depth 4, a deeper tree does worse on new rows",
        "max_depth (more flexible to the right)",
        "RMSE",
        [
            Region(1, 2.5, "underfit", "underfit"),
            Region(2.5, 5.5, "good", "good"),
            Region(5.5, 25, "overfit", "overfit"),
            Line(DEPTHS, TRAIN, "training", "train"),
            Line(DEPTHS, HELD_OUT, "new rows", "held_out", HELD_OUT - 5, HELD_OUT + 5),
            *(markers if marked else []),
        ],
        x_ticks=[(depth, "None" if depth == 25 else str(depth)) for depth in DEPTHS],
        in_terminal=marked,
    )


def boundary(wiggle):
    grid = np.linspace(-3, 3, 100)
    x, y = np.meshgrid(grid, grid)
    z = y > np.sin(x) + wiggle / 25 * np.sin(7 * x) * np.cos(5 * y)
    return Field(grid, grid, z.astype(int), ["benign", "malignant"])


def evidence(rng):
    rows = np.geomspace(30, 1600, 12)
    error = 55 + 160 / np.sqrt(rows)
    steps = np.arange(5000)
    loss = np.exp(-steps / 700) + rng.normal(0, 0.01, 5000) + 0.05
    penalties = np.geomspace(1e-4, 1e3, 40)
    actual = rng.normal(150, 70, 2000)
    grid = np.linspace(0, 1, 100)
    return [
        sweep_chart(),
        Chart(
            "Four times the rows would lower the error by about 4%",
            "training rows",
            "RMSE",
            [
                Line(rows[:8], 55 - 120 / np.sqrt(rows[:8]), "training", "train"),
                Line(rows[:8], error[:8], "new rows", "held_out"),
                Line(
                    rows[7:],
                    error[7:],
                    "forecast",
                    "held_out",
                    error[7:] - np.arange(5),
                    error[7:] + np.arange(5),
                    dashed=True,
                ),
                Marker(rows[7], "now", "yours"),
            ],
            log_x=True,
        ),
        Chart(
            "Variance makes up half of the error",
            "max_depth",
            "mean squared error",
            [
                Stack(
                    DEPTHS,
                    [
                        ("noise", "noise", np.full(25, 2500)),
                        ("bias²", "bias", 3000 * np.exp(-DEPTHS / 2)),
                        ("variance", "variance", 3500 * (1 - np.exp(-DEPTHS / 8))),
                    ],
                ),
                Marker(4, "best", "best"),
            ],
        ),
        Chart(
            "Ridge in its place helps most",
            "change in error (%)",
            "",
            [
                Intervals(
                    [
                        "Ridge(alpha=30) in its place",
                        "max_depth=3",
                        "min_samples_leaf=20",
                        "four times the rows",
                    ],
                    [-55, -41, -38, -4],
                    [-62, -50, -47, -12],
                    [-46, -31, -28, 3],
                    ["best", "good", "good", "noise"],
                ),
                Marker(0, "yours", "yours"),
            ],
        ),
        Chart(
            "Predictions follow the actual values loosely",
            "actual",
            "predicted",
            [
                Points(actual, 0.6 * actual + rng.normal(60, 35, 2000), "new rows"),
                Line([0, 350], [0, 350], "perfect", "truth", dashed=True),
            ],
        ),
        Chart(
            "The weights shrink as the penalty grows",
            "alpha",
            "weight",
            [
                Line(penalties, rng.normal(0, 300) / (1 + penalties * rng.lognormal(0, 1.5)), name)
                for name in ["age", "sex", "bmi", "blood pressure", "cholesterol", "glucose", "_id"]
            ],
            log_x=True,
        ),
        Chart(
            "Validation loss is lowest at step 2,100",
            "step",
            "loss",
            [
                Line(steps, loss, "training", "train"),
                Line(
                    steps[::100],
                    (np.exp(-steps / 700) + steps / 14000 + 0.1)[::100],
                    "validation",
                    "held_out",
                ),
                Marker(2100, "best step", "best"),
            ],
            log_y=True,
        ),
        Chart(
            "The fitted surface is smooth",
            "age",
            "bmi",
            [
                Field(grid, grid, np.outer(np.sin(3 * grid), grid)),
                Points(grid[::2], rng.random(50), shade=rng.random(50)),
            ],
        ),
    ]


def slider(rng):
    x, y = rng.uniform(-3, 3, (2, 2000))
    points = Points(x, y, shade=(y + rng.normal(0, 0.4, 2000) > np.sin(x)).astype(int))
    stops = [
        Stop(
            str(depth),
            f"Training error {train:.1f}, on new rows {held_out:.1f}.",
            [[boundary(depth)], [Marker(depth, f"depth {depth}", "yours")]],
        )
        for depth, train, held_out in zip(DEPTHS, TRAIN, HELD_OUT, strict=True)
    ]
    fit = Chart(
        "The boundary chases single rows as the tree deepens", "radius", "texture", [points]
    )
    return Slider("max_depth", [fit, sweep_chart(marked=False)], stops, start=3)


def full_page():
    rng = np.random.default_rng(0)
    return Page(
        "overfit",
        "DecisionTreeRegressor memorises its 442 training rows.",
        "bad",
        summary=[
            Table(
                ["", "RMSE", "95% interval", "R²"],
                [["training", "0.0", "", "1.00"], ["new rows", "82.1", "75 to 89", "-0.14"]],
            ),
            Table(
                ["What helps", "error", "95% interval"],
                [
                    ["max_depth=3", "-41%", "-50 to -31"],
                    ["Ridge(alpha=30) in its place", "-55%", "-62 to -46"],
                    ["four times the rows", "-4%", "-12 to  +3"],
                ],
            ),
            Code("model.set_params(max_depth=3)"),
        ],
        sections=[
            Section("Try it", [slider(rng)], in_terminal=False),
            Section("Evidence", evidence(rng)),
            Section(
                "Findings",
                [
                    Notice(
                        "duplicates",
                        "12 rows are present twice.",
                        "Drop the copies before splitting.",
                    )
                ],
            ),
            Section("Method", [Text("Five folds, repeated twice, with seed 0.", muted=True)]),
        ],
        alerts=[
            Notice(
                "target_leak",
                "'invoice' predicts the target almost perfectly.",
                "Drop it unless it is known at the time of the prediction.",
                "bad",
            )
        ],
        preface="diabetes.csv: 442 rows, 10 columns; predicting 'progression'.",
    )


def page_saying(text):
    """A page with `text` in every place that takes a string."""
    x = [1, 2, 3]
    chart = Chart(
        text,
        text,
        text,
        [
            Field(x, x, np.eye(3), [text, "other"]),
            Stack(x, [(text, "bias", x)]),
            Region(1, 2, text, "good"),
            Line(x, x, text),
            Points(x, x, text),
            Marker(2, text, "best"),
        ],
        x_ticks=[(1, text)],
        in_terminal=True,
    )
    rows = Chart(text, text, text, [Intervals([text], [1], [0], [2], ["good"])])
    notice = Notice(text, text, text, kind=text)
    matrix = Matrix(text, [text, "other"], [[1, 2], [3, 4]])
    stops = [Stop(text, text, [[Marker(at, text, "yours")]], matrix) for at in (1, 2)]
    summary = [
        Text(text),
        Code(text, text),
        Table([text, text], [[text, text]]),
        notice,
        Contents(),
    ]
    sections = [Section(text, [rows, Slider(text, [chart], stops)])]
    return Page(text, text, "bad", summary, sections, [notice], text, text, [Text(text)], text)


@pytest.fixture(scope="session")
def page():
    return full_page()


@pytest.fixture(scope="session")
def saying():
    return page_saying
