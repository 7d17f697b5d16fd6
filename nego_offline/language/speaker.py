"""The speaker of the built-in games, and the templates that it draws from people's messages."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.context import Context
from ..core.language import Reader, Templates
from ..core.turn import CLARIFY, Move
from ..errors import NegoError

MIN_USES = 2  # what only one person said may be rude, personal or misread
MAX_PER_KEY = 60
RETRIEVED = 6  # mined wordings tried before the built-in one


@dataclass(frozen=True)
class TemplateSpeaker:
    """A speaker that says the first of a game's wordings that its reader reads as the intended move."""

    reader: Reader
    wordings: Callable[[int, Move, Any, Templates, np.random.Generator], Iterable[str]]
    not_understood: str
    templates: Templates

    def __call__(self, speaker: int, move: Move, context: Context, rng: np.random.Generator) -> str:
        if move == CLARIFY:
            return self.not_understood
        for text in self.wordings(speaker, move, context, self.templates, rng):
            turn = self.reader(speaker, text, context)
            if Move(turn.act, turn.offer) == move:
                return text
        hint = "Is an item named like an everyday word?"
        raise NegoError(f"The agent has no words for its move ({move.act}). {hint}")


def commonest(wordings: Iterable[tuple[str, str]]) -> Templates:
    """Count (occasion, template) pairs, and keep the commonest templates of each occasion."""
    uses: dict[str, Counter[str]] = defaultdict(Counter)
    for key, template in wordings:
        uses[key][_tidy(template)] += 1
    return {
        key: {template: count for template, count in counted.most_common(MAX_PER_KEY) if count >= MIN_USES}
        for key, counted in sorted(uses.items())
    }


def retrieve(templates: Templates, key: str, rng: np.random.Generator) -> list[str]:
    """Draw a few of an occasion's templates, the commoner the likelier."""
    uses = templates.get(key, {})
    keys = np.log(list(uses.values())) / 2 + rng.gumbel(size=len(uses))
    wordings = list(uses)
    return [wordings[index] for index in np.argsort(-keys)[:RETRIEVED]]


def _tidy(template: str) -> str:
    """Undo a corpus's tokenising, and its letter case."""
    template = re.sub(r" +([.,!?])", r"\1", " ".join(template.lower().split()))
    template = re.sub(r"\bi\b|(?:^|(?<=[.!?] ))[a-z]", lambda letter: letter[0].upper(), template)
    return template if template[-1] in ".!?" else template + "."
