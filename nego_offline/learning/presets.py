"""Published methods, as settings that replace a game's defaults."""

from typing import Any

from ..core.game import Game
from ..errors import NegoError


def _alpha_nego(game: Game | None) -> dict[str, Any]:
    return {
        "algo": "dsac",
        "observer": game.spec.observers[0].id() if game else "default",  # with no look-ahead
        # Attention, and residual blocks with layer norm.
        "width": 96,
        "heads": 4,
        "blocks": 2,
        "batch_size": 32,
        "learning_rate": 1e-4,
        # Twin critics of 51 quantiles. The target is all 51 from the lower critic, at a sampled move.
        "quantiles": 51,
        "target_samples": 51,
        "kappa": 1.0,
        "mean_weight": 0.0,
        "greedy_targets": False,
        "fitted_actor": False,
        # A single style, which uses only its own quantiles.
        "style_strength": 1.0,
        "mandates": False,
        "firmness": 0.0,
        "pareto_bonus": 0.0,
        "planning": 0.0,
        # Opponents: 20% the learner, 50% its snapshots (never dropped), and the rest scripts and clones.
        "self_share": 0.2,
        "snapshot_share": 0.5,
        "pool_size": 10_000,
        "people_share": 0.0,
        "league_bullies": 0,
        "exploiter_interval": 0,
        "finetune_epochs": 1100,
        "stages": (100, 500, 1100),
        "games_per_epoch": 128,  # in step with the small batches
        "opponents_per_epoch": 8,
    }


PRESETS = {"alpha-nego": _alpha_nego}


def preset_settings(name: Any, game: Game | None) -> dict[str, Any]:
    """The settings of a preset, or none for no name."""
    if name and name not in tuple(PRESETS):
        raise NegoError(f"Unknown preset {name!r}. Choose one of: {', '.join(PRESETS)}.")
    return PRESETS[name](game) if name else {}
