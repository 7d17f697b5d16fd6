"""What the dialogue so far has put on the table."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from .turn import Share, Turn

_Offers = tuple[Share | None, Share | None]  # by speaker: what it proposed to keep


@dataclass(frozen=True)
class Context:
    """It holds no values: a reading rests on the words and the counts alone."""

    counts: Mapping[str, int]
    openings: _Offers = (None, None)
    offers: _Offers = (None, None)  # the latest
    proposer: int | None = None  # whose offer stands
    last: Turn | None = None

    def after(self, turn: Turn) -> "Context":
        if turn.offer is None:
            return replace(self, last=turn)

        def put(offers: _Offers, offer: Share | None) -> _Offers:
            return (offers[0], offer) if turn.speaker else (offer, offers[1])

        openings = put(self.openings, self.openings[turn.speaker] or turn.offer)
        return Context(self.counts, openings, put(self.offers, turn.offer), turn.speaker, turn)

    def rest(self, share: Share) -> Share:
        return {item: count - share[item] for item, count in self.counts.items()}

    def offered_to(self, speaker: int) -> Share | None:
        """What the other side's last offer leaves `speaker`."""
        theirs = self.offers[1 - speaker]
        return theirs and self.rest(theirs)

    def standing_share(self, speaker: int) -> Share | None:
        return self.offers[speaker] if self.proposer == speaker else self.offered_to(speaker)

    def acceptable(self, speaker: int) -> Share | None:
        """What a yes from `speaker` agrees to: the other side's offer, or its own once accepted."""
        accepted = self.last is not None and self.last.act == "accept" and self.last.speaker != speaker
        return self.standing_share(speaker) if accepted or self.proposer != speaker else None

    def intent_of(self, speaker: int, offer: Share) -> str:
        if offer == self.offers[speaker]:
            return "insist"
        return "counter" if self.proposer == 1 - speaker else "propose"
