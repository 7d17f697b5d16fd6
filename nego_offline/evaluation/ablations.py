"""The parts that an ablation takes out, and the measure that each one is meant to move."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ..agents.model import Model, load_agent
from ..core.game import Game
from ..core.player import Players
from ..learning.checkpoints import read_metrics
from ..learning.presets import preset_settings
from ..learning.settings import Settings
from .evaluation import Evaluation
from .metrics import Results, lead, tail

EARLY = 0.1  # the share of fine-tuning's epochs that count as its start, and as its end


@dataclass(frozen=True)
class Run:
    """One finished run of an ablation, with its measures."""

    folder: Path
    evaluation: Evaluation
    panel: Players

    @cached_property
    def model(self) -> Model:
        return load_agent(self.folder)

    def play(self, model: Model, opponents: Players) -> list[Results]:
        return [self.evaluation.play(model, opponent, name) for name, opponent in opponents.items()]

    def logged(self, figure: str, latest: bool = False) -> float:
        """A figure's mean in the first tenth of fine-tuning, or in the latest."""
        log = [row[figure] for row in read_metrics(self.model.path)][:: -1 if latest else 1]
        return float(np.mean(log[: max(round(EARLY * len(log)), 1)]))

    def early_points(self) -> float:
        return self.logged("points_per_game")

    def distance_from_people(self) -> float:
        return self.logged("kl", latest=True)

    @cached_property
    def games(self) -> list[Results]:
        return self.play(self.model, self.panel)

    def points(self, games: list[Results] | None = None) -> float:
        return float(Results.pooled(games or self.games).payoff.mean()) * self.model.game.points

    def offline_points(self) -> float:
        return self.points(self.play(load_agent(self.folder / "offline"), self.panel))

    def best_fifth(self) -> float:
        has_styles = self.model.has_quantiles and self.model.takes_mandates
        games = self.play(
            self.model.with_mandate(style="aggressive") if has_styles else self.model, self.panel
        )
        return tail(Results.pooled(games), self.model.game.points, best=True)["mean"] or 0.0

    def worst_match(self) -> float:
        return min(self.points([games]) for games in self.games)

    def against_bullies(self) -> float:
        bullies = self.model.game.spec.scripts.pressure or self.panel
        return self.points(self.play(self.model, bullies))


@dataclass(frozen=True)
class Ablation:
    """The settings that remove one part of the method, and the measure that the part should improve."""

    settings: dict[str, Any]
    title: str
    measure: Callable[[Run], float]
    lowers: bool = False
    offline: bool = False  # whether it changes the offline stage, and so cannot start from the full method's

    def applies(self, full: Settings) -> bool:
        """Whether the full method has this part at all, judged by the first of `settings`."""
        name, value = next(iter(self.settings.items()))
        return bool(getattr(full, name) != value)

    def aim(self, without: Sequence[Run], full: Sequence[Run]) -> dict[str, Any]:
        figures = {
            "full": [float(self.measure(run)) for run in full],
            "without": [float(self.measure(run)) for run in without],
        }
        changes = np.subtract(figures["without"], figures["full"]) * (-1 if self.lowers else 1)
        margin = 2 * changes.std(ddof=1) / len(changes) ** 0.5 if len(changes) > 1 else 0
        return {
            "measure": self.title,
            **figures,
            "part": _verdict(changes, np.add(changes.mean(), [-margin, margin])),
        }


def ablations(game: Game) -> dict[str, Ablation]:
    worst = "points against its hardest opponent", Run.worst_match
    panel, published = ("points on the panel", Run.points), preset_settings("alpha-nego", game)

    def as_published(*names: str, offline: bool = True) -> Ablation:
        return Ablation({name: published[name] for name in names}, *panel, offline=offline)

    return {
        "no-people": as_published("people_share", "planning"),
        "no-mandates": as_published("mandates", "firmness", "style_strength"),
        "published-network": as_published("heads", "blocks"),
        "published-critic": as_published("kappa", "target_samples", "mean_weight", "greedy_targets"),
        "published-actor": as_published("fitted_actor"),
        "published-steps": as_published("learning_rate", "batch_size"),
        "published-league": as_published("snapshot_share", "self_share", offline=False),
        "no-warm-start": Ablation({"warm_start": False}, "points early in fine-tuning", Run.early_points),
        "mean-critic": Ablation(
            {"critic": "mean"}, "best fifth, when aggressive", Run.best_fifth, offline=True
        ),
        "no-kl": Ablation(
            {"offline_kl": 0.0, "finetune_kl": 0.0}, "KL from the clone", Run.distance_from_people, True, True
        ),
        "uniform-opponents": Ablation(
            {"least_threat": 1.0}, *worst
        ),  # no threat is higher: all are drawn alike
        "latest-only": Ablation({"self_share": 1.0, "snapshot_share": 0.0, "exploiter_interval": 0}, *worst),
        "no-attackers": Ablation(
            {"exploiter_interval": 0, "league_bullies": 0}, "points against bullies", Run.against_bullies
        ),
        "no-planning": Ablation(
            {"planning": 0.0, "offline_kl": 0.3}, "offline points", Run.offline_points, offline=True
        ),
        "first-observer": as_published("observer"),
    }


def change(games: Sequence[Results], full: Sequence[Results], points: float) -> dict[str, Any]:
    """A variant's change in points a game, from each seed's games and the full method's."""
    overall = lead(Results.of_runs(games), Results.of_runs(full), points)
    by_seed = [float(np.mean(a.payoff - b.payoff)) * points for a, b in zip(games, full, strict=True)]
    ends = [overall["low"] or 0, overall["high"] or 0]
    return {"change": overall, "change_by_seed": by_seed, "part": _verdict(by_seed, ends)}


def _verdict(by_seed: Any, ends: Any) -> str:
    """Say whether a part helps or hurts. Every seed and both ends of the interval must agree."""
    signs = set(np.sign([*by_seed, *ends]))
    return (
        "one seed"
        if len(by_seed) < 2
        else "helps"
        if signs == {-1}
        else "hurts"
        if signs == {1}
        else "unclear"
    )
