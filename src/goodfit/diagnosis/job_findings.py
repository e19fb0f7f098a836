"""What the held-out predictions show of the model's own job: its forecasts and probabilities."""

from collections.abc import Iterator

import numpy as np

from goodfit.analysis.naive import naive_forecasts
from goodfit.analysis.results import Results, Standings
from goodfit.core.finding import Finding
from goodfit.core.predictions import Values
from goodfit.diagnosis.policy import POLICY
from goodfit.search.candidate import Candidate
from goodfit.search.rare_classes import recalibration
from goodfit.show.display_unit import DisplayUnit


def naive_baseline(results: Results[Candidate], about: Candidate) -> Iterator[Finding]:
    data, loss, splits = results.validation.data, results.validation.loss, results.splits
    if data.time is None or data.classes is not None or data.y.ndim > 1 or loss.needs_model:
        return
    forecasts = dict(naive_forecasts(data, splits))
    losses = [
        np.vstack([own, loss.per_row(Values(np.stack(naive)), data.rows(split.test))])
        for own, split, *naive in zip(
            results.held_out[about].losses, splits, *forecasts.values(), strict=True
        )
    ]
    ratios = dict(
        zip(forecasts, results.validation.pool(losses, splits).ratios(0)[1:], strict=True)
    )
    name = min(ratios, key=lambda each: np.nan_to_num(ratios[each].value, nan=np.inf))
    if (gain := 1 - ratios[name].value) >= 0:
        own = results.errors([about])[about]
        better = DisplayUnit.of(loss).gain(ratios[name].value, own)
        of_series = "" if data.series is None else " of each series"
        yield Finding(
            "naive_baseline",
            f"Repeating {name}{of_series} has {better} than {about.name}.",
            advice="Give the model that value as a column, or let it predict the change from it.",
            serious=ratios[name].bound(POLICY.luck) < 1 - POLICY.setting_gain,
            figures={"gain": gain},
        )


def miscalibrated(results: Results[Candidate], about: Candidate) -> Iterator[Finding]:
    share, too_sure = recalibration(results, about)
    # A model that makes no error has nothing to calibrate.
    if 1 - share > POLICY.miscalibrated and results.errors([about])[about] > 0:
        yield Finding(
            "miscalibrated",
            f"The probabilities are {'too sure' if too_sure else 'not sure enough'}: matched to "
            "how often the classes occur, they have clearly less error on other rows.",
            figures={"gain": 1 - share},
        )


def class_balance(standings: Standings[Candidate]) -> Iterator[Finding]:
    mending = (each for each in standings.finishers if "class_balance" in each.mends)
    own_kind = (each for each in mending if each.kind.own_kind and not each.simpler)
    best = min(own_kind, key=standings.value, default=None)
    if best and standings.ratios[best].bound(POLICY.luck) < 1 - POLICY.setting_gain:
        yield Finding(
            "class_balance",
            f"How readily the model picks a class does not suit the metric: {best.change} helps.",
            figures={"gain": 1 - standings.value(best)},
        )
