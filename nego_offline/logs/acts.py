"""Rows that state their offers and acts, as the turns that they make."""

import re
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

from ..core.corpus import Unusable
from ..core.turn import FORMAL, Turn

SILENT = "silent"  # the intent of a move that nobody made: an offer lapsed, or a thread just stopped
MISTYPED = "mistyped"  # the intent of talk that was an offer
FAR_OFF = "an offer that is far off, as if mistyped"
OTHER_AMOUNT = "an accept names another offer than the one that stood"
AFTER_THE_DEAL = "acts after the accept"
NOT_THIS_THREAD = "a deal is recorded, but the last offer was declined or expired"
_SPELLINGS = {
    "propose": "offer offered propose proposed proposal bid ask quote quoted initial first opening new "
    "submit submitted make made counter countered counteroffer counterproposal counterbid",
    "final": "final last",
    "accept": "accept accepted accepts acceptance agree agreed approve approved deal yes won",
    "reject": "decline declined declines reject rejected rejects rejection refuse refused denied no",
    "expire": "expire expired expires expiry lapse lapsed timeout timedout ignored unanswered noresponse "
    "noanswer noreply pending open",
    "quit": "quit leave left walkaway withdraw withdrawn withdrew retract retracted cancel cancelled "
    "canceled abandoned nodeal lost",
    "talk": "talk message chat comment note question text",
}
_ACTS = {word: act for act, words in _SPELLINGS.items() for word in words.split()}


def read_act(cell: str) -> str:
    word = re.sub(r"[\W_]", "", cell.lower())
    if act := _ACTS.get(word) or _ACTS.get(re.sub(r"^(auto|offer)|offer$", "", word)):
        return act
    raise ValueError(
        "is not offer, counter, accept, decline or expire; say which under [values] in a mapping"
    )


@cache
def _silent(seat: int, act: str, intent: str = SILENT) -> Turn:
    return Turn(seat, "", act, intent)


def as_talk(mistyped: Turn) -> Turn:
    return Turn(mistyped.speaker, mistyped.text, "talk", MISTYPED)


class Slip(NamedTuple):
    """A mistyped offer, which stands as any other does until its thread is closed.

    Attributes:
        offer: As it was typed, if that could be a deal.
    """

    reason: str
    offer: Any = None


class Transcript:
    """A dialogue's messages, gathered row by row. Words with no act beside them are left for the reader.

    `same_offers` is whether an offer reads the same from both sides, as a price does.
    """

    def __init__(self, same_offers: bool) -> None:
        self.messages: list[tuple[int, str] | Turn] = []
        self.repairs: set[str] = set()
        self._same_offers, self._offered = same_offers, [False, False]
        self._standing: Turn | None = None  # the last offer, unless words since may have made another
        self._spoken = self._answered = False  # some row had only words; the last had an answer
        self._accepted = 0  # how many messages there were at the last accept
        self._taken: Turn | None = None  # the offer that stood then

    def add(self, seat: int | None, text: str, act: str | None, offer: Any, answer: str | None) -> None:
        """Take in a row. A notice has no seat, and counts only where it answers the standing offer."""
        if offer is not None and seat is not None and act in (None, "propose", "final", "talk"):
            self._offer(seat, text, act == "final", offer)
        elif act == "expire" or seat is None:
            self._answer(act)
        elif act == "accept":
            self._accept(seat, text, offer)
        elif act in ("reject", "quit"):
            self.messages.append(Turn(seat, text, act, FORMAL))
        elif text:
            self.messages.append((seat, text))
            self._standing, self._spoken = None, True
        elif act in ("propose", "final") or (answer and (self._answered or not self.messages)):
            raise Unusable("an offer without its terms")
        if answer:
            self._answer(answer, seat)
        self._answered = bool(answer)

    def _offer(self, seat: int, text: str, final: bool, offer: Any) -> None:
        if (
            self._standing is not None
            and self.messages[-1] is self._standing
            and self._standing.speaker == seat
        ):
            self.messages.append(_silent(1 - seat, "talk"))  # or the two offers would make one move
        intent = "counter" if self._offered[1 - seat] else "propose"
        self._standing = Turn(
            seat, text, "final" if final else "propose", intent if text or final else FORMAL, offer
        )
        self._offered[seat] = True
        self.messages.append(self._standing)

    def _accept(self, seat: int, text: str, offer: Any) -> None:
        if self._accepted and self._accepted == len(self.messages):  # the other side confirms it
            self.messages += [(seat, text)] * bool(text)
            return
        standing = self._standing
        if standing and isinstance(offer, Slip) and offer != standing.offer:
            self.repairs.add(offer.reason)
            offer = standing.offer
        if offer is not None and not (standing and (offer == standing.offer or not self._same_offers)):
            if standing:
                self.repairs.add(OTHER_AMOUNT)
            self._offer(seat, text, False, offer)
            seat, text = 1 - seat, ""
        elif standing and standing.speaker == seat:  # the row tells how the speaker's own offer ended
            if offer is None and self._offered[1 - seat]:
                raise Unusable("an accept by the side whose own offer stands")
            seat, text = 1 - seat, ""
        elif not (standing or self._spoken):
            raise Unusable("an accept without an offer")
        self.messages.append(Turn(seat, text, "accept", FORMAL))
        self._accepted, self._taken = len(self.messages), self._standing

    def _answer(self, act: str | None, asker: int | None = None) -> None:
        """Add the other side's answer to the standing offer, or else to the words of `asker`."""
        asker = self._standing.speaker if self._standing else asker
        if asker is None or not self.messages:
            return
        if act == "accept":
            self._accept(1 - asker, "", None)
        elif act in ("reject", "quit"):
            self.messages.append(_silent(1 - asker, act, FORMAL))
        elif act == "expire" and self.messages[-1] is self._standing:
            self.messages.append(_silent(1 - asker, "talk"))

    def close(self, recorded: bool, partner: int) -> bool:
        """End the thread, and say whether it has a deal, given whether a column has `recorded` one."""
        agreed = self._end(recorded, partner)
        for at, turn in enumerate(self.messages):
            if isinstance(turn, Turn) and isinstance(turn.offer, Slip):
                self.messages[at] = self._mended(turn, is_deal=turn is self._taken and not recorded)
        return agreed

    def _mended(self, turn: Turn, is_deal: bool) -> Turn:
        """A mistyped offer as talk. One that is the only record of the deal must stay as it is."""
        if not is_deal:
            self.repairs.add(turn.offer.reason)
            return as_talk(turn)
        if turn.offer.offer is None:
            raise Unusable(f"{turn.offer.reason}, and it is the deal")
        return replace(turn, offer=turn.offer.offer)

    def _end(self, recorded: bool, partner: int) -> bool:
        """A thread that just stops was left by the side to move, or by a `partner` that declined last."""
        if self._accepted:
            later = self.messages[self._accepted :]
            self.messages[self._accepted :] = words = [each for each in later if not isinstance(each, Turn)]
            if len(words) < len(later):
                self.repairs.add(AFTER_THE_DEAL)
            return True
        if not isinstance(last := self.messages[-1], Turn) or (recorded and last.offer is not None):
            return recorded
        if recorded:
            self.repairs.add(NOT_THIS_THREAD)
        if last.act == "talk" or (last.act == "reject" and last.speaker == partner):
            self.messages[-1] = (
                replace(last, act="quit") if last.text else _silent(last.speaker, "quit", last.intent)
            )
        elif last.act != "quit":
            self.messages.append(_silent(1 - last.speaker, "quit"))
        return False
