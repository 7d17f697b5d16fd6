"""What can be done with conversations, whichever route or tool asks. Each change is stored, then answered."""

import secrets
from collections.abc import Callable
from dataclasses import MISSING, fields, replace
from datetime import timedelta
from threading import Lock
from typing import Any

from cachetools import LRUCache

from ..agents.conversation import SYSTEM_CLOCK, Clock, Conversation
from ..core.turn import Move
from ..errors import DAMAGE, BadField, NegoError, Untimely
from ..files import storable
from ..language.llm import LanguageModel
from ..talk.events import AGENT, PARTNER, HandedBack, OwnerSpoke, Reason
from ..talk.state import State
from . import outbox
from .listings import Listing, Listings
from .payoffs import payoffs, takings
from .record import Record, fields_of, moment
from .refusals import Conflict, Invalid, Refusal, TooMany, Unavailable
from .requests import MAX_TURNS, Fields, Message, OwnersMessage, PartnersMessage, Request, Settings, Start
from .responses import Answer, ModelFacts, Page, Summary
from .roster import Roster, Served
from .store import Store

# Busy conversations stay in memory, and are not replayed for each message: 256, or fewer of large games.
LIVE_OFFERS, LEAST_OFFERS = 256_000, 1000
Key = tuple[str, str]  # ("id", the id) or ("secret", the secret of the link)
Change = Callable[[Conversation], Any]


class Service:
    """The conversations of a store, played by a roster's agents. Any thread may call it."""

    def __init__(
        self, roster: Roster, store: Store, clock: Clock = SYSTEM_CLOCK, llm: LanguageModel | None = None
    ) -> None:
        self.roster, self.store, self.clock, self._llm = roster, store, clock, llm
        self._live = LRUCache[tuple[str, int], Conversation](LIVE_OFFERS, _size)  # by id and revision
        self.listings, self._lock = Listings(store), Lock()

    def now(self) -> str:
        return moment(self.clock())

    def models(self) -> list[ModelFacts]:
        return [
            ModelFacts(
                name=agent.name,
                game=agent.model.game.name,
                script=bool(agent.script),
                simulated=agent.model.card.simulated and not agent.script,
                examples=[fields_of(brief) for brief in agent.briefs(0, agent.model.game)[1:]],
            )
            for agent in self.roster.agents.values()
        ]

    def start(self, request: Start) -> Summary:
        """Start a conversation that is about no listing."""
        agent = self.roster.named(request.model)
        if request.brief is None:
            raise Invalid("Give the agent's brief, or a listing.", "brief")
        talk = self.talk_for(agent, request.brief, request)
        return self.add(
            self.record_of(agent, talk, customer=request.customer, metadata=request.metadata), talk
        )

    def talk_for(self, agent: Served, brief: Fields, settings: Settings) -> Conversation:
        """A conversation as a request describes it. A refusal names the field at fault."""
        _require_fields(agent.kind, brief)
        try:
            return self.begin(
                agent,
                agent.kind(**brief),
                agent.player(settings.style),
                settings.seed,
                settings.minimum,
                firmness=settings.firmness,
                deadline=settings.deadline,
                approval=settings.approval,
            )
        except BadField as error:
            in_brief = error.field in (each.name for each in fields(agent.kind))
            raise Invalid(str(error), *["brief"] * in_brief, error.field) from error
        except DAMAGE as error:
            raise Invalid(str(error), "brief") from error

    def begin(self, agent: Served, *given: Any, **more: Any) -> Conversation:
        """A conversation with the agent's model and wordings, which is not stored yet."""
        more |= {"model": agent.model, "wordings": agent.wordings, "llm": self._llm, "clock": self.clock}
        return Conversation(*given, **more)

    def record_of(
        self,
        agent: Served,
        talk: Conversation,
        *,
        listing: Listing | None = None,
        customer: str | None = None,
        **contents: Any,
    ) -> Record:
        """The record of a new conversation, which is not stored yet."""
        record = Record(
            id=secrets.token_hex(8),
            secret=secrets.token_urlsafe(24),
            game=agent.model.game.name,
            model=agent.name,
            checksum=self.roster.checksums[agent.name],
            title=storable(str(talk.brief.cells(None).get("title") or ""))[:200],
            listing=listing.id if listing else None,
            customer=customer,
            contents={"script": agent.script, "answers": {}, **contents},
            created=self.now(),
            updated=self.now(),
        )
        return self._with(record, talk, listing)

    def add(self, record: Record, talk: Conversation) -> Summary:
        self.store.add(record)
        self._keep(record, talk)
        return Summary.of(fields_of(record))

    def page(self, limit: int, before: int | None = None, **equal: Any) -> Page:
        rows = self.store.newest(limit + 1, before, **equal)
        following = rows[limit - 1]["number"] if len(rows) > limit else None
        return Page(conversations=[Summary.of(row) for row in rows[:limit]], next=following)

    def send(self, key: Key, message: PartnersMessage, once: str | None = None) -> Answer:
        """Take the partner's message. Sent again with the same `once`, it gets the same answer."""
        said = message.move.move if message.move else message.text

        def change(talk: Conversation) -> None:
            if len(talk.turns) >= MAX_TURNS and said != Move("quit"):
                raise TooMany(f"A conversation takes at most {MAX_TURNS} messages.")
            if talk.done:
                talk.follow_up(message.text or "")
            else:
                talk.reply(said)

        return self._change(key, change, once, message)

    def write(self, id: str, message: OwnersMessage, once: str | None = None) -> Answer:
        """Speak as the owner, in a conversation that was taken over, or after a sale."""

        def change(talk: Conversation) -> None:
            if talk.done:
                talk.follow_up(message.text or "", by_owner=True)
            else:
                talk.write(message.text, message.move.move if message.move else None, message.past_minimum)

        return self._change(("id", id), change, once, message)

    def take_over(self, id: str) -> Answer:
        return self._change(("id", id), Conversation.take_over)

    def hand_back(self, id: str) -> Answer:
        return self._change(("id", id), Conversation.hand_back)

    def settle(self, id: str, approved: bool, deal: Any = None) -> Answer:
        """Close the deal that waits, or end the conversation without it."""
        return self._change(("id", id), lambda talk: talk.settle(approved, deal))

    def expire(self, record: Record) -> None:
        """End a conversation, unless it has changed since it was read."""
        before = (talk := self.restore(record)).state
        talk.end(Reason.EXPIRED)
        self._commit(self._with(record.revised(self.now()), talk), before, talk, None)

    def restore(self, record: Record) -> Conversation:
        model = self.roster.model(record.checksum)
        try:
            return Conversation.restore(
                record.contents["talk"],
                record.contents["script"] or model,
                model=model,
                llm=self._llm,
                clock=self.clock,
            )
        except NegoError as error:  # its words may quote the brief, and a partner may be asking
            raise Unavailable("This conversation is damaged in the store, and cannot go on.") from error

    def _change(
        self, key: Key, change: Change, once: str | None = None, body: Request | None = None
    ) -> Answer:
        """Make a change and store it. Where another came first, it is made again on top of that one."""
        # Each route has its own keys, so that a partner cannot replay or block an answer of the owner's.
        once = once and f"{key[0]} {type(body).__name__} {once}"
        asked = once and body and body.checksum
        while True:
            record = self.store.find(*key)
            if earlier := record.contents["answers"].get(once):
                if earlier["asked"] != asked:
                    raise Invalid("This Idempotency-Key was used for another message.")
                return Answer(**earlier["answer"])
            if record.done and not (record.sale and isinstance(body, Message) and body.is_words):
                raise Conflict("This conversation is finished.")
            with self._lock:  # taken out, so that no other thread has it, and a failure leaves no trace
                talk = self._live.pop((record.id, record.revision), None)
            before = (talk := talk or self.restore(record)).state
            listing = self.listings.find(record.listing) if record.listing and not record.done else None
            answer = _answer(talk, change, listing)
            record = self._with(record.revised(self.now()), talk, listing)
            if once:
                record.contents["answers"][once] = {"asked": asked, "answer": answer.model_dump()}
            if self._commit(record, before, talk, listing):
                self._keep(record, talk)
                return answer

    def _with(self, record: Record, talk: Conversation, listing: Listing | None = None) -> Record:
        """The record of the talk as it now stands. A deal about a listing holds a unit."""
        state, saved = talk.state, replace(record, contents=record.contents | {"talk": talk.save()})
        if record.done:
            return saved
        record = replace(saved, status=state.status, due=None, **takings(state))
        if listing and state.deal is not None:
            record = replace(record, sale="held", due=self._in(listing.terms.hold_minutes))
        elif listing and not state.done and state.pending is None:
            record = replace(record, due=self._in(listing.terms.idle_minutes))
        if not talk.done:
            return record
        own, partners = payoffs(talk.parts.game, talk.brief, talk.deal, record)
        return replace(record, payoff=own, partner_payoff=partners)

    def _in(self, minutes: float) -> str:
        return moment(self.clock() + timedelta(minutes=minutes))

    def _commit(self, record: Record, before: State, talk: Conversation, listing: Listing | None) -> bool:
        """Store a change with its hold and its events. False means that another change came first."""
        told = list(outbox.news(before, talk.state))
        if any(kind in outbox.FOR_A_PERSON for kind, _ in told):
            record = replace(record, needs_owner=True)
        elif talk.state.last(OwnerSpoke, HandedBack) is not before.last(OwnerSpoke, HandedBack):
            record = replace(record, needs_owner=False)
        if not told:
            return self.store.replace(record)
        with self.store.transaction():
            if holds := listing if record.sale else None:
                latest = self.listings.find(holds.id)
                if latest.shortage or latest.stored != holds.stored:
                    return False
            if not self.store.replace(record):
                return False
            if holds:
                self.listings.count(holds.id, "held")
            outbox.append(self.store, record, record.updated, told)
        return True

    def _keep(self, record: Record, talk: Conversation) -> None:
        if not talk.done:
            with self._lock:
                self._live[record.id, record.revision] = talk


def _size(talk: Conversation) -> int:
    return min(max(len(talk.parts.menu.offers), LEAST_OFFERS), LIVE_OFFERS)


def _follow(talk: Conversation, listing: Listing) -> bool:
    """Bring a talk up to date with its listing, or end one that no longer fits. Return whether it goes on."""
    try:
        talk.amend(listing.brief(type(talk.brief)), listing.terms.minimum, listing.shortage)
    except (NegoError, TypeError):
        talk.end(Reason.REPLACED)
    return not talk.done


def _answer(talk: Conversation, change: Change, listing: Listing | None) -> Answer:
    before = len(talk.turns)
    try:
        if not listing or _follow(talk, listing):
            change(talk)
    except Refusal:
        raise
    except Untimely as error:
        raise Conflict(str(error)) from error
    except NegoError as error:
        raise Invalid(str(error), getattr(error, "field", "move")) from error
    new = {turn.speaker: turn for turn in talk.turns[before:]}
    return Answer(
        turn=new.get(AGENT), heard=new.get(PARTNER), done=talk.done, deal=talk.deal, status=talk.state.status
    )


def _require_fields(kind: Any, given: dict[str, Any]) -> None:
    names = [each.name for each in fields(kind)]
    for name in sorted(given.keys() - names):
        raise Invalid(f"This model's brief has no such field. It has {', '.join(names)}.", "brief", name)
    for each in fields(kind):
        if each.name not in given and each.default is MISSING and each.default_factory is MISSING:
            raise Invalid(f"The brief needs its {each.name}.", "brief", each.name)
