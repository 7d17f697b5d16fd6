"""How models play, and what made them, as tables."""

from collections.abc import Mapping
from typing import Any

from ..arena.metrics import summarise
from ..display import Table, Tables
from ..games import game_in_words
from ..learning.assessment import Assessment
from .evidence import calibration_table, venue_words
from .tables import METRICS, PROGRAMS, with_margin

_LEFT_OUT = {"price": ("pareto_optimal", "welfare"), "trade": ("score",)}  # by game, where they say nothing


def figures_of(assessment: Assessment) -> dict[str, Mapping[str, Any]]:
    return {name: summarise(games, assessment.game.points) for name, games in assessment.results.items()}


def results(assessment: Assessment) -> Table:
    """The models beside the clone and the scripted baselines, against the panel."""
    shown = {key: name for key, name in METRICS.items() if key not in _LEFT_OUT.get(assessment.game.name, ())}
    return Table(
        f"Against {', '.join(assessment.opponents)}",
        ["player", *shown.values()],
        [
            [name, *(with_margin(figures[key]) for key in shown)]
            for name, figures in figures_of(assessment).items()
        ],
        " ".join([*assessment.notes, venue_words(assessment.venue.describe()), PROGRAMS]),
        assessment.simulated,
    )


def coverage_of_quantiles(assessment: Assessment) -> Table:
    """Of the first model's critic, in its league."""
    return calibration_table({"against": "its league", **assessment.forecasts.report()}, assessment.simulated)


def making(assessment: Assessment) -> Tables:
    """For each model: the data, the seed and every setting."""
    return Tables(
        Table(
            f"The model {name}",
            ["what", "value"],
            [
                ["folder", model.name],
                ["stage", model.card.stage + ", cut short" * (not model.card.finished)],
                ["game", game_in_words(model.game)],
                ["SHA-256 of the buffer", model.card.buffer_sha256 or "no buffer"],
                ["seed", model.card.settings.get("seed")],
                ["seed of these games", assessment.venue.seed],
            ],
            "Settings: " + ", ".join(f"{key}={value!r}" for key, value in model.card.settings.items()),
            model.card.simulated,
        )
        for name, model in assessment.models.items()
    )
