"""Draws messages from a grammar.

`[name]` opens a rule, whose lines are its alternatives. In a line `<name>` calls a rule, `(a|b|)` is a
choice, and `{slot}` is filled from the situation. `[=reading weight occasions]` opens a rule of whole
messages: what they mean, how often they are drawn, and what they may answer.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from random import Random
from typing import NamedTuple


class Kind(NamedTuple):
    """A kind of whole message."""

    reading: str
    weight: float
    occasions: list[str]
    lines: list[str]


class Grammar:
    """The rules in some files."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self.kinds: list[Kind] = []
        self._rules: dict[str, list[str]] = defaultdict(list)
        for line in (line for path in paths for line in path.read_text(encoding="utf-8").splitlines()):
            if line.startswith("[="):
                reading, weight, *occasions = line[2:-1].split()
                self.kinds.append(Kind(reading, float(weight), occasions, lines := []))
            elif line.startswith("["):
                lines = self._rules[line[1:-1]]
            elif line and not line.startswith("# "):
                lines.append(line)

    def expand(self, line: str, slot: Callable[[str], str], rng: Random) -> str:
        while (
            chosen := re.sub(r"\(([^()]*)\)", lambda choice: rng.choice(choice[1].split("|")), line)
        ) != line:
            line = chosen
        line = re.sub(
            r"<([\w ]+)>", lambda call: self.expand(rng.choice(self._rules[call[1]]), slot, rng), line
        )
        return re.sub(r"\{([\w ]+)\}", lambda name: slot(name[1]), line)
