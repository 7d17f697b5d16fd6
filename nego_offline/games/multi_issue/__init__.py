"""The multi-issue game: alternating bids over several issues, each side's utility a weighted sum."""

from ...core.registry import register_game, register_observer
from .game import MultiIssueGame
from .genius import read_domains
from .observer import MultiIssueObserver, conduct
from .presenter import MultiIssuePresenter
from .preview import PreviewObserver
from .scripts import MultiIssueScripts

register_game(
    MultiIssueGame,
    [MultiIssueObserver],
    scripts=MultiIssueScripts(),
    conduct=conduct,
    presenter=MultiIssuePresenter,
    read_domains=read_domains,
    evaluate_options=["floor", "rounds"],
    test_size=100,
    ready={
        "multi-issue": "nego_offline.ready.multi_issue:by_dsac",
        "multi-issue-2": "nego_offline.ready.multi_issue:by_policy_iteration",
    },
    defaults={
        # Games are three times as long as others, and the game, not the agent, finds the efficient bids.
        "actor-critic": {
            "clone_epochs": 5,
            "least_epoch_size": 12_800,  # a payoff needs many updates to reach the first of thirty moves
            "finetune_epochs": 40,
            "games_per_epoch": 128,
            "updates_per_epoch": 100,
            "pareto_bonus": 0.0,
            # One move of thirty changes the payoff little, so the usual KL penalty would outweigh it.
            "offline_kl": 0.05,
            "conservatism": 0.02,
        }
    },
)
# Not the default, since its observations are ten times as long.
register_observer(MultiIssueGame.name, PreviewObserver)
