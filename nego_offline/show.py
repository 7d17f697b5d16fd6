"""Tables and plots for notebooks. Each shows as a cell's value."""

from .reports.buffers import concessions, coverage, lengths, moves, origin, outcomes, payoffs, repairs
from .reports.dialogues import dialogue, sample_game
from .reports.evidence import coverage_of_quantiles, estimate, making, results
from .reports.model_plots import (
    calibration,
    deals,
    firmness,
    league,
    learning_curve,
    play_concessions,
    returns,
    styles,
)
from .reports.standings import heat_map, standings

__all__ = ["concessions", "coverage", "lengths", "moves", "origin", "outcomes", "payoffs", "repairs"]
__all__ += ["dialogue", "heat_map", "sample_game", "standings"]
__all__ += ["calibration", "deals", "league", "learning_curve", "play_concessions", "returns", "styles"]
__all__ += ["coverage_of_quantiles", "estimate", "firmness", "making", "results"]
