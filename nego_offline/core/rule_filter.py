"""The rule filter: moves that are taken away before a player chooses, wherever it plays."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..errors import NegoError
from .bargaining import Act
from .game import Array
from .player import Player, Wrapper
from .view import View

TOLERANCE = 1e-4  # features are in single precision


@dataclass(frozen=True)
class RuleFilter(Wrapper):
    """A player restricted by its game's rules of conduct, as trained models are, and by a minimum payoff.

    It reads the move features `own_payoff`, `accept`, `propose` and `final`.

    Attributes:
        floor: The minimum payoff, from 0 to 1, that the player may propose or accept.
        conduct: False applies only `floor`, without the rules of conduct.
    """

    floor: float = 0.0
    conduct: bool = True

    def __post_init__(self) -> None:
        if not (isinstance(self.player, Player) and 0 <= self.floor <= 1):
            raise NegoError(
                "A RuleFilter takes a player with `act`, such as a PolicyPlayer, and a floor from 0 to 1."
            )

    def act(self, view: View, rng: np.random.Generator) -> Array:
        if self.floor:
            if not (known := set(view.observer.move_feature_names)) >= {"propose", "own_payoff"}:
                raise NegoError(f"The {view.game.name} game has no floor: no one offer settles its payoff.")
            acts = {"accept", "propose", "final"} & known
            names_deal = sum(map(view.move_feature, acts)) > 0
            too_low = names_deal & (view.move_feature("own_payoff") < self.floor - TOLERANCE)
            view = replace(view, allowed=view.allowed & ~too_low)
        if self.conduct and not view.filtered:
            view = replace(view.game.spec.conduct(view), filtered=True)
        return self.player.act(view, rng)


@dataclass(frozen=True)
class Stakes:
    """What a bargainer's choices are worth to it, on any one scale, with a row for each game.

    The arena takes them from features, and a conversation from the exact terms that were said.
    """

    offers: Array  # [games, slots]
    on_table: Any  # the partner's standing offer, or -inf
    asked: Any  # the player's own last offer, or inf
    floor: Any
    ceiling: Any
    may_leave: Any
    tolerance: float = 0.0

    @property
    def demand_met(self) -> Any:
        return self.on_table >= np.maximum(self.asked, self.floor) - self.tolerance


def bargain_in_good_faith(view: View, stakes: Stakes) -> View:
    """Return the view with only the moves that good faith allows in alternating offers.

    A player stays between its minimum and its ceiling, never asks for less than it is offered, does not open
    by leaving, and accepts when the partner matches or beats its last offer.
    """
    acts, slack = view.game.acts[view.actions], stakes.tolerance
    least, most = np.maximum(stakes.floor, stakes.on_table) - slack, stakes.ceiling + slack
    accepts = view.allowed & (acts == Act.ACCEPT) & (stakes.on_table >= stakes.floor - slack)
    offerable = (least <= stakes.offers) & (stakes.offers <= most)
    unfit = (acts >= Act.PROPOSE) & ~offerable | (acts == Act.QUIT) & np.logical_not(stakes.may_leave)
    bound = (accepts & stakes.demand_met).any(axis=1, keepdims=True)
    return replace(view.only(accepts | ~(bound | unfit | (acts == Act.ACCEPT))), filtered=True)
