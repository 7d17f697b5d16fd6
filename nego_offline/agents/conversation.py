"""A live negotiation: a thin shell that keeps a talk's state, its parts and its clock."""

import warnings
from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import Any, Self

import numpy as np

from ..core.game import MOST_ROUNDS, Array
from ..core.language import Brief, Language, Reader, Speaker, Wordings, plain
from ..core.mandate import Mandate
from ..core.player import Player, name_of
from ..core.registry import language_of, require_firmness
from ..core.turn import Move, Turn
from ..core.view import View
from ..errors import BadField, NegoError, checking, require_whole
from ..files import Place
from ..language.llm import LanguageModel, LLMReader, LLMSpeaker
from ..language.reader import LearnedReader
from ..language.wordings import owners_wordings
from ..talk.agent import memory_of
from ..talk.events import AGENT, PARTNER, AgentSpoke, Amended, HandedBack, Reason, TookOver
from ..talk.hearing import Message
from ..talk.parts import Choice, Menu, Parts, choice_in, stream_state
from ..talk.saved import pack, unpack
from ..talk.state import Setup, State, fold
from ..talk.step import End, FollowUp, FromOwner, FromPartner, Request, Verdict, step
from .adapters import as_player

Clock = Callable[[], datetime]
SYSTEM_CLOCK: Clock = partial(datetime.now, UTC)


def timestamp(clock: Clock) -> str:
    return clock().isoformat(timespec="seconds")


class Conversation:
    """One negotiation in words or structured moves. `Model.negotiate` starts one, and so can any player.

    A call that raises, as one with an illegal move does, leaves the conversation as it was.

    Attributes:
        state: The conversation's current state, with its log as `state.events`.
    """

    def __init__(
        self,
        brief: Brief,
        player: Player | Callable[[Array, Array], Any],
        seed: int | None = None,
        minimum: float | None = None,
        *,
        firmness: float | None = None,
        reader: Reader | None = None,
        speaker: Speaker | None = None,
        model: Any = None,
        deadline: int | None = None,
        wordings: Place | Mapping[str, Any] | None = None,
        llm: LanguageModel | None = None,
        approval: bool = False,
        clock: Clock = SYSTEM_CLOCK,
    ) -> None:
        """Use the game, reader and wordings of `model`. Without a model, build a game to fit the brief."""
        model, minimum = _lender(model, player), plain(minimum)
        language = _language(brief, model)
        wordings = owners_wordings(wordings, language.wordings()) if wordings else {}
        self._given = wordings, player, model, reader, speaker, llm
        self.parts = _assemble(brief, minimum, *self._given)
        if deadline is not None:
            with checking("deadline"):
                require_whole("The deadline, in turns,", deadline, 2, 2 * MOST_ROUNDS)
        rng, game = np.random.default_rng(seed), self.parts.game
        if lacking := ", ".join(brief.lacks(game)):
            warnings.warn(f"The brief's context has no {lacking}, so the average is played.", stacklevel=3)
        if mandate := _draw_mandate(getattr(player, "mandate", None), plain(firmness), game, rng):
            _require_reachable(brief, minimum, self.parts)
        names = _names(model=model, player=player, reader=reader, speaker=speaker)
        turns = game.deadline if deadline is None else int(deadline)
        setup = Setup(game.name, brief, minimum, mandate, turns, approval, wordings, stream_state(rng), names)
        self.state: State = fold(setup)
        self._clock = clock

    @property
    def brief(self) -> Brief:
        return self.state.setup.brief

    @property
    def turns(self) -> list[Turn]:
        """Both sides' messages, the agent's as speaker 0."""
        return self.state.turns

    @property
    def done(self) -> bool:
        """Whether the conversation is over."""
        return self.state.done

    @property
    def deal(self) -> Any:
        """The agent's agreed share, the price or the terms; None without a deal."""
        return copy(self.state.deal)

    @property
    def decision(self) -> View | None:
        """What the player saw for the latest reply, or None where a rule gave that reply."""
        choice = self.choice_at(-1) if self.turns else None
        return choice.view if choice else None

    def reply(self, text: Message) -> Turn:
        """Answer a text, a list of texts or a move. Pass None to let the agent open, or later to skip a turn.

        If the owner is to answer instead, the returned turn has no text.
        """
        if not self.done:
            self._step(FromPartner, text)
        last = self.turns[-1]
        return last if last.speaker == AGENT else Turn(AGENT, "", "talk", "waiting")

    def take_over(self) -> None:
        """Silence the agent, so that the owner can `write`."""
        self._step(TookOver)

    def write(self, text: str | None = None, move: Move | None = None, past_minimum: bool = False) -> None:
        """Speak as the owner. Text without a move is read for an offer; a move without text is worded."""
        self._step(FromOwner, text, move, past_minimum)

    def hand_back(self) -> None:
        """Put the agent in charge again. It answers the partner, if the partner spoke last."""
        self._step(HandedBack)

    def settle(self, approved: bool, deal: Any = None) -> None:
        """Approve the pending deal, or end without a deal. `deal` is the one that the owner saw."""
        self._step(Verdict, approved, deal)

    def amend(self, brief: Brief, minimum: float | None, shortage: Reason | None = None) -> None:
        """Use a new brief and minimum from the next move. Offers already made still stand."""
        parts, minimum = self.parts, plain(minimum)
        if (brief, minimum) != (self.brief, self.state.setup.minimum):
            parts = _assemble(brief, minimum, *self._given)
            _require_same_terms(self.state, brief)
        self._step(Amended, brief, minimum, shortage)
        self.parts = parts

    def end(self, reason: Reason) -> None:
        """End the conversation without a deal, and tell the partner why."""
        self._step(End, reason)

    def follow_up(self, text: str, by_owner: bool = False) -> None:
        """Add a message after a deal. It is not read for a move, and changes nothing."""
        self._step(FollowUp, AGENT if by_owner else PARTNER, text)

    def save(self) -> dict[str, Any]:
        """The conversation as plain JSON. It holds the agent's brief and threshold, so keep it private."""
        return pack(self.state)

    @classmethod
    def restore(
        cls,
        saved: Mapping[str, Any],
        player: Any,
        *,
        reader: Reader | None = None,
        speaker: Speaker | None = None,
        model: Any = None,
        llm: LanguageModel | None = None,
        clock: Clock = SYSTEM_CLOCK,
    ) -> Self:
        """Restore a saved conversation, to continue as the original would. Pass the same parts as before."""
        talk, state, model = cls.__new__(cls), unpack(saved), _lender(model, player)
        setup = state.setup
        for part, given in _names(model=model, player=player, reader=reader, speaker=speaker).items():
            if set(given).isdisjoint(used := setup.parts[part]):
                raise NegoError(
                    f"The saved conversation belongs to another {part}: {used[0]}, not {given[0]}."
                )
        talk._given = setup.wordings, player, model, reader, speaker, llm
        talk.parts = _assemble(setup.brief, setup.minimum, *talk._given)
        talk.state, talk._clock = state, clock
        return talk

    def choice_at(self, turn: int) -> Choice | None:
        """Return the player's choice at that index of `turns`, or None if the player was not consulted."""
        said = self.state.spoken[turn]
        if not (isinstance(said, AgentSpoke) and said.reason.asked_player):
            return None
        earlier = next(at for at, event in enumerate(self.state.events) if event is said)
        then, parts = fold(self.state.start, self.state.events[:earlier]), self.parts
        if then.setup != self.state.setup:
            parts = _assemble(then.setup.brief, then.setup.minimum, *self._given)
        return choice_in(then, parts, memory_of(then))

    def move_of(self, action: int) -> Move:
        """An action id as a move."""
        choices = map(self.choice_at, reversed(range(len(self.turns)))) if self.brief.offers_vary else ()
        latest = next(filter(None, choices), None)
        return (latest.menu if latest else self.parts.menu).move(self.parts.game, action)

    def _step(self, kind: Callable[..., Request], *given: Any) -> None:
        request = kind(timestamp(self._clock), *given)
        self.state, _ = step(self.state, request, self.parts)


def converse(opener: Conversation, other: Conversation) -> list[Turn]:
    """Let two agents talk to the end, each hearing only the other's words, and return what they said."""
    said = [opener.reply(None)]
    while not (opener.done or other.done):
        said.append((opener, other)[len(said) % 2].reply(said[-1].text))
    (opener, other)[len(said) % 2].reply(said[-1].text)
    return said


def _lender(model: Any, player: Any) -> Any:
    """The model that lends its game and wordings: the given one, or else the player if it is one."""
    return model or (player if hasattr(player, "negotiate") else None)


def _language(brief: Brief, model: Any) -> Language:
    language = model.game.spec.language if model else language_of(brief)
    if not (language and isinstance(brief, language.brief)):
        raise NegoError(f"This model plays {model.game.name}, and cannot use a {type(brief).__name__}.")
    return language


def _assemble(
    brief: Brief,
    minimum: float | None,
    wordings: Wordings,
    player: Any,
    model: Any,
    reader: Reader | None,
    speaker: Speaker | None,
    llm: LanguageModel | None,
) -> Parts:
    language, game = _language(brief, model), model.game if model else brief.game()
    if model and model.plays(fitted := brief.fit(game)):
        game = fitted
    with checking("minimum"):
        floor = brief.floor(minimum)
    if game.no_deal_payoff:
        floor = max(floor, game.no_deal_payoff * brief.unit)
    trusted = not (reader in (None, language.reader) or isinstance(reader, LearnedReader))
    reader = reader or (model.reader if model else language.reader)
    speaker = speaker or language.speaker(model.templates if model else {}, wordings)
    warmed = language.reader if trusted else reader  # so that the first reply is quick too
    warmed(AGENT, "Hello.", brief.first_context())
    if llm:
        reader, speaker = (
            LLMReader(llm, reader, brief.checked_offer),
            LLMSpeaker(llm, speaker, language.reader),
        )
    menu = Menu.of(brief, game, game.init(brief.scenario(game)[None]))
    return Parts(game, as_player(player, game), reader, speaker, trusted, floor, menu)


def _draw_mandate(own: Any, firmness: float | None, game: Any, rng: np.random.Generator) -> Mandate | None:
    """Return the player's mandate, or a default one, with this conversation's firmness and luck; or None."""
    own = own if isinstance(own, Mandate) else None
    if firmness is not None:
        with checking("firmness"):
            require_firmness(firmness, game)
    if not (own or firmness):
        return None
    mandate = replace(own or Mandate(), luck=rng.random())
    return mandate if firmness is None else replace(mandate, firmness=float(firmness))


def _require_reachable(brief: Brief, minimum: float | None, parts: Parts) -> None:
    offers, worths = parts.menu
    if parts.floor > np.nanmax(worths):
        best = brief.describe(offers[np.nanargmax(worths)])
        raise BadField(f"No deal can meet the minimum of {minimum:g}: its best offer is {best}.", "minimum")


def _require_same_terms(state: State, brief: Brief) -> None:
    def terms(brief: Brief) -> Any:
        context = brief.first_context()
        offers = [brief.describe(turn.offer) for turn in state.turns if turn.offer is not None]
        return context.role(AGENT), context.offer_schema(), offers

    if terms(brief) != terms(state.setup.brief):
        raise BadField("A talk keeps its role, its currency and the terms that it is about.", "brief")


def _names(**parts: Any) -> dict[str, list[str]]:
    """Each part's fingerprint or name, and any other names; "default" if it was not replaced."""
    return {
        role: [getattr(part, "fingerprint", name_of(part or "default")), *getattr(part, "other_names", ())]
        for role, part in parts.items()
    }
