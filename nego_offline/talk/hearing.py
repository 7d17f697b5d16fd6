"""Reads the partner's messages. A reader guesses the move, and the closing grammar may overrule it."""

from collections.abc import Sequence
from dataclasses import replace

from ..core.bargaining import Act
from ..core.context import Context
from ..core.language import Brief
from ..core.registry import language_of
from ..core.turn import AGREE, FOREIGN, FORMAL, PERSON, UNCLEAR, Move, Notes, Reading, Turn
from ..errors import NegoError
from ..language.closing import Plain, Yes, parse
from ..language.dialogue import read_text, read_with
from ..language.mail import unframed
from ..language.phrases import MAX_MESSAGE
from .events import PARTNER, AgentSpoke, OwnerSpoke, PartnerSpoke
from .parts import Parts, own_terms
from .pending import while_pending
from .state import FREE_ASIDES, State

Message = str | Sequence[str] | Move | None


def hear(state: State, message: Message, parts: Parts, time: str) -> PartnerSpoke:
    """Read a message from the partner into an event. None is a pass."""
    brief, context = state.setup.brief, state.context.settled
    plain = None
    if isinstance(message, Move):
        read, binds = (
            Reading(checked(Turn(PARTNER, "", message.act, FORMAL, message.offer), brief, context)),
            True,
        )
    elif message is None:
        read, binds = Reading(Turn(PARTNER, "", "talk", UNCLEAR)), True
    else:
        text = _joined(message)
        if not parts.trusted and len(text) <= MAX_MESSAGE:
            plain = parse(
                unframed(text, (turn.text[:MAX_MESSAGE] for turn in context.recent[-12:])), brief.stated_offer
            )
        read, binds = _read(state, text, plain, parts)
    heard = PartnerSpoke(time, read.turn, binds, remarks=read.wishes, notes=read.notes)
    if state.pending is not None:
        return while_pending(state, heard, plain)
    return replace(heard, aside=is_aside(state, read.turn, read.notes))


def is_aside(state: State, turn: Turn, notes: Notes) -> bool:
    """Whether a turn of the partner's can be answered without a new move, and at no cost in time."""
    unread = turn.intent in (UNCLEAR, PERSON, FOREIGN)
    chats = turn.act == "talk" and turn.text and (unread or state.context.is_aside(turn, notes))
    return bool(turn.in_doubt or chats) and state.asides < FREE_ASIDES and not state.taken_over


def checked(turn: Turn, brief: Brief, context: Context) -> Turn:
    """Validate a turn that a caller or the caller's reader supplied, and return it in standard form."""
    if turn.act not in (acts := [act.label for act in Act]):
        raise NegoError(f"A move's act is one of {', '.join(acts)}, not {turn.act!r}.")
    if turn.act in ("propose", "final"):
        return replace(turn, offer=brief.checked_offer(turn.offer))
    standing = context.acceptable(turn.speaker) if turn.act == "accept" else None
    if turn.act == "accept" and standing is None:
        other = "agent" if turn.speaker == PARTNER else "partner"
        raise NegoError(f"There is nothing to accept: no offer of the {other}'s stands.")
    if turn.offer is not None and (standing is None or brief.checked_offer(turn.offer) != standing):
        raise NegoError(f"{turn.act!r} cannot name {turn.offer!r}: that offer is not on the table.")
    return replace(turn, offer=None)


def _joined(message: str | Sequence[str]) -> str:
    texts = message if isinstance(message, list | tuple) else [message]
    if not all(isinstance(text, str) for text in texts):
        raise NegoError(f"A message is a text, a list of texts or a Move, not {message!r:.80}.")
    return "\n".join(texts)  # type: ignore[arg-type]


def _read(state: State, text: str, plain: Plain | None, parts: Parts) -> tuple[Reading, bool]:
    """Read a text. Return the reading, and whether its move binds the writer."""
    brief, context = state.setup.brief, state.context.settled
    read = read_text(parts.reader, PARTNER, text, context)
    if parts.trusted:  # the user's own reader gives only the move
        turn, usual = read.turn, read_with(language_of(brief).reader, PARTNER, text, context)
        return replace(
            usual, turn=checked(turn, brief, context)
        ), not turn.in_doubt and turn.intent != UNCLEAR
    if plain and (ruled := _by_grammar(state, text, plain, parts)):
        return Reading(ruled[0], wishes=read.wishes, notes=Notes(is_mail=read.notes.is_mail)), ruled[1]
    return read.chosen(brief.worth), False


def _by_grammar(state: State, text: str, plain: Plain, parts: Parts) -> tuple[Turn, bool] | None:
    context = state.context.settled
    standing, asked_about = context.acceptable(PARTNER), context.in_question
    if plain.leaves:
        return Turn(PARTNER, text, "quit", "quit"), True
    if plain.yes and asked_about and asked_about.offer is not None:  # "Do you mean $150?" spelled it out
        intent = context.intent_of(PARTNER, asked_about.offer)
        return Turn(PARTNER, text, asked_about.act, intent, asked_about.offer), plain.yes == Yes.CLEAR
    if standing is not None and Yes.NONE < plain.yes <= max(state.takes, Yes.CLEAR):
        return Turn(PARTNER, text, "accept", AGREE), plain.yes <= state.takes
    if plain.is_polite and plain.has_yes and state.takes > Yes.CLEAR:  # "great, bye" to a handshake
        return Turn(PARTNER, text, "accept", AGREE), False
    if plain.offer is None:
        return None

    if plain.may_echo and context.mirror(plain.offer) == own_terms(state, parts):
        return None
    own_side = state.last(AgentSpoke, OwnerSpoke)
    after_unread_words = isinstance(own_side, OwnerSpoke) and not own_side.takes
    if plain.offer == standing:
        return Turn(PARTNER, text, "accept", AGREE), not after_unread_words
    if context.is_surprising(PARTNER, plain.offer):  # it may be a slip, a year, or short for a price
        return None
    act, intent = "final" if plain.is_final else "propose", context.intent_of(PARTNER, plain.offer)
    return Turn(PARTNER, text, act, intent, plain.offer), not after_unread_words
