"""A prompted language model as an opponent. It plays in words, which the shipped reader reads."""

from collections import Counter
from typing import Any

import numpy as np

from ..core.bargaining import Act
from ..core.game import Array
from ..core.player import ExternalPlayer
from ..core.turn import Move, Turn
from ..errors import NegoError
from ..language.dialogue import read_text
from ..language.llm import LanguageModel, NoAnswer

LLM = "llm"  # the language model's name as an opponent
TIMEOUT = 120.0  # seconds for a move, since nobody waits for it, and a model may think
MOST_FAILURES = 3  # failures in a row, after which the results would be meaningless


class LLMPlayer(ExternalPlayer):
    """A language model that sees only its own brief. A message with no clear, legal move counts as talk."""

    name = LLM

    def __init__(self, llm: LanguageModel) -> None:
        self._llm, self.failures = llm, Counter()
        self._failed_in_a_row = self.messages = self.without_move = 0

    def move(self, game: Any, state: Any, memory: Array, rng: np.random.Generator) -> Array:
        if not game.spec.language:
            raise NegoError(f"The {game.name} game has no words, so a language model cannot play it.")
        return np.array([self._move(game, state.take(np.array([row])), rng) for row in range(len(memory))])

    def _move(self, game: Any, state: Any, rng: np.random.Generator) -> int:
        language, seat, turns = game.spec.language, int(state.seat[0]), int(state.turn[0])
        brief = language.brief.of_scenario(game, state.scenarios[0])[seat]
        context, speaker = brief.first_context(), language.speaker({}, {})
        task = (
            f"You are negotiating. {brief.introduction()}\nGet the best deal that you can within "
            f"{game.rounds} rounds. "
            'Be brief: make an offer, say "deal" to accept theirs, or say "no deal" to leave.'
        )
        messages = [
            {"role": "system", "content": task},
            *[{"role": "user", "content": "Please begin."}] * (not seat),
        ]
        for at, (act, offer) in enumerate(zip(*game.acts_and_offers(state.moves[0, :turns]), strict=True)):
            side, act = int(at % 2 != seat), Act(act)
            move = Move(act.label, brief.offer_at(game, offer) if act >= Act.PROPOSE else None)
            text = speaker(side, move, context, rng)
            context = context.after(
                Turn(side, text, move.act, context.intent_of_move(side, move), move.offer)
            )
            messages.append({"role": "user" if side else "assistant", "content": text})
        if (text := self._answer(messages, rng)) is None:
            return Act.QUIT
        turn, legal = read_text(language.reader, 0, text, context).turn, game.legal(state)[0]
        action = Act.TALK if turn.in_doubt else brief.action(game, turn)
        is_move = action != Act.TALK and legal[game.as_actions(state, np.array([action]))[0]]
        self.messages, self.without_move = self.messages + 1, self.without_move + (not is_move)
        return action if is_move else Act.TALK if legal[Act.TALK] else Act.QUIT

    def _answer(self, messages: list[dict[str, str]], rng: np.random.Generator) -> str | None:
        """Return the language model's message, or None if it forfeits."""
        try:
            text = self._llm.answer(messages, temperature=0.7, seed=int(rng.integers(2**31)))
        except NoAnswer as error:
            self._failed_in_a_row += 1
            if self._failed_in_a_row == MOST_FAILURES:
                raise NegoError(
                    f"The opponent gave no answer {MOST_FAILURES} times running. {error}"
                ) from error
            self.failures[str(error).rstrip(".")] += 1
            return None
        self._failed_in_a_row = 0
        return text
