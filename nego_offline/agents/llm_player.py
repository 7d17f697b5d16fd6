"""A prompted language model as an opponent. It plays in words, which the shipped reader reads."""

from collections import Counter
from typing import Any

import numpy as np

from ..core.bargaining import Act
from ..core.game import Array
from ..core.player import ExternalPlayer
from ..core.turn import Move, Turn
from ..errors import NegoError
from ..language.llm import LanguageModel
from ..language.reader import read_text

LLM = "llm"  # its name as an opponent


class LLMPlayer(ExternalPlayer):
    """It sees its own brief alone. A message that makes no sure and legal move counts as talk."""

    name = LLM

    def __init__(self, llm: LanguageModel) -> None:
        self._llm, self.failures = llm, Counter()

    def move(self, game: Any, state: Any, memory: Array, rng: np.random.Generator) -> Array:
        if not game.spec.language:
            raise NegoError(f"The {game.name} game has no words, so a language model cannot play it.")
        return np.array([self._move(game, state.take(np.array([row])), rng) for row in range(len(memory))])

    def _move(self, game: Any, state: Any, rng: np.random.Generator) -> int:
        language, seat, turns = game.spec.language, int(state.seat[0]), int(state.turn[0])
        brief = language.brief.of_scenario(game, state.scenarios[0])[seat]
        context, speaker = brief.context(), language.speaker({}, {})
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
        if (text := self._llm.ask(messages, temperature=0.7, seed=int(rng.integers(2**31)))) is None:
            self.failures["no answer from the language model"] += 1
            return Act.QUIT
        turn, legal = read_text(language.reader, 0, text, context), game.legal(state)[0]
        action = Act.TALK if turn.in_doubt else brief.action(game, turn)
        return (
            action
            if legal[game.as_actions(state, np.array([action]))[0]]
            else Act.TALK
            if legal[Act.TALK]
            else Act.QUIT
        )
