"""What a chat shows beside the agent's words."""

from typing import Any

from ..agents.conversation import Conversation
from ..agents.explain import LEVELS, Option
from ..games.brief import Brief, DivisionBrief
from ..games.price import seller_payoff
from ..language.generator import describe
from ..language.turn import Turn
from .tables import table


def brief_text(brief: Brief) -> str:
    if isinstance(brief, DivisionBrief):
        rows = [[item, count, f"{brief.values[item]:g}"] for item, count in brief.counts.items()]
        header = ["item", "count", "worth to you, each"]
        return f"Divide these with the agent, which has values of its own.\n{table(header, rows)}"
    item = f'"{brief.title}"' if brief.title else "an item"
    hope = "" if brief.selling else f" You hope to pay {describe(brief.target)}."
    return f"You are the {brief.role} of {item}, listed at {describe(brief.listing_price)}.{hope}"


def reading_text(turn: Turn) -> str:
    if turn.intent == "unclear":
        return "  (read as: talk, unclear: no move, or a share or price that cannot be)"
    if turn.offer is None:
        return f"  (read as: {turn.act}, {turn.intent})"
    keeps = "you keep " * isinstance(turn.offer, dict)
    return f"  (read as: {turn.act}, {turn.intent}: {keeps}{describe(turn.offer)})"


def options_text(talk: Conversation, options: list[Option]) -> str:
    rows = []
    for action, probability, returns in options:
        act, offer = talk.move_of(action)
        move = act if offer is None else f"{act} {'to keep ' * isinstance(offer, dict)}{describe(offer)}"
        rows.append([move, f"{probability:.2f}", *(f"{points:.1f}" for points in returns)])
    quantiles = [f"{level:.0%} quantile of return" for level in LEVELS] if options[0].returns else []
    return table(["the agent's top moves", "probability", *quantiles], rows)


def result_text(briefs: tuple[Any, Any], deals: tuple[Any, Any]) -> str:
    """The agent's brief and side of the deal come first in each pair."""
    names = ("The agent", "You")
    if deals[0] is None:
        return "No deal. You and the agent both earn 0."
    if isinstance(briefs[0], DivisionBrief):
        sides = [
            f"{name}: {describe(deal)}, for {brief.worth(deal):g} of {brief.worth(brief.counts):g} points."
            for name, brief, deal in zip(names, briefs, deals, strict=True)
        ]
        return "\n".join(["Deal.", *sides[::-1]])
    buyer = next(brief for brief in briefs if not brief.selling)
    earned = float(seller_payoff(deals[0], buyer.target, buyer.listing_price))
    sides = [
        f"{name} ({brief.role}): payoff {earned if brief.selling else 1 - earned:.2f} of 1."
        for name, brief in zip(names, briefs, strict=True)
    ]
    return "\n".join(
        [f"Deal at {describe(deals[0])}. The buyer's target was {describe(buyer.target)}.", *sides[::-1]]
    )
