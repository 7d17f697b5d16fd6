"""The state of a talk, as a fold of its events. It needs no model, reader or game."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any, Literal

from ..core.context import Context
from ..core.language import Brief, Wordings
from ..core.mandate import Mandate
from ..core.turn import AGREE, CONFIRM, FORMAL, PENDING, Turn
from ..language.closing import Yes
from .events import (
    AGENT,
    PARTNER,
    AgentSpoke,
    Amended,
    Event,
    HandedBack,
    OwnerSpoke,
    PartnerSpoke,
    Reason,
    Spoken,
    TookOver,
)

FREE_ASIDES = 12  # questions, small talk and unsure readings that cost no turn of the deadline
FREE_HANDSHAKES = 12  # likewise, handshakes that get no yes; without a cap a talk might never end
AFTER_HAND_BACK = 8  # the fewest turns left before the deadline after the owner hands back
Status = Literal["open", "taken_over", "pending", "deal", "no_deal", "expired"]


@dataclass(frozen=True)
class Setup:
    """What a talk is given when it begins. The brief, the minimum and the mandate are private.

    Attributes:
        approval: Whether a deal waits for the owner's yes.
        rng: The state of the random stream.
        parts: The names that identify the model, the player, the reader and the speaker on restoring.
    """

    game: str
    brief: Brief
    minimum: float | None
    mandate: Mandate | None
    deadline: int
    approval: bool
    wordings: Wordings
    rng: str
    parts: Mapping[str, list[str]]


@dataclass(frozen=True)
class State:
    """The current state of a talk. Offers are from the agent's side.

    Attributes:
        start: The setup as the talk began. `setup` has the latest brief and minimum.
        line: The turns that count as moves of the game, without asides and most of what people said.
        left: The turns of the deadline that are left.
        reminders: The partner's turns since the agent's side made a final offer; None without one.
        takes: The weakest yes that would now close a deal on the agent's side's offer.
        binds: Whether a deal may close on the partner's standing offer or yes.
        committed: Whether the owner or a handshake has named new terms, which the agent must not go back on.
        undercut: Whether a new brief asks for less than the last offer of the agent's side.
        shortage: The reason why no deal can be made now, or None.
        pending: The deal that waits for the owner.
        were_pending: Every deal that has waited.
    """

    start: Setup
    setup: Setup
    context: Context
    left: int
    rng: str
    memory: dict[str, Any] = field(default_factory=dict)
    events: tuple[Event, ...] = ()
    line: tuple[Turn, ...] = ()
    asides: int = 0
    handshakes: int = 0
    reminders: int | None = None
    takes: Yes = Yes.NONE
    binds: bool = False
    committed: bool = False
    undercut: bool = False
    shortage: Reason | None = None
    taken_over: bool = False
    pending: Any = None
    were_pending: tuple[Any, ...] = ()
    done: bool = False
    deal: Any = None

    @property
    def spoken(self) -> list[Spoken]:
        return [event for event in self.events if isinstance(event, Spoken)]

    @property
    def turns(self) -> list[Turn]:
        return [event.turn for event in self.spoken]

    def last(self, *kinds: type) -> Any:
        """The latest event of any of these kinds, or None."""
        return next((event for event in reversed(self.events) if isinstance(event, kinds)), None)

    @property
    def status(self) -> Status:
        if self.done and self.deal is None:
            return "expired" if getattr(self.events[-1], "reason", None) == Reason.EXPIRED else "no_deal"
        if self.done:
            return "deal"
        return "pending" if self.pending is not None else "taken_over" if self.taken_over else "open"

    @property
    def asked(self) -> Any:
        """The last offer of the agent's side."""
        return self.context.offers[AGENT]

    @property
    def offered(self) -> Any:
        """The partner's offer, if it stands, is whole and is not in doubt."""
        table = self.context.settled
        return table.acceptable(AGENT) if table.proposer == PARTNER else None

    @property
    def heard_yes(self) -> bool:
        """Whether the last turn is the partner's yes to the standing offer, however unsure."""
        last = self.context.last
        return bool(last and last.speaker == PARTNER and last.move.act == "accept") and (
            self.context.standing(AGENT) is not None and self.context.proposer == AGENT
        )


def fold(setup: Setup, events: Iterable[Event] = ()) -> State:
    return reduce(apply, events, State(setup, setup, setup.brief.first_context(), setup.deadline, setup.rng))


def apply(state: State, event: Event) -> State:
    """The state after one more event."""
    match event:
        case _ if state.done:  # what is written afterwards changes nothing
            after = state
        case Amended():
            after = _amended(state, event)
        case PartnerSpoke():
            after = _partner_spoke(state, event)
        case AgentSpoke():
            after = _agent_spoke(state, event)
        case OwnerSpoke():
            committed = state.committed or event.turn.offer is not None
            after = replace(_own_side_spoke(state, event.turn), takes=event.takes, committed=committed)
        case TookOver():  # the agent's final offer is final no longer
            after = replace(state, taken_over=True, reminders=None)
        case HandedBack():
            line = state.line + _offers_in_takeover(state)
            after = replace(state, taken_over=False, line=line, left=max(state.left, AFTER_HAND_BACK))
    return replace(after, events=(*state.events, event))


def _amended(state: State, event: Amended) -> State:
    old, new = state.setup.brief, event.brief
    before = vars(old.first_context())
    posted = {name: fact for name, fact in vars(new.first_context()).items() if fact != before[name]}
    earlier = state.context.without_last
    most = new.ceiling(math.inf, new.floor(event.minimum))
    fell = state.undercut or most < old.ceiling(math.inf, old.floor(state.setup.minimum))
    return replace(
        state,
        setup=replace(state.setup, brief=new, minimum=event.minimum),
        context=replace(state.context, **posted, without_last=earlier and replace(earlier, **posted)),
        undercut=fell and state.asked is not None and new.worth(state.asked) > most,
        shortage=event.shortage,
    )


def _partner_spoke(state: State, event: PartnerSpoke) -> State:
    turn, table = event.turn, state.context.settled
    if event.withdraws:
        own = table.offers[AGENT]
        table = replace(table, offers=(own, None), proposer=None if own is None else AGENT)
        state = replace(state, pending=None, takes=Yes.NONE)
    names_deal = turn.offer is not None or turn.move.act == "accept"
    state = replace(
        state,
        context=table.after(turn),
        takes=min(state.takes, Yes.CLEAR),
        binds=event.binds and (names_deal or state.binds),
        asides=state.asides + event.aside,
    )
    if state.taken_over and state.pending is None and event.binds and turn.act == "accept":
        return _waiting(state)
    if state.taken_over or state.pending is not None or event.aside:
        return state
    reminders = None if state.reminders is None else state.reminders + 1
    return replace(state, line=(*state.line, turn), left=state.left - 1, reminders=reminders)


def _agent_spoke(state: State, event: AgentSpoke) -> State:
    turn, heard = event.turn, state.last(PartnerSpoke)
    after = replace(
        _own_side_spoke(state, turn),
        takes=event.takes,
        rng=event.rng or state.rng,
        memory=state.memory if event.memory is None else event.memory,
    )
    if turn.intent == PENDING:
        return _waiting(after)
    if state.pending is not None or (heard and heard.aside):
        return after
    if not is_handshake(turn):
        return replace(after, line=(*state.line, turn), left=state.left - 1)

    # The partner's turn counts as a move only if it named these terms; the handshake, only if they are new.
    line, free = state.line, state.handshakes < FREE_HANDSHAKES
    if line and line[-1] is heard.turn and turn.offer != state.offered:
        line = line[:-1]
    if turn.offer != state.asked:
        line, after = (*line, turn), replace(after, committed=True)
    return replace(after, line=line, left=state.left + (1 if free else -1), handshakes=state.handshakes + 1)


def _own_side_spoke(state: State, turn: Turn) -> State:
    # A question about a doubted turn keeps that turn in question. Anything else drops it.
    table = state.context if turn.intent == CONFIRM else state.context.settled
    state = replace(state, context=table.after(turn))
    if turn.act in ("accept", "quit"):
        return replace(
            state, done=True, pending=None, deal=table.standing(AGENT) if turn.act == "accept" else None
        )
    if turn.act == "reject":
        return replace(state, pending=None)
    if turn.offer is None:
        return state
    stays_final = turn.act == "final" or (is_handshake(turn) and state.reminders is not None)
    reminders = (state.reminders or 0) if stays_final else None
    return replace(state, pending=None, undercut=False, reminders=reminders)


def _waiting(state: State) -> State:
    """The state in which the standing offer waits for the owner. It then stands as the partner's."""
    context = state.context
    terms = context.standing(AGENT)
    agreed = context.after(Turn(PARTNER, "", "propose", FORMAL, context.standing(PARTNER)))
    table = replace(agreed, recent=context.recent)
    return replace(
        state, context=table, takes=Yes.CLEAR, pending=terms, were_pending=(*state.were_pending, terms)
    )


def _offers_in_takeover(state: State) -> tuple[Turn, ...]:
    """Return each side's last offer since the owner took over. The game sees nothing else of that time."""
    last: dict[int, Turn] = {}
    for event in reversed(state.events):
        if isinstance(event, TookOver):
            break
        if isinstance(event, Spoken) and (turn := event.turn).offer is not None and not turn.in_doubt:
            talked_past = turn is not state.context.last
            last.setdefault(turn.speaker, replace(turn, act="propose") if talked_past else turn)
    return tuple(reversed(last.values()))


def is_handshake(turn: Turn) -> bool:
    return (turn.speaker, turn.act, turn.intent) == (AGENT, "propose", AGREE)
