"""The partner's messages while a deal waits for the owner, and the agent's answers to them."""

import re
from dataclasses import replace
from typing import Any

from ..core.turn import PERSON, UNCLEAR, Move, Turn
from ..language.closing import Plain, spaced
from ..language.phrases import MAX_MESSAGE
from .agent import Decision, say
from .events import AGENT, PARTNER, AgentSpoke, PartnerSpoke, Reason
from .parts import Parts
from .state import State

# No such list is complete. If it misses a message, the agent says how to cancel, and a person reads it.
_SECOND_THOUGHTS = re.compile(
    r"\b(no|not|never|(do|does|ca|wo|is|did|should|would|could|have)nt|cannot|cancel\w*|withdr[ae]w\w*|mind"
    r"|forget|scrap|scratch|mistake|wrong|sorry|afraid|unfortunately|actually|unless|instead|stop|pass|rather"
    r"|retract\w*|rescind\w*|revok\w*|void|disregard|ignore|oops|typo|anyway|only if|as long as|provided"
    r"|reconsider\w*|thoughts?|elsewhere|(some(where|one|body)) else|found|bought|sold|cheaper|leave it"
    r"|h(old|ang) (on|off)|(back\w*|pull\w*|me|im) out|(it|is|deals) off|too \w+|nvm|undo|abort"
    r"|keep it|next time)\b|^wait|[\U0001f44e\u274c]"
)
_REASSURING = re.compile(
    r"\b(no (problem|worries|rush|hurry|more questions)|not a problem|cant wait|dont worry)\b"
)
_FAREWELL = re.compile(r"\b(bye|goodbye|see (you|ya))\b")


def while_pending(state: State, heard: PartnerSpoke, plain: Plain | None) -> PartnerSpoke:
    """Classify a message's effect on the pending deal: none, a withdrawal, or doubt."""
    turn = heard.turn
    other_terms = turn.offer is not None and state.context.mirror(turn.offer) != state.pending
    # A time or a telephone number is often misread as a price, and usually as a surprising one.
    other_terms = other_terms and (heard.binds or not state.context.is_surprising(PARTNER, turn.offer))
    backs_out = other_terms or turn.act in ("reject", "quit")
    if (plain and plain.is_polite) or (heard.binds and not backs_out):
        return replace(heard, turn=Turn(PARTNER, turn.text, "talk", "thank"), binds=True)
    if heard.binds:
        return replace(heard, withdraws=True)
    if plain and plain.withdraws:
        return replace(heard, turn=Turn(PARTNER, turn.text, "reject", "refuse"), binds=True, withdraws=True)

    said = spaced(turn.text[:MAX_MESSAGE])
    takes_leave = turn.act == "quit" and _FAREWELL.search(said)
    reassures = turn.act == "reject" and _REASSURING.search(said)
    read_as_doubt = turn.condition or (backs_out and not (takes_leave or reassures))
    doubt = bool(read_as_doubt or _SECOND_THOUGHTS.search(_REASSURING.sub("", said)))
    as_talk = Turn(
        PARTNER,
        turn.text,
        "talk",
        UNCLEAR if doubt else PERSON if turn.intent == PERSON else "inform",
        None,
        turn.condition,
    )
    return replace(heard, turn=as_talk, withdraws=doubt, aside=doubt and not state.taken_over)


def answer_about(deal: Any, state: State, parts: Parts, time: str) -> AgentSpoke | None:
    """Answer a message without an offer that came while `deal` was pending. Thanks get no answer."""
    heard = state.last(PartnerSpoke)
    if heard.withdraws and not heard.binds:
        asks = say(state, Decision(Move("propose", deal), Reason.MAY_WITHDRAW, handshake=True), parts, time)
        text = f"I have put the deal on hold, in case you have changed your mind. {asks.turn.text}"
        return replace(asks, turn=replace(asks.turn, text=text))
    if heard.withdraws:
        text, reason = "Understood: that is withdrawn. What would you like to do instead?", Reason.WITHDRAWN
    elif heard.binds:
        return None
    else:
        terms = state.setup.brief.describe(state.context.mirror(deal), "you ")
        text = f'A person will read this. The deal waits for approval: {terms}. Say "cancel" to withdraw.'
        reason = Reason.WAITING
    return AgentSpoke(time, Turn(AGENT, text, "talk", "inform"), reason)
