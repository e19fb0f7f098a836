"""Some topics of the tour, as one result."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from goodfit.core.errors import InputError, unknown_name
from goodfit.demo.example import Example
from goodfit.demo.topics import CLOSING, DEFINITIONS, TOPICS
from goodfit.show.page import Block, Chart, Contents, Page, Section, Text
from goodfit.show.result import Result


def topics_for(topic: str | None) -> list[str]:
    """The topic that was named, or else all that can run here."""
    has_torch = find_spec("torch") is not None
    if topic is None:
        return [name for name in TOPICS if has_torch or name != "network"]
    if topic.lower() not in TOPICS:
        raise unknown_name("topic", topic, TOPICS)
    if topic.lower() == "network" and not has_torch:
        raise InputError("This topic needs PyTorch. Install it with: pip install torch")
    return [topic.lower()]


@dataclass(frozen=True, repr=False)
class Tour(Result):
    examples: Mapping[str, Example]

    def page(self, pictures: bool = True) -> Page:
        # The terminal gives each topic's name, by which the command shows it alone.
        sections = [
            Section(
                TOPICS[name][0] + ("" if pictures else f" ({name})"),
                [Text(example.explanation), *example.pictures],
            )
            for name, example in self.examples.items()
        ]
        opening: list[Block] = [*map(Text, DEFINITIONS)]
        if len(sections) > 1:
            sections.append(Section("In short", [*map(Text, CLOSING)]))
            opening.append(Contents())
        hint = "" if pictures else " Add --report tour.html to see every picture in full."
        return Page(
            "TOUR", f"Overfitting and its cures, computed live.{hint}", "neutral", opening, sections
        )

    def chart(self) -> Chart:
        return next(iter(self.examples.values())).chart

    def _fields(self) -> Mapping[str, Any]:
        return {"topics": {name: example.explanation for name, example in self.examples.items()}}


def run_tour(names: Sequence[str], progress: Callable[[str, int, int], None]) -> Tour:
    examples = {}
    for done, name in enumerate(names):
        progress("Computing the tour", done, len(names))
        module, _, function = TOPICS[name][1].partition(".")
        # Some topics fit badly on purpose, and the solvers would say so.
        with warnings.catch_warnings(action="ignore"):
            examples[name] = getattr(import_module(f"goodfit.demo.{module}"), function)()
    return Tour(examples)
