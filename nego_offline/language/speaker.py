"""The speaker of the built-in games."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.context import Context
from ..core.language import Reader, Templates
from ..core.turn import CLARIFY, Move
from ..errors import NegoError


@dataclass(frozen=True)
class TemplateSpeaker:
    """A speaker that says the first of a game's wordings that reads back as the very move."""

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
        raise NegoError(
            f"The agent has no words for its move ({move.act}). Is an item named like an everyday word?"
        )
