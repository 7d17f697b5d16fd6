"""Tables and plots for notebooks. Each shows as a cell's value."""

from .reports.buffer_plots import concessions, coverage, lengths, outcomes, payoffs
from .reports.buffer_tables import moves, origin, repairs
from .reports.dialogues import dialogue, sample_game
from .reports.model_plots import calibration, deals, league, learning_curve, play_concessions, returns, styles
from .reports.model_tables import coverage_of_quantiles, making, results
from .reports.standings import heat_map, standings

__all__ = [
    "calibration",
    "concessions",
    "coverage",
    "coverage_of_quantiles",
    "deals",
    "dialogue",
    "heat_map",
    "league",
    "learning_curve",
    "lengths",
    "making",
    "moves",
    "origin",
    "outcomes",
    "payoffs",
    "play_concessions",
    "repairs",
    "results",
    "returns",
    "sample_game",
    "standings",
    "styles",
]
