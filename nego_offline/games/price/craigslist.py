"""The CraigslistBargain corpus: sales, each with its messages and formal moves."""

from collections import Counter
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from ...core.corpus import NO_AGREEMENT, Dialogue, Unusable
from ...core.language import plain
from ...core.turn import FORMAL, Turn
from ...errors import NegoError
from ...files import storable
from ...logs.datasets import Published, SplitFile, read_records
from .brief import HIGHEST_PRICE, ROLES, PriceBrief
from .game import PriceGame

CREDIT = "He, Chen, Balakrishnan and Liang (2018)"
_URL = "https://worksheets.codalab.org/rest/bundles/"
_FORMAL_ACTS = ("offer", "accept", "reject", "quit")
FILES = {
    "train": SplitFile(
        ("train.json",),
        _URL + "0xd34bbbc5fb3b4fccbd19e10756ca8dd7/contents/blob/parsed.json",
        "34033ff87565b9fc9eb0efe867e9d3e32456dbe1528cd1683f94a84b09f66ace",
    ),
    "validation": SplitFile(
        ("validation.json", "dev.json", "val.json", "valid.json"),
        _URL + "0x15c4160b43d44ee3a8386cca98da138c/contents/blob/parsed.json",
        "03b35dc18bd90d87dac46893ac4db8ab3eed51786d192975be68d3bab38e306e",
    ),
    "test": SplitFile(
        ("test.json",),
        _URL + "0x54d325bbcfb2463583995725ed8ca42b/contents/blob/",
        "c802f15f80ea3066d429375393319d7234daacbd6a26a6ad5afd0ad78a2f7736",
    ),
}


def _read_split(paths: list[Path]) -> tuple[list[Dialogue], Counter[str]]:
    def read(sale: dict[str, Any], origin: str) -> Dialogue:
        return _read_sale(_as_published(sale) if "agent_info" in sale else sale, origin)

    return read_records(paths, read, "CraigslistBargain", {"agent_info", "scenario"})


def _as_published(row: dict[str, Any]) -> dict[str, Any]:
    """One of Hugging Face's rows. It has no outcome, and keeps a formal move only as a dialogue act."""

    def sides(columns: dict[str, list[Any]] | None) -> Iterator[dict[str, Any]]:
        for side in range(2):
            yield {name: _single(column[side]) for name, column in (columns or {}).items() if column}

    acts, events = row.get("dialogue_acts") or {}, []
    labels = zip_longest(row["agent_turn"], row["utterance"], acts.get("intent", []), acts.get("price", []))
    for agent, text, intent, price in labels:
        if not text and intent not in _FORMAL_ACTS:
            raise Unusable("a formal move without its dialogue act, so that the outcome is unknown")
        action, data = ("message", text) if text else (intent, {"price": _single(price)})
        events.append({"agent": agent, "action": action, "data": data})
    offers = [event["data"] for event in events if event["action"] == "offer"]
    agreed = any(event["action"] == "accept" for event in events)
    kbs = [
        {"personal": p, "item": i} for p, i in zip(sides(row["agent_info"]), sides(row["items"]), strict=True)
    ]
    outcome = {"reward": int(agreed), "offer": offers[-1] if offers else None}
    return {"scenario": {"kbs": kbs}, "events": events, "outcome": outcome}


def _single(value: Any) -> Any:
    """Hugging Face keeps prices in single precision, in which 79.99 is 79.98999786."""
    return plain(np.float32(value)) if isinstance(value, float) and abs(value) <= HIGHEST_PRICE else value


def _read_sale(sale: dict[str, Any], origin: str) -> Dialogue:
    sides = sale["scenario"]["kbs"]
    roles = [str(side["personal"].get("Role")).lower() for side in sides]
    if sorted(roles) != sorted(ROLES):
        raise Unusable("its sides are not a buyer and a seller")
    buyer, seller = (roles.index(role) for role in ROLES)
    item, personal = sides[seller].get("item") or {}, sides[buyer]["personal"]
    try:
        brief = PriceBrief("buyer", item.get("Price", 0), personal.get("Target"), item.get("Title") or "")
    except NegoError:
        raise Unusable("no listing price, or no buyer's target below it") from None

    outcome = sale.get("outcome") or {}
    deal = _price(outcome.get("offer")) if outcome.get("reward") == 1 else None
    if outcome.get("reward") == 1 and deal is None:
        raise Unusable("a deal without a price")
    events = [event | {"action": str(event["action"]).strip().lower()} for event in sale["events"]]
    events = list(filter(_is_move, events))
    if not events:
        raise Unusable("no message and no formal move")
    first = events[0]["agent"]
    scenario = np.array([brief.listing_price, brief.target, first != seller], float)
    messages = tuple(_message(event, int(event["agent"] != first)) for event in events)
    ending = NO_AGREEMENT if deal is None else "deal"
    return Dialogue(origin, scenario, messages, deal, ending, storable(brief.title))


def _price(offer: dict[str, Any] | None) -> float | None:
    """A formal offer's price. The form let people leave it out."""
    price = (offer or {}).get("price")
    return float(price) if isinstance(price, int | float) and 0 < price <= HIGHEST_PRICE else None


def _is_move(event: dict[str, Any]) -> bool:
    if event["action"] == "offer":
        return _price(event["data"]) is not None
    if event["action"] == "message":
        return bool(event["data"])
    if event["action"] not in _FORMAL_ACTS:
        raise Unusable("an event that is no message, offer, accept, reject or quit")
    return True


def _message(event: dict[str, Any], seat: int) -> tuple[int, str] | Turn:
    if event["action"] == "message":
        return seat, storable(event["data"])
    if event["action"] == "offer":
        return Turn(seat, "", "final", FORMAL, _price(event["data"]))
    return Turn(seat, "", event["action"], FORMAL)


CRAIGSLIST = Published(
    "craigslistbargain", "craigslist_bargains", CREDIT, "no licence stated", PriceGame(), FILES, _read_split
)
