"""What the numbers in a printed line mean, going by the text between them.

That text is the same from epoch to epoch, so each is worked out once.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from goodfit.training.names import SPLITS, counter_unit, is_learning_rate, metric, words

_NOISE = re.compile(
    r"(?:tensor|array|np\.float\d+)\(|['\"](?=\s*:)|(?<=[\s{:])['\"]|\(%\)"
    r"|^\s*(?:ms|s|secs?|seconds|mins?|minutes)\s"  # the unit of the number before
)
_WORD = r"[^\W\d][\w@/.'²-]*(?:\([A-Z]\))?"
_LABEL = re.compile(rf"((?:{_WORD} ){{0,3}}?{_WORD}) *(?:is |- |-> *)?([:=]?)[\s\[(#]*$")
_POSTPONED = re.compile(r"(.+) (?:after|at|for|in|of|on) \w+", re.IGNORECASE)
_FREE_SPLIT = re.compile(rf"(?<![\w/'-])({'|'.join(SPLITS)})(?![\w/'-])", re.IGNORECASE)
# Remarks about checkpoints repeat old values, or number the epochs in another way.
_REMARK = re.compile(
    r"best|improv|decreas|increas|sav(e|ing)|stopp|restor|reduc|load(ed|ing)|final", re.I
)
_FOOTER = re.compile(r"best iteration( is)?:\s*$", re.IGNORECASE)
# MMEngine. After "Iter(val)" comes the number of a validation batch, which counts nothing.
_PHASE = re.compile(r"(?:(Epoch)|(Iter)(?=\(train)|Iter)\((train|val|test)\)")


@dataclass(frozen=True)
class LineFormat:
    """What the numbers of a line mean, each with its place among the line's parts."""

    counters: tuple[tuple[int, str], ...]
    metrics: tuple[tuple[int, str], ...]
    heading: str  # a word such as "Validation" on a line of its own
    is_remark: bool
    announces_repeat: bool


@lru_cache(maxsize=2048)
def line_format(texts: tuple[str, ...], heading: str) -> LineFormat:
    """`texts[i]` is the text before a line's number `i`, and the last one ends the line."""
    texts = tuple(_PHASE.sub(r"\3: \1\2", _NOISE.sub("", text[-120:])) for text in texts)
    counters: dict[str, int] = {}
    metrics: dict[str, int] = {}
    split = label = ""
    if len(texts) > 2 and (unit := _leading_counter(texts[0].strip(), texts[1])):
        counters[unit] = 1
    for i, (text, following) in enumerate(pairwise(texts)):
        split = (_FREE_SPLIT.findall(text) or [split])[-1]
        label = "" if following.startswith("%|") else _label(text, label)
        if not label:
            continue
        if unit := counter_unit(label) or counter_unit(label.split()[-1]):
            counters.setdefault(unit, 2 * i + 1)
            continue
        name = _name(label, split or ("" if counters else heading))
        wanted = metric(name).kind != "bookkeeping" or is_learning_rate(name)
        if wanted and not _REMARK.search(label):
            metrics.setdefault(label if name in metrics else name, 2 * i + 1)

    line = " ".join(texts)
    opening = " ".join(texts[: min(metrics.values()) // 2 + 1]) if metrics else line
    is_heading = len(texts) == 1 and len(words(line)) <= 3
    # A counter that a remark brings in mid-line, after a progress bar, is not this line's.
    remarked = {2 * i - 1 for i, text in enumerate(texts) if _REMARK.search(text)}
    first = min(metrics.values(), default=len(texts) * 2)
    return LineFormat(
        counters=tuple(
            (at, unit) for unit, at in counters.items() if at < first or at not in remarked
        ),
        metrics=tuple((at, name) for name, at in metrics.items()),
        heading="".join(_FREE_SPLIT.findall(line)[-1:]) if is_heading else "",
        is_remark=bool(_REMARK.search(opening)),
        announces_repeat=bool(_FOOTER.search(line)),
    )


def _label(text: str, previous: str) -> str:
    """The name that `text` gives to the number after it, if any."""
    if text.strip() in (":", "=") and (found := _POSTPONED.fullmatch(previous)):
        return found[1]  # "Loss after epoch 3: 0.41"
    if not (found := _LABEL.search(text)):
        return ""
    label = found[1].rstrip(".-/")
    last = label.split()[-1]
    if counter_unit(last):
        return label
    telling = metric(last).known or metric(last).split or is_learning_rate(last)
    if text.rstrip().endswith("[") or not (found[2] or telling):
        return ""
    stem, _, ending = previous.rpartition(" ")
    if label.casefold() in SPLITS and ending.casefold() in SPLITS and stem:
        return f"{stem} {label}"  # "Loss train 0.3 valid 0.4"
    return label


def _leading_counter(before: str, after: str) -> str | None:
    """The unit of a bare number that opens a line."""
    if (before == "[" and after.startswith("]")) or (not before and re.match(r":\s", after)):
        return "iteration"  # "[12]" from XGBoost and LightGBM, "12:" from CatBoost
    return "epoch" if before == "[" and after.strip() in (",", "/") else None


def _name(label: str, split: str) -> str:
    """A label, with the split that an earlier word set: "val Loss: 0.3 Acc: 0.9"."""
    return f"{split} {label}" if split and not metric(label).split else label
