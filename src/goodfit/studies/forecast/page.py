"""A forecast as a page: what the last rows gained, what the next would, and the curve."""

from collections.abc import Iterator
from dataclasses import astuple

import numpy as np

from goodfit.core.estimate import Estimate
from goodfit.show import words
from goodfit.show.display_unit import DisplayUnit
from goodfit.show.page import Block, Chart, Line, Mark, Marker, Notice, Page, Section, Table, Text
from goodfit.show.words import short
from goodfit.stats.extrapolation import Law
from goodfit.studies.forecast.outlook import Outlook

REASONS = {
    Law.PARAMETERS: "A model with a fixed number of weights closes the gap between its training "
    "and held-out errors at a known rate.",
    Law.NEIGHBOURS: "With more rows the same number of neighbours lie closer, so their bias "
    "falls, while their noise stays.",
    Law.TREE: "A tree of limited depth closes the gap between its training and held-out errors. "
    "One that grows with the rows gains little.",
    Law.TREND: "The gain so far is carried forward, fading with each doubling of the rows.",
}


def describe(forecast: Outlook) -> Page:
    headline = f"{conclusion(forecast, DisplayUnit(forecast.loss))}."
    if (gain := forecast.gain_so_far) and forecast.signal:
        more, fewer = forecast.growth.sizes[:2]
        moved = f"{'lowered' if gain.value > 0 else 'raised'} the error by {abs(gain.value):.0%}"
        if gain.low <= 0 <= gain.high or abs(gain.value) < 0.005:
            moved = f"made no clear difference ({words.change(-gain.value)})"
        headline = f"Going from {fewer:,} to {more:,} rows {moved}. {headline}"
    alerts = []
    if forecast.caveat:
        text = f"The learning curve cannot be extrapolated: {forecast.caveat}."
        alerts.append(Notice("rough guess", text, "Take the forecast as a rough guess.", "warning"))
    method = (
        f"Measured by {forecast.method}, on ever smaller parts of the training rows. "
        f"{REASONS[forecast.growth.standing.law]} The forecast keeps the model's settings as "
        "they are, and takes new rows to be like these."
    )
    sections = [*_best_settings(forecast), Section("Method", [Text(method, muted=True)])]
    summary: list[Block] = [_table(forecast), chart(forecast, in_terminal=True)]
    return Page("FORECAST", headline, summary=summary, sections=sections, alerts=alerts)


def conclusion(forecast: Outlook, unit: DisplayUnit) -> str:
    rows, ratio, error = f"{forecast.rows:,} rows", forecast.ratio.value, forecast.error_now.value
    change = unit.change(ratio, error) or "nothing"
    if not forecast.signal:
        return "No model tried clearly beats a constant, so there is no case for more rows"
    if forecast.rows < forecast.rows_now:
        return f"With only {rows} the error would change by about {change}"
    if forecast.caveat:
        return f"The curve is no safe guide to {rows}; a rough guess is {change}"
    if not forecast.helps:
        moving = unit.name if unit.is_score else "error"
        return f"More data would hardly help: the {moving} moves by {change} at {rows}"
    sure = "should" if forecast.ratio.high < 1 else "may"
    return f"More data {sure} help: about {unit.gain(ratio, error)} at {rows}"


def chart(forecast: Outlook, unit: DisplayUnit | None = None, in_terminal: bool = False) -> Chart:
    unit, measured = unit or DisplayUnit(forecast.loss), forecast.curve
    curve = unit.convert(measured)
    ahead = np.geomspace(curve.index[-1], max(forecast.rows, forecast.rows_now), 24)
    expected = np.array([astuple(forecast.error_at(rows)) for rows in ahead]).T
    value, low, high = unit.convert(expected)
    marks: list[Mark] = [
        Line(curve.index, curve["train_error"], "training rows", "train"),
        Line(curve.index, curve["error"], "new rows", "held_out", curve["low"], curve["high"]),
        Line(ahead, value, "forecast", "held_out", low, high, dashed=True),
        Marker(forecast.rows_now, "rows today", "yours"),
    ]
    # An error that goes wild on a few rows must not flatten the rest of the picture.
    top = float(min(1.08 * max(measured["high"].max(), expected.max()), 3 * expected[0, 0]))
    sizes = [*curve.index[:-1], *sorted({forecast.rows_now, forecast.rows})]
    return Chart(
        conclusion(forecast, unit),
        "training rows",
        unit.name,
        marks,
        log_x=True,
        x_ticks=[(float(rows), f"{rows:,}") for rows in sorted(sizes)],
        y_range=unit.range(top),
        in_terminal=in_terminal,
    )


def _table(forecast: Outlook) -> Table:
    def row(label: str, error: Estimate, ratio: Estimate | None) -> list[str]:
        value, low, high = map(words.number, astuple(error))
        changes = [words.change(end - 1) for end in astuple(ratio)] if ratio else [""]
        return [label, value, f"{low} to {high}", changes[0], " to ".join(changes[1:])]

    growth, rows = forecast.growth, []
    if gain := forecast.gain_so_far:
        rows.append(row(f"{growth.sizes[1]:,}, measured", growth.errors[1], None))
    rows.append(row(f"{growth.sizes[0]:,}, measured", growth.errors[0], gain and gain.complement()))
    rows.append(row(f"{forecast.rows:,}, forecast", forecast.error, forecast.ratio))
    return Table(["Training rows", forecast.loss, "95% interval", "change", "95% interval"], rows)


def _best_settings(forecast: Outlook) -> Iterator[Section]:
    table = forecast.best_settings if forecast.signal else None
    if table is None:
        return
    param, earliest = table.columns[0], table["today"].iloc[0]
    text = f"The best {param} has not clearly moved as the rows grew."
    if earliest != "as good":
        way = "more flexible" if earliest == "too simple" else "simpler"
        text = f"More rows have called for a {way} {param}. Tune it again when you add some."
    rows = [
        [f"{size:,}", short(value), words.number(error)]
        for size, value, error in zip(table.index, table[param], table["error"], strict=True)
    ]
    blocks: list[Block] = [Text(text), Table(["Training rows", param, forecast.loss], rows)]
    yield Section("The best setting", blocks)
