"""The cures for a network. Each value costs a member of the stack, so there are few."""

from goodfit.core.data import Rows
from goodfit.families.base import COSTLY_FROM, Axis, Cure, Family, Shape, Size
from goodfit.families.round_numbers import round_counts
from goodfit.nets.estimators import Net, NetClassifier, NetRegressor
from goodfit.nets.hyperparameters import widths_of
from goodfit.nets.path import StackPath

WIDE = 128  # from here, a wider layer costs much and seldom helps on a table
FEWEST_ROWS_TO_STOP_EARLY = 100
USUAL_RATES = {"adam": (0.001, 0.01), "sgd": (0.01, 0.1)}


def epochs(net: Net, rows: Rows) -> list[int]:
    return round_counts(1, max(net.epochs, min(3 * net.epochs, 1000), 200))


def layers(net: Net, rows: Rows) -> list[tuple[int, ...]]:
    widths = widths_of(net.hidden)
    if not widths:
        return [(64,)]
    narrower = [tuple(max(each // factor, 1) for each in widths) for factor in (16, 4)]
    wider = tuple(max(each, min(2 * each, WIDE), 64) for each in widths)
    return list(dict.fromkeys([*narrower, wider]))


def penalties(own: float, usual: tuple[float, ...]) -> list[float]:
    """A penalty that is in use may be too strong, so weaker ones are tried too."""
    return sorted({*usual, 0.0, float(f"{own / 10:.1g}")})


def rates(net: Net, rows: Rows) -> list[float]:
    return sorted({*USUAL_RATES[net.optimizer], float(f"{net.learning_rate * 0.3:.1g}")})


def shapes(net: Net, rows: Rows) -> list[Shape]:
    """A small network with a light penalty, and a deeper one with dropout."""
    rate = {"learning_rate": USUAL_RATES[net.optimizer][1]}
    return [
        [
            {"hidden": hidden, "l2": l2, "dropout": dropout, **rate, "epochs": count}
            for count in round_counts(10, 200)
        ]
        for hidden, l2, dropout in (((16,), 0.001, 0.0), ((64, 64), 0.001, 0.2))
    ]


def cures(net: Net, rows: Rows) -> list[Cure]:
    found = []
    if net.early_stopping:
        found.append(Cure("no early stopping", False, {"early_stopping": False}))
    elif len(rows) >= FEWEST_ROWS_TO_STOP_EARLY:
        found.append(Cure("early stopping", True, {"early_stopping": True}))
    if net.optimizer == "sgd":
        found.append(Cure("Adam", False, {"optimizer": "adam", "learning_rate": 0.001}))
    return found


FAMILY = Family(
    "network",
    (NetRegressor, NetClassifier),
    axes=(
        Axis("epochs", 1, epochs, role="training", limits=(1, 3000)),
        Axis("l2", -1, lambda net, _: penalties(net.l2, (0.01, 0.05))),
        Axis("l1", -1, lambda net, _: penalties(net.l1, (0.001, 0.005))),
        Axis("dropout", -1, lambda *_: (0.0, 0.2, 0.5), limits=(0, 0.9)),
        Axis("hidden", 1, layers),
        Axis("learning_rate", 1, rates, role="training"),
    ),
    paths=(StackPath,),
    cures=cures,
    shapes=shapes,
    costly_from=COSTLY_FROM,
    size=lambda net, _: Size(net.network_.parameters),
)
