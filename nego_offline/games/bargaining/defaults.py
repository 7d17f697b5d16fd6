"""The settings of DSAC that suit bargaining. benchmarks/tuning.py tries others."""

DSAC_DEFAULTS = {
    # Small networks that take large steps learn as much in a fraction of the time.
    "blocks": 1,
    "heads": 0,
    "batch_size": 512,
    "learning_rate": 2e-3,
    "target_rate": 0.2,
    "fitted_actor": True,
    "entropy": 0.04,
    "clone_epochs": 6,
    # Planned games can try moves that the logs lack, so the KL penalty towards the logs can be small.
    "planning": 0.9,
    "offline_kl": 0.02,
    "offline_epochs": 8,
    "least_epoch_size": 25_600,
    # A return is either 0 or a deal's points, and the two are far apart.
    "kappa": 0.25,
    "mean_weight": 0.3,
    "greedy_targets": True,
    "pareto_bonus": 0.0,
    "finetune_epochs": 52,
    "games_per_epoch": 2048,
    "shard_games": 2048,
    "play_ahead": True,
    "replay_epochs": 20,
    # Against opponents that are as firm as it is, or that accept nothing, the agent learns to settle early.
    "self_share": 0.0,
    "snapshot_share": 0.05,
    "least_threat": 0.6,
    "people_share": 0.65,
    "league_clones": 0,
    "league_bullies": 10,
    "exploiter_interval": 15,
    "opponents_per_epoch": 24,  # each script moves in a batch of its own, and small batches are slow
}
