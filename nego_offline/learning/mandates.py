"""Mandates in training: drawn for each game that is played, and drawn again in hindsight for each replay."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..agents.network import MoveNetwork, NetworkPlayer
from ..buffer.sampling import Batch
from ..core.bargaining import Act
from ..core.game import Array
from ..core.mandate import Mandate, Mandated, concealed, remembered, usual_firmness
from ..core.player import Player
from ..core.styles import STYLES
from ..core.view import View

DRAWS = "firmness draw", "alpha draw", "limit draw", "luck"
OWN_SHARE = 0.8  # the share of draws that give the model's default firmness, and likewise its default style
NAMED_SHARE = 0.7  # the share of the other draws that give a named style
TURN_COST = 0.05  # points lost per move by an agent with a minimum, so that it leaves a hopeless talk


@dataclass(frozen=True)
class Mandates:
    """The distribution of training mandates: mostly the model's defaults, sometimes any other values."""

    firmness: float
    alpha: float

    def of(self, view: View, draws: Array) -> Mandate:
        """The mandates that uniform `draws` [4, games] stand for."""
        # The named styles, and no firmness at all, are asked for more often than the values between.
        own_firmness, own_style = draws[:2] < OWN_SHARE
        firmness, alpha = (draws[:2] - OWN_SHARE) / (1 - OWN_SHARE)
        named = np.array([alpha for alpha in STYLES.values() if alpha != self.alpha])
        places = (alpha / NAMED_SHARE * len(named)).astype(int).clip(0, len(named) - 1)
        alpha = np.where(alpha < NAMED_SHARE, named[places], (alpha - NAMED_SHARE) / (1 - NAMED_SHARE))
        alpha = np.where(own_style, self.alpha, alpha)
        firmness = np.where(
            own_firmness, usual_firmness(self.firmness, alpha), (1.5 * firmness - 0.5).clip(min=0)
        )
        haggling = view.game.spec.haggling
        limit = haggling.draw_limits(view, draws[2]) if haggling else np.nan
        return concealed(Mandate(firmness, alpha, limit, draws[3]), view)

    def __call__(self, view: View, rng: np.random.Generator) -> Mandate:
        return self.of(
            view, np.array([remembered(view, name, rng.random(len(view.actions))) for name in DRAWS])
        )


def training_player(actor: MoveNetwork, settings: Any) -> Player:
    """The actor as it plays in training: under drawn mandates, if it takes them."""
    if not actor.takes_mandates:
        return NetworkPlayer(actor)
    return Mandated(NetworkPlayer(actor), Mandates(settings.firmness, settings.alpha))


def with_limits(batch: Batch, limits: Array) -> Batch:
    """Recompute the batch's rewards under these minimums: the share of the surplus, less a cost per move."""
    view, limited = batch.view, ~np.isnan(limits)
    if not limited.any():
        return batch
    standing, rows = view.game.spec.haggling.standing(view, limits), np.arange(len(limits))
    acts = view.game.acts[view.actions[rows, batch.slots]]
    named = (acts == Act.ACCEPT) | (acts >= Act.PROPOSE)  # or else the partner took its standing offer
    deals = np.where(named, standing.offers[rows, batch.slots], standing.asked).clip(-1, 1)
    earned = deals * (batch.terminals & ~batch.no_deal) - TURN_COST / view.game.reward_scale
    return replace(batch, rewards=np.where(limited, earned, batch.rewards).astype(np.float32))
