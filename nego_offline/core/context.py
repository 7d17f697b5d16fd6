"""What the dialogue so far has put on the table."""

from dataclasses import dataclass, replace
from typing import Generic, Self, TypeVar

from .turn import Move, Turn

Offer = TypeVar("Offer")
PLAIN_INTENTS = {"accept": "agree", "reject": "refuse", "talk": "ask", "quit": "quit"}


@dataclass(frozen=True, kw_only=True)
class Context(Generic[Offer]):
    """The offers and the last message of a dialogue: all that a reading rests on, and nothing private."""

    openings: tuple[Offer | None, Offer | None] = (None, None)  # by speaker
    offers: tuple[Offer | None, Offer | None] = (None, None)  # the latest
    proposer: int | None = None  # whose offer stands
    last: Turn | None = None

    def mirror(self, offer: Offer) -> Offer:
        """The same deal, as the other side would propose it."""
        return offer

    def after(self, turn: Turn) -> Self:
        if turn.offer is None:
            return replace(self, last=turn)

        def put(pair: tuple[Offer | None, Offer | None], offer: Offer) -> tuple[Offer | None, Offer | None]:
            return (pair[0], offer) if turn.speaker else (offer, pair[1])

        return replace(
            self,
            openings=put(self.openings, self.openings[turn.speaker] or turn.offer),
            offers=put(self.offers, turn.offer),
            proposer=turn.speaker,
            last=turn,
        )

    def offered_to(self, speaker: int) -> Offer | None:
        """The other side's last offer, from the side of `speaker`."""
        theirs = self.offers[1 - speaker]
        return None if theirs is None else self.mirror(theirs)

    def standing(self, speaker: int) -> Offer | None:
        return self.offers[speaker] if self.proposer == speaker else self.offered_to(speaker)

    def acceptable(self, speaker: int) -> Offer | None:
        """What a yes from `speaker` agrees to: the other side's offer, or its own once accepted."""
        accepted = self.last is not None and self.last.act == "accept" and self.last.speaker != speaker
        return self.standing(speaker) if accepted or self.proposer != speaker else None

    def intent_of(self, speaker: int, offer: Offer) -> str:
        if offer == self.offers[speaker]:
            return "insist"
        return "counter" if self.proposer == 1 - speaker else "propose"

    def intent_of_move(self, speaker: int, move: Move) -> str:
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
