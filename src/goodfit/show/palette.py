"""Colours, after Okabe and Ito's set for colour-blind readers, on light and dark backgrounds."""

from goodfit.show.page import Role

_COLOURS = {
    "paper": ("#ffffff", "#16191d"),
    "ink": ("#1d2329", "#e6e9ec"),
    "muted": ("#5c6670", "#a0a9b2"),
    "grey": ("#8a949e", "#7f8993"),
    "rule": ("#e3e6ea", "#30363d"),
    "blue": ("#0072b2", "#4fa8e8"),
    "red": ("#c85200", "#f58a47"),
    "green": ("#00855f", "#35c79b"),
    "purple": ("#b8609a", "#dd94c2"),
    "amber": ("#e69f00", "#f0c040"),
    "sky": ("#56b4e9", "#a5dcf7"),
}
LIGHT = {name: light for name, (light, _) in _COLOURS.items()}
DARK = {name: dark for name, (_, dark) in _COLOURS.items()}

ROLES: dict[Role, str] = {
    "train": "blue",
    "held_out": "red",
    "yours": "ink",
    "best": "green",
    "simplest": "purple",
    "truth": "muted",
    "data": "grey",
    "bias": "blue",
    "variance": "red",
    "noise": "grey",
    "underfit": "blue",
    "good": "green",
    "overfit": "red",
    "series": "blue",
}
SERIES = ("blue", "red", "green", "purple", "amber", "sky", "muted")

# Quantities from low to high: the middle of viridis, which shows on both backgrounds.
RAMP = (
    "#5b3f99", "#414f95", "#33638d", "#287d8e", "#1f968b",
    "#29af7f", "#55c667", "#95d840", "#dce319",
)  # fmt: skip
