"""Tables and plots for notebooks. Each shows as a cell's value.

A plot is a Matplotlib figure with `.save(path)` and a `.caption`. A table has a `.key`, `.frame()`, `.csv()`
and `.markdown()`. `moves`, `dialogue`, `sample_game`, `making`, `estimate` and `standings` return tuples of
tables. Where an assessment has several models, the first is the one examined in detail.

A buffer's plots and `moves` leave out self-play episodes. To see those instead, pass
`buffer.filter("source == 'self-play'")`.
"""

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
