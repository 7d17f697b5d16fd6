"""What the dialogue so far has put on the table."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Generic, Self, TypeVar

from .turn import AGREE, CONFIRM, Move, Notes, Turn

Offer = TypeVar("Offer")
PLAIN_INTENTS = {"accept": "agree", "reject": "refuse", "talk": "ask", "quit": "quit"}
REMEMBERED = 60  # turns


@dataclass(frozen=True, kw_only=True)
class Context(Generic[Offer]):
    """The offers and the latest messages of a dialogue: all that words rest on, and nothing private."""

    openings: tuple[Offer | None, Offer | None] = (None, None)  # by speaker
    offers: tuple[Offer | None, Offer | None] = (None, None)  # the latest
    proposer: int | None = None  # whose offer stands
    recent: tuple[Turn, ...] = ()
    without_last: Self | None = None  # kept while the last turn is in doubt
    in_question: Turn | None = None  # the turn that the last one asks about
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
        """The context with what a logged dialogue's words show and its scenario lacks, such as a currency."""
        return self

    def after(self, turn: Turn) -> Self:
        recent = (*self.recent[1 - REMEMBERED :], turn)
        if turn.intent == CONFIRM and self.without_last:  # what is asked about leaves the table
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
        """What a speaker is known to ask: its last offer, or in some games one that was posted before."""
        return self.offers[speaker]

    def offered_to(self, speaker: int) -> Offer | None:
        """The other side's last offer, from the side of `speaker`."""
        theirs = self.offers[1 - speaker]
        return None if theirs is None else self.mirror(theirs)

    def standing(self, speaker: int) -> Offer | None:
        return self.offers[speaker] if self.proposer == speaker else self.offered_to(speaker)

    def acceptable(self, speaker: int) -> Offer | None:
        """What a yes from `speaker` agrees to: the other side's offer, or its own once accepted."""
        accepted = self.last is not None and self.last.move.act == "accept" and self.last.speaker != speaker
        return self.standing(speaker) if accepted or self.proposer != speaker else None

    def role(self, speaker: int) -> str:
        """The speaker's role, in a game whose sides differ."""
        return ""

    def heading(self, speaker: int) -> str:
        """What is negotiated, as a page tells the person who is that speaker."""
        return ""

    def setting(self, speaker: int) -> str:
        """What is negotiated and what an offer is, as a language model is told about a speaker."""
        return ""

    def offer_schema(self) -> dict[str, Any]:
        """The JSON Schema of an offer."""
        return {}

    def is_surprising(self, speaker: int, offer: Offer) -> bool:
        """Whether an offer is likelier a slip than meant, so that the other side should ask before a yes."""
        return False

    def is_aside(self, turn: Turn, notes: Notes) -> bool:
        """Whether mere talk can be answered without a new move: by saying one's offer again."""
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
