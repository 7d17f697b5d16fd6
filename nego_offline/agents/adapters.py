"""Converts whatever a user gives as a player into the form that the arena takes."""

from typing import Any

from ..core.game import Game
from ..core.player import ExternalPlayer, Player, PolicyPlayer, name_of
from ..errors import NegoError


def as_player(player: Any, game: Game) -> Any:
    """A player of the game, from a model, a `Player`, a policy, a d3rlpy algorithm or a game's own agent."""
    own = getattr(player, "game", game)
    if isinstance(own, Game) and not getattr(player, "plays", own.is_like)(game):
        raise NegoError(f"{name_of(player)} plays {own}, which is another game than {game}.")
    if isinstance(player, str):
        player = game.spec.scripts.named.get(player.lower(), player)
    if isinstance(player, type):
        player = player()
    if adapted := game.spec.scripts.adapt(player):
        return adapted
    if isinstance(player, Player | ExternalPlayer):
        return player
    if hasattr(player, "predict_value"):
        from .d3rlpy import D3rlpyPlayer  # which imports torch

        return D3rlpyPlayer(player)
    if callable(player):
        return PolicyPlayer(player)
    raise NegoError(
        f"{player!r} cannot play the {game.name} game. Give a script's name, a model, an object with "
        "act(view, rng), or a function policy(observation, mask)."
    )
