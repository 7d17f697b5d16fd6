"""chat."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ..agents.conversation import Conversation
from ..agents.explain import LEVELS, Option, top_moves
from ..agents.model import Model, as_model
from ..agents.pool import Entrant, find_player
from ..core.language import Brief
from ..core.turn import UNCLEAR, Turn
from ..display import labelled, markdown, printable
from ..errors import NegoError
from ..files import Place
from ..language.llm import LanguageModel, as_language_model
from ..language.phrases import MAX_MESSAGE
from ..logs.writer import TalkLog
from ..progress import listener
from .inputs import given

LEAVING = "No deal. Goodbye."


def chat(
    model: Model | Place | None = None,
    *,
    brief: Brief | Place | None = None,
    player: Entrant = None,
    role: str | None = None,
    listing_price: float | None = None,
    target: float | None = None,
    title: str | None = None,
    currency: str | None = None,
    facts: Mapping[str, str] | None = None,
    context: Mapping[str, Any] | None = None,
    stock: int | None = None,
    counts: Mapping[str, int] | None = None,
    values: Mapping[str, float] | None = None,
    agent_values: Mapping[str, float] | None = None,
    first: Literal["agent", "you"] = "agent",
    minimum: float | None = None,
    firmness: float | None = None,
    style: str | None = None,
    alpha: float | None = None,
    deadline: int | None = None,
    wordings: Place | None = None,
    llm: LanguageModel | str | None = None,
    llm_model: str | None = None,
    explain: bool = False,
    log: Place | None = None,
    seed: int | None = None,
    ask: Callable[[str], str] = input,
    say: Callable[[str], None] | None = None,
) -> Conversation:
    """Negotiate with a model at the keyboard, or through `ask` and `say`. Terms not given are random.

    If a `player` is given, it chooses the moves, and the model only supplies scenarios and wordings.
    `brief` is the agent's side of a contract, or its file. Without a `model`, the ready one plays that brief.
    """
    if model is None and brief is None:
        raise NegoError("Name a model with --model, or a contract's brief with --brief.")
    model = as_model("terms" if model is None else model)
    if first not in ("agent", "you") or (player and explain):
        raise NegoError('--first is "agent" or "you", and --explain cannot look into a --player.')
    listener().label(model.card.simulated)
    say = say or (lambda text: print(labelled(printable(text), model.card.simulated)))
    terms = given(
        role=role, listing_price=listing_price, target=target, title=title, currency=currency, facts=facts
    )
    terms |= given(context=context, stock=stock)
    terms |= given(counts=counts, values=values, agent_values=agent_values, brief=brief)
    agent, user = _briefs(model, terms, seed)
    choices = given(firmness=firmness, style=style, alpha=alpha, deadline=deadline, wordings=wordings)
    choices |= given(llm=as_language_model(llm, llm_model))
    talk = model.negotiate(agent, seed, minimum, player=player and find_player(player, model.game), **choices)
    talk_log = TalkLog(Path(log), ("agent", "user"), (agent, user)) if log else None

    def answer(text: str | None) -> None:
        turn = talk.reply(text)
        if text is not None:
            say(_reading_text(talk.turns[-2], user))
        if explain and (choice := talk.choice_at(-1)):
            say(_options_text(top_moves(model, choice, agent)))
        say(f"agent> {turn.text}")

    say(f'{user.introduction()}\nSay "deal" to accept an offer. "No deal" or Ctrl-D leaves.\n')
    took_part = False
    try:
        if first == "agent":
            answer(None)
        while not talk.done:
            # A log's cells have a maximum length too. A message that is cut here was too long to read anyway.
            if text := ask("you> ").strip()[: 2 * MAX_MESSAGE]:
                took_part = True
                answer(text)
    except (EOFError, KeyboardInterrupt):
        say("")
        talk.reply(LEAVING)
    no_deal = f"No deal. You and the agent both earn {model.game.no_deal_payoff * agent.unit:.3g}."
    say("\n" + (agent.deal_text(user, talk.deal) if talk.deal else no_deal))
    if talk_log and took_part:
        talk_log.append(talk.turns, (talk.deal, talk.deal and agent.first_context().mirror(talk.deal)))
        say(f"Added the talk to {log}.")
    return talk


def _briefs(model: Model, terms: dict[str, Any], seed: int | None) -> tuple[Brief, Brief]:
    """The agent's brief and the user's: the given terms, and the rest from one of the model's scenarios."""
    if not (language := model.game.spec.language):
        raise NegoError(
            f"{model.name} plays the {model.game.name} game, which has no words to chat in. "
            "Watch it with `nego demo`, or play it from Python."
        )
    if unknown := sorted(terms.keys() - set(known := language.brief.chat_terms)):
        raise NegoError(
            f"{model.path} plays the {model.game.name} game, which has no {unknown[0].replace('_', ' ')}. "
            f"Its scenario is set by --{', --'.join(known).replace('_', '-')}."
        )
    rng = np.random.default_rng(seed)
    drawn = model.scenarios[rng.integers(len(model.scenarios))]
    briefs = language.brief.of_scenario(model.game, np.array(drawn["scenario"]), drawn["title"])
    seat = model.game.own_seats(np.array([drawn["scenario"]]), np.array([rng.choice([0, 1])]))[0]
    return briefs[seat].amended(briefs[1 - seat], **terms)


def _reading_text(turn: Turn, brief: Brief) -> str:
    if turn.intent == UNCLEAR and not turn.in_doubt:
        return "  (read as: talk, unclear: no move, or a share or price that cannot be)"
    terms = "" if turn.offer is None else f": {brief.describe(turn.offer, 'you ')}"
    condition = f", on the condition {turn.condition!r}" if turn.condition else ""
    return f"  (read as: {turn.act}, {turn.intent}{terms}{condition})"


def _options_text(options: list[Option]) -> str:
    rows = [
        [move, f"{chance:.2f}", *(f"{points:.1f}" for points in returns)] for move, chance, returns in options
    ]
    quantiles = [f"{level:.0%} quantile of return" for level in LEVELS] if options[0].returns else []
    return markdown(["the agent's top moves", "probability", *quantiles], rows)
