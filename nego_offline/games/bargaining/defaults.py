"""The settings of DSAC that suit bargaining. benchmarks/tuning.py tries others."""

DSAC_DEFAULTS = {
    # Small networks that take large steps learn as much in a fraction of the time.
    "width": 64,
    "heads": 0,
    "learning_rate": 3e-3,
    "target_rate": 0.08,
    "fitted_actor": True,
    # Games against the logs' imitations can try what the logs lack, so little need hold the actor to those.
    "planning": 0.9,
    "people_share": 0.65,
    "league_clones": 0,
    "offline_kl": 0.02,
    "offline_epochs": 14,
    "least_epoch_size": 25_600,
    # A return is 0 or a deal's points, far apart.
    "kappa": 0.25,
    "mean_weight": 0.3,
    "greedy_targets": True,
    "pareto_bonus": 0.25,  # its mandate keeps an agent from hoarding
    "least_threat": 0.3,  # or partners that no offer can satisfy would teach it to settle early with all
    "opponents_per_epoch": 16,  # each moves in a batch of its own, and small batches are slow
    "finetune_epochs": 55,
    "exploiter_interval": 15,
    "exploiter_epochs": 1,
    "shard_games": 1024,
    "play_ahead": True,
}
