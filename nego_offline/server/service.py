"""What can be done with conversations, whichever route or tool asks. Each change is stored, then answered."""

import secrets
from collections.abc import Callable
from dataclasses import MISSING, fields, replace
from datetime import timedelta
from threading import Lock
from typing import Any

import numpy as np
from cachetools import LRUCache

from ..agents.conversation import SYSTEM_CLOCK, Clock, Conversation
from ..core.turn import Move
from ..errors import DAMAGE, BadField, NegoError, Untimely
from ..language.llm import LanguageModel
from ..talk.events import AGENT, PARTNER, HandedBack, OwnerSpoke, Reason
from ..talk.state import State
from . import outbox, starts
from .board import against_limit, shown
from .digest import digest
from .listings import Listing, Listings
from .record import Record, fields_of, form_of, moment
from .refusals import Conflict, Invalid, Refusal, Unavailable
from .requests import (
    MAX_TURNS,
    Approval,
    Fields,
    Message,
    OwnersMessage,
    PartnersMessage,
    Request,
    Settings,
    Start,
)
from .responses import Answer, ModelFacts, Page, Rehearsal, Summary
from .roster import Roster, Served
from .starts import Started, StartKey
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
                about=agent.model.game.spec.language.form.about,
                side=getattr(agent.model.game, "side", ""),
                deadline=agent.model.game.deadline,
                script=bool(agent.script),
                simulated=agent.model.card.simulated and not agent.script,
                examples=[fields_of(brief) for brief in agent.briefs(0, agent.model.game)],
                form=agent.model.game.spec.language.form.entries,
            )
            for agent in self.roster.agents.values()
        ]

    def start(self, request: Start, key: StartKey | None = None) -> Summary:
        """Start a conversation that is about no listing."""
        agent = self.roster.named(request.model)
        if request.brief is None:
            raise Invalid("Give the agent's brief, or a listing.", "brief")
        talk = self.talk_for(agent, request.brief, request)
        if request.opens:
            talk.reply(None)
        record = self.record_of(agent, talk, customer=request.customer, metadata=request.metadata)
        return self.add(record, talk, key).summary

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
        code: str | None = None,
        **contents: Any,
    ) -> Record:
        """The record of a new conversation, which is not stored yet."""
        record = Record(
            id=secrets.token_hex(8),
            secret=secrets.token_urlsafe(24),
            game=agent.model.game.name,
            model=agent.name,
            checksum=self.roster.checksums[agent.name],
            title="",
            code=code,
            study=bool(code),
            listing=listing.id if listing else None,
            customer=customer,
            contents={"script": agent.script, "answers": {}, **contents},
            created=self.now(),
            updated=self.now(),
        )
        return self._with(record, talk, listing)

    def add(self, record: Record, talk: Conversation, key: StartKey | None) -> Started:
        """Store a new conversation, unless a request with that key has started one."""
        with self.store.transaction():
            if earlier := starts.earlier(self.store, key):
                return earlier
            self.store.add(record)
            started = starts.remember(self.store, key, Started(Summary.of(fields_of(record))))
        self._keep(record, talk)
        return started

    def page(self, limit: int, before: int | None = None, **equal: Any) -> Page:
        rows = self.store.newest(limit + 1, before, **equal)
        following = rows[limit - 1]["number"] if len(rows) > limit else None
        return Page(conversations=[Summary.of(row) for row in rows[:limit]], next=following)

    def send(self, key: Key, message: PartnersMessage, once: str | None = None) -> Answer:
        """Take the partner's message. Sent again with the same `once`, it gets the same answer."""
        said = message.move.move if message.move else message.text

        def change(talk: Conversation) -> None:
            if len(talk.turns) >= MAX_TURNS and said != Move("quit"):
                raise Conflict(f"A conversation takes at most {MAX_TURNS} messages. You can still leave it.")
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

    def rehearse(self, id: str, message: OwnersMessage) -> Rehearsal:
        """Work out the move that the owner's message would make, and store nothing."""
        talk, passes = self.restore(record := self.store.find("id", id)), False

        def change(talk: Conversation) -> None:
            nonlocal passes
            move = message.move.move if message.move else None
            try:
                talk.write(message.text, move)
            except BadField as error:
                if not (passes := error.field == "past_minimum"):
                    raise
                talk.write(message.text, move, past_minimum=True)

        _answer(talk, change, self._listing_of(record))
        offer = talk.deal if talk.done else talk.turns[-1].offer
        worded = shown(offer, talk.state, against_limit(talk.state))
        return Rehearsal(turn=talk.turns[-1], offer=worded, past_minimum=passes)

    def take_over(self, id: str, once: str | None = None) -> Answer:
        return self._change(("id", id), Conversation.take_over, once and f"take over {once}")

    def hand_back(self, id: str, once: str | None = None) -> Answer:
        return self._change(("id", id), Conversation.hand_back, once and f"hand back {once}")

    def settle(self, id: str, approved: bool, seen: Approval, once: str | None = None) -> Answer:
        """Close the deal that waits, or end the conversation without it."""
        once = once and f"{approved} {once}"
        return self._change(("id", id), lambda talk: talk.settle(approved, seen.deal), once, seen)

    def dismiss(self, id: str, once: str | None = None) -> Summary:
        """Take a message for a person as dealt with. A repeat leaves any newer one waiting."""
        mark: dict[str, Any] = {f"dismiss {once}": {}} if once else {}
        while (record := self.store.find("id", id)).needs_owner:
            if mark.keys() & (answers := record.contents["answers"]):
                break
            after = replace(record, needs_owner=False, contents=record.contents | {"answers": answers | mark})
            self.store.replace(after.revised(record.updated))
        return Summary.of(fields_of(record))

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
            listing = self._listing_of(record)
            answer = _answer(talk, change, listing)
            record = self._with(record.revised(self.now()), talk, listing)
            if once:
                record.contents["answers"][once] = {"asked": asked, "answer": answer.model_dump()}
            if self._commit(record, before, talk, listing):
                self._keep(record, talk)
                return answer

    def _listing_of(self, record: Record) -> Listing | None:
        return self.listings.find(record.listing) if record.listing and not record.done else None

    def _with(self, record: Record, talk: Conversation, listing: Listing | None = None) -> Record:
        """The record of the talk as it now stands. A deal about a listing holds a unit."""
        state = talk.state
        saved = replace(record, contents=record.contents | {"talk": talk.save()}, **digest(record, state))
        if record.done:
            return saved
        record = replace(saved, status=state.status, due=None)
        if listing and state.deal is not None:
            record = replace(record, sale="held", due=self._in(listing.terms.hold_minutes))
        elif listing and not state.done and state.pending is None:
            record = replace(record, due=self._in(listing.terms.idle_minutes))
        if not talk.done:
            return record
        return replace(record, payoff=_payoff(talk), partner_payoff=_visitors_score(record, state))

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


def _payoff(talk: Conversation) -> float:
    """The agent's points, by its own brief."""
    game, brief, deal = talk.parts.game, talk.brief, talk.deal
    if deal is None:
        return float(game.no_deal_payoff * game.points)
    exact = game.deal_payoffs(brief.scenario(game)[None], np.array([deal]))
    return float(game.points * (brief.worth(deal) / brief.unit if exact is None else exact[0, 0]))


def _visitors_score(record: Record, state: State) -> float | None:
    if not record.partner:
        return None
    return 0 if state.deal is None else form_of(state, record.partner).score(state.context.mirror(state.deal))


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
        raise Invalid(
            f"This model's brief has no field {name!a:.80}. It has {', '.join(names)}.", "brief", name
        )
    for each in fields(kind):
        if each.name not in given and each.default is MISSING and each.default_factory is MISSING:
            raise Invalid(f"The brief needs its {each.name}.", "brief", each.name)
