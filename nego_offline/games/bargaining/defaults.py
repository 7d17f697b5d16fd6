"""The settings of DSAC that suit bargaining. benchmarks/tuning.py tries others."""

DSAC_DEFAULTS = {
    # Games against the logs' imitations can try what the logs lack, so little need hold the actor to those.
    "planning": 0.9,
    "offline_kl": 0.02,
    "offline_epochs": 25,
    "least_epoch_size": 25_600,
    # A return is 0 or a deal's points, far apart.
    "kappa": 0.25,
    "mean_weight": 0.3,
    "greedy_targets": True,
    "pareto_bonus": 0.25,  # its mandate keeps an agent from hoarding
    "least_threat": 0.3,  # or partners that no offer can satisfy would teach it to settle early with all
    "finetune_epochs": 90,
    "exploiter_interval": 25,
    "shard_games": 512,
}
