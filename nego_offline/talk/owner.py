"""The owner's messages. Only a move closes a deal, and going past the minimum needs `past_minimum`."""

import re
from dataclasses import replace
from typing import Any

from ..core.turn import AGREE, FORMAL, Move, Turn
from ..errors import BadField, NegoError, Untimely
from ..language.closing import Plain, Yes, has_lead, parse, spaced
from ..language.dialogue import read_text
from .events import AGENT, PARTNER, OwnerSpoke
from .hearing import checked
from .parts import Parts, opening_terms, overpaid_terms, stream_at
from .state import State

RESTORE = "restore"  # the intent of an earlier offer that stands again, once the owner takes a slip back
# Next to these words, a price may be refused and not offered, or may come with other terms.
_QUALIFIED = re.compile(
    r"\b(no|not|never|(do|does|ca|wo|is|would|could)nt|cannot|too|plus|without|only|if"
    r"|unless|excluding|ex|each|(an?|per) (day|week|month|year))\b|\+"
)
_DISOWNS = re.compile(
    r"\b(typo|mistake|oops|meant|ignore|disregard|withdr[ae]w\w*|retract\w*|scratch that)\b"
    r"|^no , \W?\d|\bnot \W*\d"
)


def speak(
    state: State, text: str | None, move: Move | None, past_minimum: bool, parts: Parts, time: str
) -> OwnerSpoke:
    """Return the event for the owner's text, move, or both."""
    if not state.taken_over:
        raise Untimely("The agent is in charge of this conversation. Take it over first.")
    if not (text or move):
        raise BadField("Give text, a move, or both.", "text")
    brief = state.setup.brief
    plain = parse(text, brief.stated_offer) if text else None
    turn = _made(state, move, text, parts) if move else _read(state, text or "", plain, parts)
    if (earlier := _restored(state, turn, move, parts)) is not None:
        return OwnerSpoke(time, Turn(AGENT, turn.text, "propose", RESTORE, earlier))

    deal = state.context.settled.standing(AGENT) if turn.act == "accept" else turn.offer
    if deal not in (None, state.asked) and brief.worth(deal) < parts.floor and not past_minimum:
        verb = "This move gives" if move else "These words read as giving"
        problem = f"{verb} {brief.describe(deal, 'to ')}, which is past the minimum."
        way_out = "" if move else ' If they make no offer, send them with the move "talk".'
        raise BadField(f"{problem} If you mean it, send it with past_minimum.{way_out}", "past_minimum")
    if not move and deal is not None and (turn.in_doubt or deal == state.pending):
        # Unclear words make no offer, but they may mean that the sides no longer agree on the pending deal.
        unsettles = turn.in_doubt and state.pending is not None
        turn = Turn(AGENT, turn.text, *(("reject", "refuse") if unsettles else ("talk", "inform")))
    return OwnerSpoke(time, turn, _takes(state, turn, plain, typed=bool(text)))


def settle(state: State, approved: bool, seen: Any, parts: Parts, time: str) -> OwnerSpoke:
    """The event of the owner's yes or no to the deal that waits. `seen` is the deal as the owner saw it."""
    if state.pending is None:
        raise Untimely("No deal waits for approval.")
    if seen not in (None, state.pending):
        raise Untimely("Another deal waits now than the one that you saw.")
    return OwnerSpoke(time, _made(state, Move("accept", seen) if approved else Move("quit"), None, parts))


def _made(state: State, move: Move, text: str | None, parts: Parts) -> Turn:
    """The turn of a legal move, in the owner's words or else the speaker's."""
    brief, context = state.setup.brief, state.context.settled
    named, move = move.offer, checked(Turn(AGENT, "", move.act, FORMAL, move.offer), brief, context).move
    if move.act == "accept" and state.pending is not None:
        if named is None and any(terms != state.pending for terms in state.were_pending):
            raise Untimely(
                "The terms have changed since a deal first waited. Name the deal that you approve."
            )
    elif move.act == "accept" and state.offered is None:  # the partner's yes binds nobody yet
        move, context = Move("propose", state.asked), replace(context, handshake=True)
    elif move.act == "accept" and (own := overpaid_terms(state, parts)) is not None:
        terms = brief.describe(own, "to ")
        raise NegoError(f"The partner offers more than your side asks, which may be a slip. Offer {terms}.")
    text = text or parts.speaker(AGENT, move, context, stream_at(state.rng))
    return Turn(AGENT, text, move.act, context.intent_of_move(AGENT, move), move.offer)


def _read(state: State, text: str, plain: Plain | None, parts: Parts) -> Turn:
    """Read the owner's words as a move. A clear yes does not accept: it offers the partner's terms back."""
    context = state.context.settled

    def offering(act: str, offer: Any) -> Turn:
        return Turn(AGENT, text, act, context.intent_of(AGENT, offer), offer)

    if plain and plain.leaves:
        return Turn(AGENT, text, "quit", "quit")
    if (
        plain
        and plain.offer is not None
        and not (plain.may_echo and plain.offer == context.offered_to(AGENT))
    ):
        return offering("final" if plain.is_final else "propose", plain.offer)
    if plain and plain.yes == Yes.CLEAR and state.offered is not None and state.pending is None:
        return offering("propose", overpaid_terms(state, parts) or state.offered)
    if not (plain and plain.is_polite):
        read = read_text(parts.reader, AGENT, text, context).turn
        whole = read.offer is not None and context.after(read).acceptable(PARTNER) is not None
        if whole and read.offer != context.offered_to(AGENT):  # the partner's terms may only be quoted
            offer, worth = offering(read.act, read.offer), state.setup.brief.worth
            # Asking for more costs the owner nothing if it is misread. A concession needs plain words.
            asks_more = state.asked is not None and worth(read.offer) > worth(state.asked)
            concedes = has_lead(text) and not (read.in_doubt or _QUALIFIED.search(spaced(text)))
            return offer if concedes or (asks_more and state.committed) else offer.doubted()
        if read.act == "reject":
            return Turn(AGENT, text, "reject", "refuse")
    return Turn(AGENT, text, "talk", "inform")


def _restored(state: State, turn: Turn, move: Move | None, parts: Parts) -> Any:
    """The offer that stands again if the owner disowns their last one without making another, or None."""
    offers = [said for said in state.spoken if said.turn.speaker == AGENT and said.turn.offer is not None]
    if not (offers and isinstance(offers[-1], OwnerSpoke)) or (turn.offer is not None and not turn.in_doubt):
        return None
    if move:  # with no partner's offer standing, a rejection withdraws the owner's own
        disowns = move.act == "reject" and state.context.settled.proposer == AGENT
    else:
        disowns = bool(_DISOWNS.search(spaced(turn.text)))
    if not disowns:
        return None
    worth = state.setup.brief.worth
    least = max(worth(state.asked), parts.floor)
    earlier = (said.turn.offer for said in offers[::-1] if said.turn.offer != state.asked)
    return next((offer for offer in earlier if worth(offer) >= least), opening_terms(state, parts))


def _takes(state: State, turn: Turn, plain: Plain | None, typed: bool) -> Yes:
    """Return the weakest yes that closes a deal after the owner's turn; none if its words may name terms."""
    if turn.offer is None:
        # A yes of the owner's may be meant for other terms than those that stand.
        harmless = plain and plain.is_polite and (state.pending is not None or not plain.has_yes)
        return min(state.takes, Yes.CLEAR) if harmless or not typed else Yes.NONE
    if not typed:
        return Yes.WEAK if turn.intent == AGREE else Yes.CLEAR
    return Yes.CLEAR if plain and plain.offer == turn.offer else Yes.NONE
