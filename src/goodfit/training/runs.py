"""Cut a log into its runs, each with its curves on one axis."""

from dataclasses import dataclass, replace

from goodfit.training.choice import Choice
from goodfit.training.history import Curve, History
from goodfit.training.judge import FEWEST_POINTS
from goodfit.training.track import Track


@dataclass(frozen=True)
class Run:
    held: Track | None
    train: Track | None
    loss: Track | None
    others: tuple[Track, ...]
    is_long_enough: bool


def split_runs(history: History, choice: Choice, unit: str) -> list[Run]:
    """The restarts are those of the lead column."""
    curves = {name: history.runs(name, unit, choice.lead) for name in choice.higher}
    paces = curves[choice.lead]
    runs = []
    for number, pace in enumerate(paces):
        tracks: dict[str | None, Track] = {}
        for name, parts in curves.items():
            if parts:
                part = parts[number] if len(parts) == len(paces) else _nearest(parts, pace)
                tracks[name] = Track(_in_step(part, pace), choice.higher[name])
        others = (tracks[name] for name in choice.others if name in tracks)
        runs.append(
            Run(
                held=tracks.get(choice.monitor),
                train=tracks.get(choice.train),
                loss=tracks.get(choice.loss),
                others=tuple(others),
                is_long_enough=len(pace.steps) >= FEWEST_POINTS,
            )
        )
    return runs


def _nearest(parts: list[Curve], pace: Curve) -> Curve:
    """The part that shares most rows of the log with `pace`."""
    first, last = pace.rows
    return max(parts, key=lambda part: min(part.rows[1], last) - max(part.rows[0], first))


def _in_step(curve: Curve, pace: Curve) -> Curve:
    """Fit a curve that counts batches to one that counts epochs under the same name."""
    by_ones = len(pace.steps) > 2 and pace.steps[-1] - pace.steps[0] == len(pace.steps) - 1
    if by_ones and pace.steps[-1] > 0 and curve.steps[-1] > 3 * pace.steps[-1]:
        return replace(curve, steps=curve.steps * (pace.steps[-1] / curve.steps[-1]))
    return curve
