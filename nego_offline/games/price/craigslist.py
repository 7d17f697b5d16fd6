"""The CraigslistBargain corpus: a JSON list of sales, each with its messages and formal moves."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from ...core.corpus import NO_AGREEMENT, Dialogue, Unusable
from ...core.turn import FORMAL, Turn
from ...errors import NegoError
from ...files import reading, storable
from ...logs.datasets import Published, SplitFile
from .brief import HIGHEST_PRICE, ROLES, PriceBrief
from .game import PriceGame

CREDIT = "He, Chen, Balakrishnan and Liang (2018)"
_URL = "https://worksheets.codalab.org/rest/bundles/"
_REFETCH = "Fetch the corpus again."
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


def _read_split(path: Path) -> tuple[list[Dialogue], Counter[str]]:
    try:
        with reading(path) as file:
            sales = json.load(file)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        cause = f"{where}: {error.msg}" if error.doc.strip() else "it is empty"
        raise NegoError(f"{path} is not whole JSON ({cause}). {_REFETCH}") from error
    except NegoError:
        raise
    except (RecursionError, ValueError) as error:
        raise NegoError(f"{path} is not CraigslistBargain: {error}.") from error
    if not isinstance(sales, list):
        raise NegoError(f"{path} is not CraigslistBargain: it holds no list of dialogues.")
    dialogues = []
    dropped: Counter[str] = Counter()
    for number, sale in enumerate(sales, start=1):
        try:
            dialogues.append(_read_sale(sale, f"{path.name}:{number}"))
        except Unusable as reason:
            dropped[str(reason)] += 1
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else str(error)
            raise NegoError(f"{path}, dialogue {number}: {cause}. Mend or remove it.") from error
    if not dialogues:
        raise NegoError(f"{path} holds no usable dialogue (dropped: {dict(dropped)}). {_REFETCH}")
    return dialogues, dropped


def _read_sale(sale: dict[str, Any], origin: str) -> Dialogue:
    sides = sale["scenario"]["kbs"]
    roles = [side["personal"]["Role"].lower() for side in sides]
    if sorted(roles) != sorted(ROLES):
        raise ValueError("its sides are not a buyer and a seller")
    buyer, seller = (roles.index(role) for role in ROLES)
    item, personal = sides[seller]["item"], sides[buyer]["personal"]
    try:
        brief = PriceBrief("buyer", item["Price"], personal["Target"], item.get("Title") or "")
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
    if event["action"] not in ("accept", "reject", "quit"):
        raise Unusable("an event that is no message, offer, accept, reject or quit")
    return True


def _message(event: dict[str, Any], seat: int) -> tuple[int, str] | Turn:
    if event["action"] == "message":
        return seat, storable(event["data"])
    if event["action"] == "offer":
        return Turn(seat, "", "final", FORMAL, _price(event["data"]))
    return Turn(seat, "", event["action"], FORMAL)


CRAIGSLIST = Published("craigslistbargain", CREDIT, "no licence stated", PriceGame(), FILES, _read_split)
