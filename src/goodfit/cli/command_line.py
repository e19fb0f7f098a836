"""The command as it was typed, to be shown and to be run again with other options."""

import shlex
import sys
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class CommandLine:
    arguments: tuple[str, ...]

    @staticmethod
    def typed() -> "CommandLine":
        return CommandLine(tuple(sys.argv[1:]))

    def __str__(self) -> str:
        return shlex.join(["goodfit", *self.arguments])

    def plus(self, *options: str) -> "CommandLine":
        """With `options` at the end, or before a "--", after which nothing is an option."""
        end = (*self.arguments, "--").index("--")
        return CommandLine((*self.arguments[:end], *options, *self.arguments[end:]))

    def without(self, option: str, where: Callable[[str], bool] = bool) -> "CommandLine":
        """Without each `option VALUE` or `option=VALUE` whose value meets the test."""
        kept, rest = [], list(self.arguments)
        while rest:
            name, joined, value = rest[0].partition("=")
            if name == option and where(value if joined else "".join(rest[1:2])):
                del rest[: 1 if joined else 2]
            else:
                kept.append(rest.pop(0))
        return CommandLine(tuple(kept))
