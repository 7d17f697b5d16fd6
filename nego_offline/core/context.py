"""The public state of a dialogue: the offers and messages so far."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Generic, Self, TypeVar

from .turn import AGREE, CONFIRM, Move, Notes, Turn

Offer = TypeVar("Offer")
PLAIN_INTENTS = {"accept": "agree", "reject": "refuse", "talk": "ask", "quit": "quit"}
REMEMBERED = 60  # turns


@dataclass(frozen=True, kw_only=True)
class Context(Generic[Offer]):
    """A dialogue's offers and latest messages, for reading and writing text. It holds nothing private."""

    openings: tuple[Offer | None, Offer | None] = (None, None)  # by speaker
    offers: tuple[Offer | None, Offer | None] = (None, None)  # the latest, by speaker
    proposer: int | None = None  # whose offer stands
    recent: tuple[Turn, ...] = ()
    without_last: Self | None = None  # the context before the last turn, while that turn is in doubt
    in_question: Turn | None = None  # the turn that the last message asks to confirm
    warning: str = ""  # "deadline" or "patience", where the side to speak is to warn that it will leave
    handshake: bool = False  # whether the side to speak is to ask for a deal on its offer
    notes: Notes = field(default_factory=Notes)  # on the message that the side to speak is to answer
    facts: Mapping[str, str] = field(default_factory=dict)  # what the agent may say when it is asked

    @property
    def last(self) -> Turn | None:
        return self.recent[-1] if self.recent else None

    @property
    def settled(self) -> Self:
        """The context without the last turn's offer, if that is in doubt."""
        return replace(self.without_last, recent=self.recent) if self.without_last else self

    def mirror(self, offer: Offer) -> Offer:
        """The same deal, as the other side would propose it."""
        return offer

    def as_logged(self, texts: Iterable[str]) -> Self:
        """Return the context with details that only the logged texts give, such as the currency."""
        return self

    def after(self, turn: Turn) -> Self:
        recent = (*self.recent[1 - REMEMBERED :], turn)
        if turn.intent == CONFIRM and self.without_last:  # an offer that awaits confirmation does not stand
            return replace(self.without_last, recent=recent, in_question=self.last)
        before = replace(self, without_last=None) if turn.in_doubt else None
        if turn.offer is None:
            return replace(self, recent=recent, without_last=before, in_question=None)

        def put(pair: tuple[Offer | None, Offer | None], offer: Offer) -> tuple[Offer | None, Offer | None]:
            return (pair[0], offer) if turn.speaker else (offer, pair[1])

        return replace(
            self,
            openings=put(self.openings, self.openings[turn.speaker] or turn.offer),
            offers=put(self.offers, turn.offer),
            proposer=turn.speaker,
            recent=recent,
            without_last=before,
            in_question=None,
        )

    def position(self, speaker: int) -> Offer | None:
        """Return a speaker's last offer or, in some games, the one it posted before the dialogue."""
        return self.offers[speaker]

    def offered_to(self, speaker: int) -> Offer | None:
        """The other side's last offer, from the side of `speaker`."""
        theirs = self.offers[1 - speaker]
        return None if theirs is None else self.mirror(theirs)

    def standing(self, speaker: int) -> Offer | None:
        return self.offers[speaker] if self.proposer == speaker else self.offered_to(speaker)

    def acceptable(self, speaker: int) -> Offer | None:
        """Return the offer that a yes from `speaker` takes: the partner's, or its own if just accepted."""
        accepted = self.last is not None and self.last.move.act == "accept" and self.last.speaker != speaker
        return self.standing(speaker) if accepted or self.proposer != speaker else None

    def role(self, speaker: int) -> str:
        """The speaker's role, in a game whose sides differ."""
        return ""

    def heading(self, speaker: int) -> str:
        """Return the heading that tells this speaker, on a web page, what is being negotiated."""
        return ""

    def setting(self, speaker: int) -> str:
        """Describe, for a language model, what this speaker is negotiating and what an offer is."""
        return ""

    def offer_schema(self) -> dict[str, Any]:
        """The JSON Schema of an offer."""
        return {}

    def is_surprising(self, speaker: int, offer: Offer) -> bool:
        """Whether an offer is probably a mistake, so the other side should confirm it before accepting."""
        return False

    def is_aside(self, turn: Turn, notes: Notes) -> bool:
        """Whether a message without an offer can be answered by repeating one's offer, with no new move."""
        return self.offers[1 - turn.speaker] is not None

    def intent_of(self, speaker: int, offer: Offer) -> str:
        if offer == self.offers[speaker]:
            return "insist"
        return "counter" if self.proposer == 1 - speaker else "propose"

    def intent_of_move(self, speaker: int, move: Move) -> str:
        if self.handshake:
            return AGREE
        return PLAIN_INTENTS[move.act] if move.offer is None else self.intent_of(speaker, move.offer)

    def assent(self, speaker: int, text: str) -> Turn:
        """The move that a yes makes."""
        if self.acceptable(speaker):
            return Turn(speaker, text, "accept", "agree")
        # "Fine, then", once one's own offer has been turned down, gives in to the other side's.
        last, theirs = self.last, self.offered_to(speaker)
        if theirs and last and last.act == "reject" and last.speaker != speaker:
            return Turn(speaker, text, "propose", "agree", theirs)
        return Turn(speaker, text, "talk", "agree")
