"""Measures models beside the baselines, on scenarios and against opponents that training never met."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ..agents.base import Player
from ..agents.model import Model, load_agent
from ..agents.network import NetworkPlayer
from ..agents.rosters import BASELINES, panel_scripts
from ..arena.metrics import Results, face, sale_columns, scenario_ids, summarise, unusual_prices
from ..buffer.contents import Buffer
from ..buffer.sampling import Sampler
from ..buffer.split import SELF_PLAY
from ..errors import NegoError
from ..games.price import LISTING, PriceGame
from ..progress import Track, untracked
from .cloning import Cloner
from .settings import Settings
from .stages import require_same_game

CLONE = "clone"
USUAL_PERCENTILES = (5, 95)


@dataclass(frozen=True)
class Evaluation:
    buffer: Buffer
    split: str
    results: dict[str, dict[str, Results]]  # by player, then opponent

    def pooled(self, player: str) -> Results:
        return Results.pooled(list(self.results[player].values()))

    @cached_property
    def usual_prices(self) -> list[float]:
        """The range of most logged training deals, as shares of the listing price; empty without any."""
        dialogues = self.buffer.split("train").dialogues
        deals = dialogues["agreed"] & (dialogues["source"] != SELF_PLAY)
        if not (isinstance(self.buffer.game, PriceGame) and deals.any()):
            return []
        shares = dialogues["price"][deals] / dialogues["scenario"][deals, LISTING]
        return np.percentile(shares, USUAL_PERCENTILES).tolist()

    def figures(self, results: Results) -> dict[str, Any]:
        extra = {"unusual_prices": unusual_prices(results, self.usual_prices)} if self.usual_prices else {}
        return summarise(results, self.buffer.game.points) | extra

    def report(self) -> dict[str, Any]:
        usual, figures = self.usual_prices, self.figures
        against = next(iter(self.results.values()))
        first = next(iter(against.values()))
        return {
            "dataset": self.buffer.provenance.dataset,
            "split": self.split,
            "scenarios": len(first.totals()),
            "games_per_opponent": len(first.payoff),
            "opponents": list(against),
            **({"usual_prices": usual} if usual else {}),
            "logged": {"source": self.buffer.provenance.source, **figures(self.logged())},
            "overall": {player: figures(self.pooled(player)) for player in self.results},
            "by_opponent": {
                opponent: {player: figures(rows[opponent]) for player, rows in self.results.items()}
                for opponent in against
            },
        }

    def logged(self) -> Results:
        """The split's own dialogues, from both sides."""
        dialogues = self.buffer.split(self.split).dialogues
        ids = scenario_ids(self.buffer.game, dialogues["scenario"])
        agreed, optimal, length = (dialogues[name] for name in ("agreed", "pareto_optimal", "length"))
        sides = []
        for seat in (0, 1):
            own, partner = dialogues["payoffs"][:, seat], dialogues["payoffs"][:, 1 - seat]
            sale = sale_columns(self.buffer.game, dialogues["scenario"], dialogues["price"], np.array(seat))
            sides.append(Results(ids, own, partner, agreed, optimal, length, *sale))
        return Results.pooled(sides)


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
    opponents: Sequence[str] = (),
    split: str = "validation",
    seed: int = 0,
    track: Track = untracked,
) -> Evaluation:
    """The models, the first one's clone and the baselines, against opponents given by name or folder.

    Without any, they meet the panel.
    """
    buffer.split(split)  # fail before the clone is trained
    opponents = opponents or (CLONE, *panel_scripts(buffer.game))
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
    scripts = panel_scripts(buffer.game) | BASELINES
    if name.lower() in scripts:
        return scripts[name.lower()]
    if not Path(name).is_dir():
        raise NegoError(
            f"Unknown opponent {name!r}. Name a model's folder, or one of: {', '.join([CLONE, *scripts])}."
        )
    model = load_agent(name)
    require_same_game(model, buffer)
    return model
