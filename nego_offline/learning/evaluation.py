"""Measures models beside the baselines, on scenarios and against opponents that training never met."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..agents.base import Player
from ..agents.model import Model, load_agent
from ..agents.network import NetworkPlayer
from ..agents.rosters import BASELINES, PANEL_SCRIPTS
from ..arena.metrics import Results, face, scenario_ids, summarise
from ..buffer.contents import Buffer
from ..buffer.sampling import Sampler
from ..errors import NegoError
from ..progress import Track, untracked
from .cloning import Cloner
from .settings import Settings
from .stages import require_same_game

CLONE = "clone"
PANEL = (CLONE, *PANEL_SCRIPTS)


@dataclass(frozen=True)
class Evaluation:
    buffer: Buffer
    split: str
    results: dict[str, dict[str, Results]]  # by player, then opponent

    def pooled(self, player: str) -> Results:
        return Results.pooled(list(self.results[player].values()))

    def report(self) -> dict[str, Any]:
        points = self.buffer.game.points
        against = next(iter(self.results.values()))
        first = next(iter(against.values()))
        return {
            "dataset": self.buffer.provenance.dataset,
            "split": self.split,
            "scenarios": len(first.totals()),
            "games_per_opponent": len(first.payoff),
            "opponents": list(against),
            "logged": {"source": self.buffer.provenance.source, **summarise(self._logged(), points)},
            "overall": {player: summarise(self.pooled(player), points) for player in self.results},
            "by_opponent": {
                opponent: {player: summarise(rows[opponent], points) for player, rows in self.results.items()}
                for opponent in against
            },
        }

    def _logged(self) -> Results:
        """The split's own dialogues, from both sides."""
        dialogues = self.buffer.split(self.split).dialogues
        ids = scenario_ids(self.buffer.game, dialogues["scenario"])
        shared = [dialogues[name] for name in ("agreed", "pareto_optimal", "length")]
        payoffs = dialogues["payoffs"]
        return Results.pooled(
            [Results(ids, payoffs[:, seat], payoffs[:, 1 - seat], *shared) for seat in (0, 1)]
        )


def evaluate(
    players: Mapping[str, Player],
    opponents: Mapping[str, Player],
    buffer: Buffer,
    split: str,
    seed: int,
    track: Track,
) -> Evaluation:
    game, scenarios = buffer.game, buffer.split(split).dialogues["scenario"]
    scenarios = scenarios[np.unique(scenario_ids(game, scenarios), return_index=True)[1]]
    names = list(players)
    results = {}
    for index in track(range(len(names)), "playing"):
        results[names[index]] = {
            name: face(
                game,
                players[names[index]],
                opponent,
                scenarios,
                np.random.default_rng([seed, *name.encode()]),
            )
            for name, opponent in opponents.items()
        }
    return Evaluation(buffer, split, results)


def evaluate_models(
    models: Mapping[str, Model],
    buffer: Buffer,
    opponents: Sequence[str] = PANEL,
    split: str = "validation",
    seed: int = 0,
    track: Track = untracked,
) -> Evaluation:
    """The models, the first one's clone and the baselines, against opponents given by name or folder."""
    buffer.split(split)  # fail before the clone is trained
    rivals = {name: _opponent(name, buffer) for name in opponents if name != CLONE}
    if CLONE in opponents:
        rivals = {CLONE: panel_clone(buffer, track), **rivals}
    own_clone = NetworkPlayer(next(iter(models.values())).networks["clone"])
    return evaluate({**models, CLONE: own_clone, **BASELINES}, rivals, buffer, split, seed, track)


def panel_clone(buffer: Buffer, track: Track = untracked) -> Player:
    """A second clone, with a seed that is no model's and default settings: every model meets the same."""
    cloner = Cloner(buffer.game, Settings(device="cpu"), name="panel clone")
    logged = Sampler(buffer.split("train"), logged_only=True)
    for epoch in track(range(cloner.settings.clone_epochs), "panel's clone"):
        cloner.run_epoch(logged, epoch)
    return NetworkPlayer(cloner.clone)


def _opponent(name: str, buffer: Buffer) -> Player:
    scripts = PANEL_SCRIPTS | BASELINES
    if name.lower() in scripts:
        return scripts[name.lower()]
    if not Path(name).is_dir():
        raise NegoError(
            f"Unknown opponent {name!r}. Name a model's folder, or one of: {', '.join([CLONE, *scripts])}."
        )
    model = load_agent(name)
    require_same_game(model, buffer)
    return model
