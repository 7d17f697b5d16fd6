"""One game, move by move, with what each side holds, is offered and gains."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..games.bargaining import Act, BargainingGame, BargainingState
from ..games.base import Array, Game, State
from ..games.brief import briefs_of
from ..games.division import DivisionGame
from ..games.multi_issue.game import FIRST_BID, FORFEIT, MultiIssueState, profile_of
from ..games.price import PriceGame
from ..games.trade.game import TradeGame
from ..games.trade.state import FIRST_TRADE, STOCKS, VALUES, TradeState
from .tables import table

Told = tuple[str, Array | None]  # a move in words, and for an offer what each seat would gain by it


def narrate(game: Game, scenario: Array, moves: Array, names: Sequence[str]) -> dict[str, Any]:
    """`names`, and every pair in the result, are by seat. Gains are in the game's points."""

    def points(payoffs: Array) -> list[float]:
        return ((payoffs.astype(float) * game.points).round(4) + 0).tolist()  # adding 0 turns -0.0 into 0.0

    state = game.init(scenario[None])
    told: list[dict[str, Any]] = []
    while len(told) < len(moves) and not state.done[0]:
        seat, move = int(state.seat[0]), int(moves[len(told)])
        state = game.step(state, np.array([move]))
        words, worth = _tell(game, state, seat, move)
        told.append(
            {
                "seat": seat,
                "move": words,
                "offer_worth": None if worth is None else points(worth),
                "gains": points(game.payoffs(state)[0]),
            }
        )
        if isinstance(game, TradeGame) and isinstance(state, TradeState):
            told[-1]["inventories"] = [_by_item(game, stock) for stock in state.stocks[0]]
    return {
        "game": game.name,
        "players": [{"player": name, **_brief(game, scenario, seat)} for seat, name in enumerate(names)],
        "moves": told,
        "done": bool(state.done[0]),
        "agreed": bool(state.done[0] and game.agreed(state)[0]),
        "gains": points(game.payoffs(state)[0]),
    }


def narration_text(story: Mapping[str, Any]) -> str:
    players, moves = story["players"], story["moves"]
    names = [player["player"] for player in players]
    stocked = names if "inventory" in players[0] else []
    rows = [
        [
            turn,
            names[move["seat"]],
            move["move"],
            " / ".join(f"{gain:+.3g}" for gain in move["offer_worth"] or ()),
            " / ".join(f"{round(gain, 2):g}" for gain in move["gains"]),
            *map(cell, move.get("inventories", ())),
        ]
        for turn, move in enumerate(moves, 1)
    ]
    parts = [
        f"The {story['game']} game. Pairs of figures are points, for {' / '.join(names)}.",
        table(list(players[0]), [list(map(cell, player.values())) for player in players]),
        table(["turn", "player", "move", "offer's worth", "gains", *(f"{n} holds" for n in stocked)], rows),
    ]
    if story["done"]:
        ending = "" if stocked else "Deal. " if story["agreed"] else "No deal. "
        gains = (f"{name} {round(gain, 2):g}" for name, gain in zip(names, story["gains"], strict=True))
        parts.append(f"{ending}Gains: {', '.join(gains)}.")
    return "\n\n".join(parts)


def _brief(game: Game, scenario: Array, seat: int) -> dict[str, Any]:
    if isinstance(game, TradeGame):
        rows = {"inventory": STOCKS, "values": VALUES}
        return {name: _by_item(game, scenario[seat, row]) for name, row in rows.items()}
    if isinstance(game, BargainingGame):
        brief = briefs_of(game, scenario)[seat]
        if isinstance(game, DivisionGame):
            return {"pool": dict(brief.counts), "values": dict(brief.values)}
        return {"role": brief.role, "listing price": brief.listing_price, "target": brief.target}
    profile = profile_of(scenario[seat])
    best = {f"issue{n}": int(adds.argmax()) for n, adds in enumerate(profile.contributions, 1)}
    reservation, discount = round(profile.reservation * game.points, 2), round(profile.discount, 2)
    return {"best bid": best, "reservation": reservation, "discount": discount}


def _tell(game: Game, after: State, seat: int, move: int) -> Told:
    if isinstance(after, MultiIssueState) and move >= FORFEIT:
        return _tell_bid(after) if move >= FIRST_BID else ("forfeit", None)
    if isinstance(game, TradeGame) and isinstance(after, TradeState) and move >= FIRST_TRADE:
        return _tell_trade(game, after, seat, game.trades[move])
    if isinstance(game, BargainingGame) and isinstance(after, BargainingState) and move >= Act.PROPOSE:
        return _tell_offer(game, after, Act(game.acts[move]))
    return game.action_names[move], None


def _tell_bid(after: MultiIssueState) -> Told:
    turn, issues = after.turn[0] - 1, len(profile_of(after.scenarios[0, 0]).issues)
    return f"bid {' '.join(map(str, after.choices[0, turn, :issues]))}", after.worth[0, turn]


def _tell_trade(game: TradeGame, after: TradeState, seat: int, trade: Array) -> Told:
    given, got = ("+".join(np.compress(trade == n, list(game.item_names))) or "nothing" for n in (-1, 1))
    return f"offer {given} for {got}", after.values[0] @ trade * np.where(np.arange(2) == seat, 1, -1)


def _tell_offer(game: BargainingGame, after: BargainingState, act: Act) -> Told:
    offer, worth = after.offer[0], game.offer_payoffs(after.scenarios, after.offer[:, None], after.proposer)
    if isinstance(game, PriceGame):
        terms = cell(game.prices(after.scenarios)[0, offer])
    else:
        terms = f"keep {game.offer_names[offer]}"
    return f"{act.label}: {terms}", worth[0, 0]


def _by_item(game: TradeGame, counts: Array) -> dict[str, int]:
    return dict(zip(game.item_names, counts.astype(int).tolist(), strict=True))


def cell(value: Any) -> str:
    if isinstance(value, Mapping):
        return " ".join(f"{name}={cell(number)}" for name, number in value.items())
    return f"{value:.12g}" if isinstance(value, float) else str(value)
