"""The named scripts: baselines to compare with, the panel to play against, and the league's supply."""

import numpy as np

from ..games.base import Game
from ..games.multi_issue.game import MultiIssueGame
from ..games.price import PriceGame
from ..games.trade.game import TradeGame
from . import traders
from .base import Player
from .haggler import Haggler
from .multi_issue import rosters as multi_issue
from .scripted import TASTES, Impatient, RandomPlayer, Script, Touchy

BASELINES: dict[str, Player] = {
    "hardliner": Script(haste=0),
    "boulware": Script(haste=0.2),
    "linear": Script(haste=1),
    "conceder": Script(haste=3),
    "tit-for-tat": Script(haste=0, reciprocity=1),
    "random": RandomPlayer(),
}

# For evaluation alone: nothing trains against these, and no setting is chosen on them.
PANEL_SCRIPTS: dict[str, Player] = {
    "slow": Script(haste=0.4, floor=0.45, taste="careless"),
    "steady": Script(haste=1.1, floor=0.35, start=0.9, horizon=0.7, give=0.5),
    "eager": Script(haste=2.2, floor=0.4, taste="responsive"),
    "mirror": Script(haste=0.3, floor=0.5, reciprocity=0.7),
    "impatient": Impatient(Script(haste=1.4, floor=0.4), patience=3),
    "proud": Impatient(
        Script(haste=0.7, floor=0.5, start=0.95, taste="generous"), patience=3, watches="partner_repeats"
    ),
}
PRICE_PANEL_SCRIPTS: dict[str, Player] = {
    **{name: PANEL_SCRIPTS[name] for name in ("steady", "mirror", "impatient")},
    "splitter": Haggler(lowest_sale=0.7, reach=0.75, bluff=0.1, pace=0.5),
    "guarded": Impatient(
        Haggler(lowest_sale=0.8, reach=0.5, pace=0.3, reciprocal=True, give=0.5), patience=2
    ),
    "prickly": Impatient(Haggler(lowest_sale=0.85, reach=0.4, bluff=0, pace=0.25, insult=0.25), patience=3),
}
HAGGLER_SHARE = 0.6  # of the league's scripts in the price game


def baselines(game: Game) -> dict[str, Player]:
    if isinstance(game, TradeGame):
        return traders.BASELINES
    return multi_issue.BASELINES if isinstance(game, MultiIssueGame) else BASELINES


def panel_scripts(game: Game) -> dict[str, Player]:
    if isinstance(game, TradeGame):
        return baselines(game)  # which the league lacks too
    if isinstance(game, MultiIssueGame):
        return multi_issue.PANEL_SCRIPTS
    return PRICE_PANEL_SCRIPTS if isinstance(game, PriceGame) else PANEL_SCRIPTS


def named_scripts(game: Game) -> dict[str, Player]:
    others = {"constant": traders.grabber(game)} if isinstance(game, TradeGame) else {}
    return {**baselines(game), **panel_scripts(game), **others}


def draw_script(game: Game, rng: np.random.Generator) -> Player:
    """A script with random settings, for the league."""

    def sometimes(chance: float, low: float, high: float, otherwise: float = 0.0) -> float:
        return rng.uniform(low, high) if rng.random() < chance else otherwise

    if isinstance(game, MultiIssueGame):
        return multi_issue.draw_tactic(rng)
    if isinstance(game, TradeGame):
        return traders.draw_trader(rng)
    if isinstance(game, PriceGame) and rng.random() < HAGGLER_SHARE:
        haggler = Haggler(
            lowest_sale=rng.uniform(0.55, 0.95),
            reach=rng.uniform(0.2, 1),
            bluff=sometimes(0.7, 0, 0.2),
            pace=rng.uniform(0.1, 0.6),
            reciprocal=rng.random() < 0.4,
            slack=sometimes(0.7, 0, 0.05),
            give=rng.uniform(0, 1),
            insult=sometimes(0.4, 0.1, 0.4, otherwise=np.inf),
        )
        return draw_temper(haggler, rng)
    script = Script(
        haste=float(np.exp(rng.uniform(np.log(0.15), np.log(4)))),
        floor=rng.uniform(0.15, 0.7),
        start=sometimes(0.4, 0.75, 1, otherwise=1),
        horizon=sometimes(0.4, 0.35, 1, otherwise=1),
        reciprocity=sometimes(0.3, 0.3, 1.2),
        taste=rng.choice(list(TASTES)),
        noise=sometimes(0.25, 0, 0.1),
        give=sometimes(0.3, 0, 1),
        ultimatum=sometimes(0.1, 0.3, 1, otherwise=np.inf),
    )
    return draw_temper(script, rng)


def draw_temper(player: Player, rng: np.random.Generator) -> Player:
    """The player as it is, or quick to leave a partner that stands still or takes concessions back."""
    if rng.random() < 0.2:
        player = Touchy(player, rng.uniform(0.25, 0.6))
    if rng.random() < 0.6:
        return player
    return Impatient(player, int(rng.integers(2, 6)), rng.choice(["partner_stalls", "partner_repeats"]))
