"""Every figure on a page follows from the others, as far as their rounding allows."""

import re
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from sklearn.datasets import make_classification, make_regression
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor

import goodfit
from goodfit.show.html import to_html
from goodfit.show.page import Marker, Region, Slider, Table


def quantities(seed, noise=60):
    X, y = make_regression(140, 4, noise=noise, random_state=seed)
    return X, y * 10.0 ** np.random.default_rng(seed).integers(-8, 8)


def classes(seed, **options):
    return make_classification(160, 5, flip_y=0.1, random_state=seed, **options)


def diagnose(model, rows, **options):
    return goodfit.diagnose(model, *rows, **{"cv": 3, "rivals": False, "n_jobs": 1} | options)


def without_a_refit(seed):
    X, y = quantities(seed)
    model = DecisionTreeRegressor(random_state=0).fit(X[:70], y[:70])
    return goodfit.diagnose_fitted(
        model, train=(X[:70], y[:70]), held_out=(X[70:], y[70:]), rivals=False
    )


ABSOLUTE = "neg_mean_absolute_error"
KINDS = {
    "overfit": lambda seed: diagnose(DecisionTreeRegressor(max_depth=6), quantities(seed)),
    "rivals": lambda seed: diagnose(KNeighborsRegressor(), quantities(seed), rivals=True),
    "good": lambda seed: diagnose(Ridge(), quantities(seed)),
    "test rows": lambda seed: diagnose(Ridge(300), quantities(seed), test=0.3),
    "absolute": lambda seed: diagnose(Ridge(300), quantities(seed), scoring=ABSOLUTE),
    "R²": lambda seed: diagnose(Ridge(300), quantities(seed), scoring="r2"),
    "rare": lambda seed: diagnose(LogisticRegression(C=0.01), classes(seed, weights=[0.85])),
    "AUC": lambda seed: diagnose(KNeighborsClassifier(1), classes(seed), scoring="roc_auc"),
    "fitted": without_a_refit,
}


@cache
def report_of(kind, seed):
    return KINDS[kind](seed)


@pytest.fixture(params=[(kind, seed) for kind in KINDS for seed in (0, 1)], ids=str)
def report(request):
    return report_of(*request.param)


def blocks(page, kind):
    every = [*page.summary, *(block for section in page.sections for block in section.blocks)]
    return [block for block in every if isinstance(block, kind)]


def by_label(table):
    return {row[0]: dict(zip(table.header[1:], row[1:], strict=True)) for row in table.rows}


def value(text):
    return float(text.replace(",", ""))


def held_out(report, errors):
    return errors["validation rows" if report.has_test_rows else "new rows"][report.unit.name]


@pytest.mark.parametrize("pictures", [False, True])
def test_each_change_leads_from_the_models_error_to_the_remedys(report, pictures):
    errors, remedies, *_ = map(by_label, blocks(report.page(pictures), Table))
    name, before = report.unit.name, value(held_out(report, errors))
    for row in remedies.values():
        after, change = value(row[name]), row["change"]
        if report.unit.is_score:
            assert value(change) == pytest.approx(after - before, abs=0.0016)
        elif change.startswith("×"):
            assert value(change[1:]) == pytest.approx(after / before, rel=0.06)
        else:
            assert 1 + value(change[:-1]) / 100 == pytest.approx(after / before, 0.016, 0.016)
    if report.winner and not report.has_test_rows:
        assert remedies[report.winner.description][name] == errors["best remedy"][name]
        assert 1 - report.winner.gain.value == pytest.approx(
            report.best_error.value / report.error.value
        )


def test_the_opening_sentences_quote_the_tables(report):
    page = report.page()
    cells = {cell for table in blocks(page, Table) for row in table.rows for cell in row}
    figures = re.findall(r"(?:by|is|from|to|against) (-?\d[\d,]*(?:\.\d+)?)(?![\d%])", page.lead)
    assert figures or "right" in page.lead or "rarer class" in page.lead
    assert {each.rstrip(",") for each in figures} <= cells
    assert {f"-{each}" for each in re.findall(r"(\d+%) less error", page.headline)} <= cells


def test_r2_follows_from_the_rmse_and_the_baseline(report):
    errors = by_label(blocks(report.page(), Table)[0])
    if "RMSE" not in errors["baseline"]:
        assert 0.5 <= report.measures["baseline"]["accuracy"] < 1
        return
    baseline = errors.pop("baseline")
    spread = value(baseline["RMSE"]) ** 2 / (1 - value(baseline["R²"]))
    for label, row in errors.items():
        if row["R²"] and row["RMSE"] and label != "training rows":
            unexplained = value(row["RMSE"]) ** 2 / spread
            assert 1 - value(row["R²"]) == pytest.approx(unexplained, rel=0.04, abs=0.011)


@pytest.mark.parametrize("kind", [each for each in KINDS if each != "fitted"])
def test_the_slider_agrees_with_the_tables(kind):
    report = report_of(kind, 0)
    page, name = report.page(), report.unit.name
    errors, remedies, *_ = map(by_label, blocks(page, Table))
    slider = blocks(page, Slider)[0]
    train = errors["training rows"][name]
    caption = f"{name}: {held_out(report, errors)} on new rows, {train} on the training rows"
    assert slider.stops[slider.start].caption == caption
    for setting, stop in zip(report.curve.values, slider.stops, strict=True):
        if row := remedies.get(f"{slider.label}={setting!r}"):
            assert stop.caption.startswith(f"{name}: {row[name]} on new rows")


def test_the_threshold_starts_at_the_tables_recall_and_the_matrix_counts_it():
    page = report_of("rare", 0).page()
    slider, new = blocks(page, Slider)[1], by_label(blocks(page, Table)[0])["new rows"]
    recalls = []
    for stop in slider.stops:
        (_, false_alarms), (missed, found) = stop.matrix.counts
        recalls.append(found / (found + missed))
        if flagged := found + false_alarms:
            assert stop.caption == f"Recall {recalls[-1]:.2f}, precision {found / flagged:.2f}."
    assert f"{recalls[slider.start]:.2f}" == new["recall"]
    assert recalls == sorted(recalls, reverse=True)
    assert recalls[0] > recalls[-1]


@pytest.mark.parametrize("kind", ["overfit", "rivals", "fitted"])
def test_a_page_has_one_unit_no_exponents_and_each_remedy_once(kind):
    report = report_of(kind, 0)
    html = to_html(report.page())
    prose = re.sub(r"<(style|script|svg|code)\b.*?</\1>|<[^>]*>", " ", html, flags=re.DOTALL)
    assert "squared error" not in html + str(report)
    assert not re.search(r"(?<![=\d.])\d\.\d+e[-+]\d|999%|\bnan\b", prose + str(report))
    assert html.count(f'<th scope="row">{report.winner.description}</th>') == 1


def test_the_simplest_as_good_lies_in_the_good_band():
    sweep = goodfit.sweep(DecisionTreeRegressor(), *quantities(0), n_jobs=1)
    for curve in [sweep.curve, *(report_of(kind, 1).curve for kind in ("overfit", "good", "AUC"))]:
        marks = curve.chart().marks
        [good] = [each for each in marks if isinstance(each, Region) and each.label == "good"]
        chosen = [each.x for each in marks if isinstance(each, Marker) and each.role != "yours"]
        assert good.start < min(chosen) <= max(chosen) < good.stop


def test_an_exact_fit_has_no_percentages():
    text = str(diagnose(LinearRegression(), quantities(0, noise=0)))
    assert "all but exact" in text
    assert not re.search(r"\d%(?! interval)|e-\d", text)


def test_a_close_fit_is_not_said_to_miss_the_pattern():
    x = np.random.default_rng(0).uniform(size=(120, 1))
    report = diagnose(LinearRegression(), (x, 10 * x[:, 0] + 0.3 * x[:, 0] ** 2))
    assert report.verdict == "underfit"
    assert "closely" in report.headline


def test_a_winning_rival_and_the_shapes_are_drawn():
    report = report_of("rivals", 0)
    [rival] = report.pictures.of_rival
    own = rival.marks[-1]
    assert own.y[0] == pytest.approx(report.error.value**0.5)
    forest = diagnose(RandomForestRegressor(5), quantities(0))
    chart, *_ = forest.pictures.of_shapes
    assert len(chart.marks[0].labels) > 1
    assert chart.title in to_html(forest.page())


def test_a_lead_that_is_all_luck_is_not_sold_as_a_gain():
    report = report_of("overfit", 0)
    lucky = replace(report.winner, gain=goodfit.Estimate(-0.1, -0.5, 0.2))
    worse = replace(report.best_error, value=1.1 * report.error.value)
    page = replace(report, winner=lucky, best_error=worse).page()
    assert page.lead.endswith("may be all luck.")
    assert "lowest error" not in to_html(page)


def test_many_classes_give_a_matrix_of_those_with_the_most_mistakes():
    X, y = make_classification(280, 12, n_informative=8, n_classes=14, random_state=0)
    matrix = diagnose(KNeighborsClassifier(3), (X, y)).pictures.of_classes[0]
    assert matrix.labels[-1] == "the other 5"
    sizes = np.bincount(y)[[int(label) for label in matrix.labels[:-1]]]
    assert np.sum(matrix.counts, axis=1).tolist() == sizes.tolist()
