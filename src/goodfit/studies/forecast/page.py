"""A forecast as a page: what the last rows gained, what the next would, and the curve."""

from collections.abc import Iterator
from dataclasses import astuple

import numpy as np

from goodfit.core.estimate import Estimate
from goodfit.show import words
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
    headline = f"{conclusion(forecast)}."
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


def conclusion(forecast: Outlook) -> str:
    rows, change = f"{forecast.rows:,} rows", forecast.ratio.value - 1
    if not forecast.signal:
        return "No model tried clearly beats a constant, so there is no case for more rows"
    if forecast.rows < forecast.rows_now:
        return f"With only {rows} the error would change by about {words.change(change)}"
    if forecast.caveat:
        return f"The curve is no safe guide to {rows}; a rough guess is {words.change(change)}"
    if not forecast.helps:
        return f"More data would hardly help: the error moves by {words.change(change)} at {rows}"
    sure = "should" if forecast.ratio.high < 1 else "may"
    return f"More data {sure} help: about {-change:.0%} less error at {rows}"


def chart(forecast: Outlook, in_terminal: bool = False) -> Chart:
    curve = forecast.curve
    ahead = np.geomspace(curve.index[-1], max(forecast.rows, forecast.rows_now), 24)
    value, low, high = np.array([astuple(forecast.error_at(rows)) for rows in ahead]).T
    marks: list[Mark] = [
        Line(curve.index, curve["train_error"], "training rows", "train"),
        Line(curve.index, curve["error"], "new rows", "held_out", curve["low"], curve["high"]),
        Line(ahead, value, "forecast", "held_out", low, high, dashed=True),
        Marker(forecast.rows_now, "rows today", "yours"),
    ]
    # An error that goes wild on a few rows must not flatten the rest of the picture.
    top = float(min(1.08 * max(curve["high"].max(), high.max()), 3 * value[0]))
    sizes = [*curve.index[:-1], *sorted({forecast.rows_now, forecast.rows})]
    return Chart(
        conclusion(forecast),
        "training rows",
        forecast.loss,
        marks,
        log_x=True,
        x_ticks=[(float(rows), f"{rows:,}") for rows in sorted(sizes)],
        y_range=(0, top) if top > 0 else None,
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
