"""Measures models beside the baselines, on scenarios and against opponents that training never met."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..agents.base import Contestant, Player
from ..agents.lineup import find_player
from ..agents.model import Model
from ..agents.network import NetworkPlayer
from ..agents.rosters import BASELINES, panel_scripts
from ..arena.metrics import Results, face, sale_columns, scenario_ids, summarise, unusual_prices
from ..arena.shards import play_tasks
from ..arena.venue import Venue
from ..buffer.contents import Buffer
from ..buffer.sampling import Sampler
from ..buffer.split import SELF_PLAY
from ..games.bargaining import BargainingGame
from ..games.base import Game
from ..games.price import LISTING, PriceGame
from ..progress import Track, untracked
from ..workers import Spread, in_process, tracked
from .cloning import Cloner
from .settings import Settings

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
        usual, first = self.usual_prices, self.pooled(next(iter(self.results)))
        return {
            "dataset": self.buffer.provenance.dataset,
            "split": self.split,
            "scenarios": len(first.totals()),
            **({"usual_prices": usual} if usual else {}),
            "logged": {"source": self.buffer.provenance.source, **self.figures(self.logged())},
            **compare(self.results, self.figures),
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


def compare(
    results: Mapping[str, Mapping[str, Results]], figures: Callable[[Results], Any]
) -> dict[str, Any]:
    """A report's figures for each player, from `results` by player and then opponent."""
    against = next(iter(results.values()))
    return {
        "games_per_opponent": len(next(iter(against.values())).payoff),
        "opponents": list(against),
        "overall": {player: figures(Results.pooled(list(rows.values()))) for player, rows in results.items()},
        "by_opponent": {
            opponent: {player: figures(rows[opponent]) for player, rows in results.items()}
            for opponent in against
        },
    }


def evaluate(
    players: Mapping[str, Player],
    opponents: Mapping[str, Contestant],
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
    rivals = {name: find_player(name, buffer.game, others=[CLONE]) for name in opponents if name != CLONE}
    if CLONE in opponents:
        rivals = {CLONE: panel_clone(buffer, track), **rivals}
    return evaluate(with_clone(models) | BASELINES, rivals, buffer, split, seed, track)


def meet(
    venue: Venue,
    players: Mapping[str, Contestant],
    opponents: Mapping[str, Contestant],
    track: Track = untracked,
    spread: Spread = in_process,
) -> dict[str, dict[str, Results]]:
    """By player, then opponent."""

    def play(player: str) -> dict[str, Results]:
        return {name: venue.play(players[player], opponent, name) for name, opponent in opponents.items()}

    results = play_tasks(spread, [*players.values(), *opponents.values()], play, list(players))
    return dict(zip(players, tracked(results, len(players), "playing", track), strict=True))


def panel(game: Game, buffer: Buffer | None, track: Track = untracked) -> dict[str, Player]:
    """The opponents that training never meets. A clone joins them where there are dialogues to clone."""
    clone = {CLONE: panel_clone(buffer, track)} if buffer and isinstance(game, BargainingGame) else {}
    return clone | panel_scripts(game)


def with_clone(models: Mapping[str, Model]) -> dict[str, Player]:
    """The models, and the first one's clone. PPO makes none."""
    clone = next(iter(models.values())).networks.get("clone")
    return {**models, **({CLONE: NetworkPlayer(clone)} if clone else {})}


def panel_clone(buffer: Buffer, track: Track = untracked) -> Player:
    """A second clone, with a seed that is no model's and default settings: every model meets the same."""
    cloner = Cloner(buffer.game, Settings(device="cpu"), name="panel clone")
    logged = Sampler(buffer.split("train"), logged_only=True)
    for epoch in track(range(cloner.settings.clone_epochs), "panel's clone"):
        cloner.run_epoch(logged, epoch)
    return NetworkPlayer(cloner.clone)
