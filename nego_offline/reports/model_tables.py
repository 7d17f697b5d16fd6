"""How models play, and what made them, as tables."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..display import Table, Tables
from ..evaluation.assessment import Assessment
from ..evaluation.metrics import summarise
from .evidence import calibration_table
from .tables import PROGRAMS, metrics_table, scenarios_text


def figures_of(assessment: Assessment) -> dict[str, Mapping[str, Any]]:
    return {name: summarise(games, assessment.game.points) for name, games in assessment.results.items()}


def results(assessment: Assessment) -> Table:
    """The models beside the clone and the scripted baselines, against the panel."""
    table = metrics_table(
        figures_of(assessment), assessment.game.name, f"Against {', '.join(assessment.opponents)}"
    )
    note = " ".join([*assessment.notes, scenarios_text(assessment.test_set.describe()), PROGRAMS])
    return replace(table, note=note, simulated=assessment.simulated)


def coverage_of_quantiles(assessment: Assessment) -> Table:
    """The calibration of the first model's critic, in its league."""
    return calibration_table({"against": "its league", **assessment.forecasts.report()}, assessment.simulated)


def making(assessment: Assessment) -> Tables:
    """How each model was made: the data, the seed and every setting."""
    return Tables(
        Table(
            f"The model {name}",
            ["what", "value"],
            [
                ["folder", model.name],
                ["stage", model.card.stage if model.card.finished else f"{model.card.stage}, cut short"],
                ["game", str(model.game)],
                ["SHA-256 of the buffer", model.card.buffer_sha256 or "no buffer"],
                ["seed", model.card.settings.get("seed")],
                ["seed of these games", assessment.test_set.seed],
            ],
            "Settings: " + ", ".join(f"{key}={value!r}" for key, value in model.card.settings.items()),
            model.card.simulated,
        )
        for name, model in assessment.models.items()
    )
