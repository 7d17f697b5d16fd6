"""The columns that are derived from a conversation's log, so that lists and results never read one."""

from typing import Any

from ..files import storable
from ..logs.rows import column_name
from ..talk.events import AGENT, AgentSpoke
from ..talk.state import State
from .record import Record, form_of
from .search import searchable

LONGEST_TITLE = 200


def digest(record: Record, state: State) -> dict[str, Any]:
    """Its title, its standing offer and the words to search, and while it is open, its day and takings."""
    brief, offer = state.setup.brief, state.context.settled.standing(AGENT)
    title = storable(form_of(state).title)[:LONGEST_TITLE]
    standing = storable("" if offer is None else brief.describe(offer, "you "))
    written = (event.turn.text for event in state.spoken if not isinstance(event, AgentSpoke))
    partner = record.customer or ("study visitor" if record.study else "partner")  # as the inbox names it
    words = title, standing, partner, record.id, record.model, record.listing, record.code, *written
    shown = {"title": title, "standing": standing, "searched": searchable(*words)}
    if record.done and record.day:
        return shown
    context = {column_name(name): cell for name, cell in getattr(state.start.brief, "context", {}).items()}
    category = " ".join(storable(str(context.get("category") or "")).casefold().split())[:LONGEST_TITLE]
    groups = {"day": record.updated[:10], "role": state.context.role(AGENT), "category": category or None}
    return shown | groups | ({} if record.sale == "released" else _takings(state))


def _takings(state: State) -> dict[str, Any]:
    """The currency, revenue and profit so far, for a brief whose deals are amounts of money."""
    brief, deal, minimum = state.setup.brief, state.deal, state.start.minimum
    if not (currency := getattr(brief, "currency", None)):
        return {}
    profit = None if minimum is None else 0.0 if deal is None else brief.worth(deal) - brief.floor(minimum)
    return {"currency": storable(currency), "revenue": deal or 0.0, "profit": profit}
