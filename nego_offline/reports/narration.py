"""One game, move by move, with what each side holds, is offered and gains."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..core.game import NO_MOVE, Array, Game
from ..core.registry import presenter_of
from ..display import cell, markdown


def narrate(game: Game, scenario: Array, moves: Array, names: Sequence[str]) -> dict[str, Any]:
    """Describe a game as plain data. `names`, and every pair, are by seat. Gains are in points."""

    def points(payoffs: Array) -> list[float]:
        return ((payoffs.astype(float) * game.points).round(4) + 0).tolist()  # adding 0 turns -0.0 into 0.0

    presenter, state, told = presenter_of(game), game.init(scenario[None]), []
    for move in moves[moves != NO_MOVE]:
        made = state.scenarios, state.seat, np.array([move], int)
        state, worth = game.step(state, made[2]), presenter.offer_payoffs(*made)[0]
        words, gains = presenter.moves(*made)[0], points(game.payoffs(state)[0])
        offered = points(worth) if np.isfinite(worth).all() else None
        told.append({"seat": int(made[1][0]), "move": words, "offer_worth": offered, "gains": gains})
        if held := presenter.inventories(state):
            told[-1]["inventories"] = held
    return {
        "game": game.name,
        "players": [{"player": name, **presenter.brief(scenario, seat)} for seat, name in enumerate(names)],
        "moves": told,
        "done": bool(state.done[0]),
        "agreed": bool(state.done[0] and game.agreed(state)[0]),
        "gains": points(game.payoffs(state)[0]),
    }


def narration_text(story: Mapping[str, Any]) -> str:
    players, moves = story["players"], story["moves"]
    names = [player["player"] for player in players]
    stocked = names if any("inventories" in move for move in moves) else []
    header = ["turn", "player", "move", "offer's worth", "gains", *(f"{name} holds" for name in stocked)]
    rows = []
    for turn, move in enumerate(moves, 1):
        worth = " / ".join(f"{gain:+.3g}" for gain in move["offer_worth"] or ())
        so_far = " / ".join(f"{round(gain, 2):g}" for gain in move["gains"])
        held = map(cell, move.get("inventories", ()))
        rows.append([turn, names[move["seat"]], move["move"], worth, so_far, *held])
    heading = f"The {story['game']} game. Pairs of figures are points, for {' / '.join(names)}."
    briefs = markdown(list(players[0]), [list(map(cell, player.values())) for player in players])
    parts = [heading, briefs, markdown(header, rows)]
    if story["done"]:
        ending = "" if stocked else "Deal. " if story["agreed"] else "No deal. "
        gains = (f"{name} {round(gain, 2):g}" for name, gain in zip(names, story["gains"], strict=True))
        parts.append(f"{ending}Gains: {', '.join(gains)}.")
    return "\n\n".join(parts)
