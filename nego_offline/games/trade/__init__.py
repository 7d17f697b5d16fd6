"""The trade game: two sides swap goods that each values privately."""

from ...core.registry import register_game, register_observer
from .evaluation import TradeEvaluation
from .firm import FirmObserver, conduct
from .game import TradeGame
from .observer import TradeObserver
from .presenter import TradePresenter
from .scripts import TradeScripts

register_game(
    TradeGame,
    [TradeObserver],
    scripts=TradeScripts(),
    conduct=conduct,
    presenter=TradePresenter,
    evaluation=TradeEvaluation,
    evaluate_options=["rounds", "scenarios"],
    ready={
        **dict.fromkeys(["trade-250k", "trade-1m", "trade-2m"], "nego_offline.ready.trade:checkpoint"),
        "trade-firm": "nego_offline.ready.trade:firm",
    },
    defaults={
        # Its rewards come trade by trade, and every game runs to the deadline.
        "actor-critic": {
            "clone_epochs": 5,
            "offline_epochs": 10,
            "finetune_epochs": 40,
            "games_per_epoch": 128,
            "pareto_bonus": 0.0,
            "offline_kl": 0.05,
            "conservatism": 0.02,
        },
        "ppo": {
            "gae_lambda": 0.25,  # looking far ahead adds mostly noise
            "goodwill": 0.62,  # the optimum needs trades that one side loses by, which selfish agents shun
        },
    },
)
register_observer(TradeGame.name, FirmObserver)  # not the default: its rule bans losses that goodwill needs
