"""The one evaluation: some players against some opponents on an evaluation set, in any game."""

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

from ..arena.play import play_tasks
from ..buffer.contents import Buffer
from ..buffer.split import thinned
from ..core.game import Game
from ..core.player import AnyPlayer, Players, count_forfeits
from ..progress import tracked
from ..workers import Spread, in_process
from .evaluation_set import EvaluationSet
from .metrics import Results, lead, scenario_ids, summarise, under_pressure
from .replay import Replay

MOST_LOGGED = 50_000  # the most held-out dialogues that the logged figures are computed on
Matches = dict[str, dict[str, Results]]  # by player, then opponent


@dataclass(frozen=True)
class Evaluation:
    """An evaluation, on scenarios from `buffer` if there is one. A game may subclass it to add measures."""

    uses_logs: ClassVar[bool] = True  # whether a model's own buffer gives the scenarios, where none is named
    replay: ClassVar[type[Replay]] = Replay
    test_set: EvaluationSet
    buffer: Buffer | None = None
    split: str = "validation"
    spread: Spread = in_process
    played: Matches = field(default_factory=dict)  # games already played, by player and then opponent

    @property
    def game(self) -> Any:
        return self.test_set.game

    def play(self, player: AnyPlayer, opponent: AnyPlayer, opponent_name: str = "") -> Results:
        return self.test_set.play(player, opponent, opponent_name)

    def play_all(self, players: Players, opponents: Players) -> Matches:
        sent = self.spread is not in_process
        light = replace(self, buffer=None, spread=in_process, played={}) if sent else self

        def play(player: str) -> dict[str, Results]:
            return {name: light.play(players[player], opponent, name) for name, opponent in opponents.items()}

        waiting = [player for player in players if player not in self.played]
        results = play_tasks(self.spread, [*players.values(), *opponents.values()], play, waiting)
        played = self.played | dict(zip(waiting, tracked(results, len(waiting), "playing"), strict=True))
        return {player: {name: played[player][name] for name in opponents} for player in players}

    def play_pooled(self, players: Players, opponents: Players) -> dict[str, Results]:
        """Each player's games against all the opponents."""
        played = self.play_all(players, opponents)
        return {name: Results.pooled(rows.values()) for name, rows in played.items()}

    def figures(self, results: Results) -> dict[str, Any]:
        return summarise(results, self.game.points)

    def report(self, players: Players, opponents: Players) -> dict[str, Any]:
        """Play every game, and return the figures. The first player is the one that leads are given for."""
        return self.compare(self.play_all(players, opponents), opponents)

    def stress(self, players: Players) -> dict[str, Any]:
        """Return each player's figures against each of the game's bullies."""
        if not (bullies := self.game.spec.scripts.pressure):
            return {}
        played = self.play_all(players, bullies)
        return {"pressure": {name: under_pressure(rows, self.game.points) for name, rows in played.items()}}

    def compare(self, results: Matches, opponents: Players) -> dict[str, Any]:
        (_, first), *others = results.items()
        return {
            **self.test_set.describe(),
            **({"split": self.split} if self.buffer else {}),
            **({"logged": logged} if (logged := self.logged()) else {}),
            "games_per_opponent": 4 * self.test_set.size,
            "opponents": list(opponents),
            "forfeits": count_forfeits(opponents),
            "overall": {
                player: self.figures(Results.pooled(rows.values())) for player, rows in results.items()
            },
            "by_opponent": {
                name: {player: self.figures(rows[name]) for player, rows in results.items()} for name in first
            },
            **self._against_baselines(results),
            "lead": {
                name: {player: lead(first[name], rows[name], self.game.points) for player, rows in others}
                for name in first
            },
        }

    def _against_baselines(self, results: Matches) -> dict[str, Any]:
        """The first player's lead over the best of the scripted baselines, against all the opponents."""
        pooled = {player: Results.pooled(rows.values()) for player, rows in results.items()}
        first, *others = pooled
        if not (scripts := [name for name in others if name in self.game.spec.scripts.baselines]):
            return {}
        best = max(scripts, key=lambda name: pooled[name].payoff.mean())
        return {"best_baseline": {"name": best, "lead": lead(pooled[first], pooled[best], self.game.points)}}

    def logged(self) -> dict[str, Any] | None:
        """The figures of the split's own dialogues: of both sides, unless only one was logged."""
        if not self.buffer or (split := self.buffer.split(self.split)) is self.buffer.split("train"):
            return None
        sample = {}
        if (count := len(split.dialogues["moves"])) > MOST_LOGGED:
            kept = thinned(np.arange(count), MOST_LOGGED)
            split = split.select(np.isin(split.episodes["dialogue"], kept))
            sample = {"dialogues": len(kept), "sampled_from": count}
        game, logs, (rows, seats) = self.game, split.dialogues, split.episodes.values()
        if len(split.messages["text"]) and not split.is_one_sided:
            rows, seats = np.divmod(np.arange(2 * len(logs["moves"])), 2)
        by_game = np.arange(len(logs["moves"]))  # a buffer may hold a single domain
        clusters = by_game if game.spec.read_domains else scenario_ids(game, logs["scenario"])
        outcome = logs["agreed"][rows], logs["pareto_optimal"][rows], logs["length"][rows]
        payoffs, deals = np.asarray(logs["payoffs"]), {name: column[rows] for name, column in logs.items()}
        own, partner = payoffs[rows, seats], payoffs[rows, 1 - seats]
        results = Results(clusters[rows], own, partner, *outcome, deals)
        opponents = sorted(set(logs["opponent"]) - {""})
        about = {"source": self.buffer.provenance.source, "opponents": opponents, **sample}
        return about | self.figures(results)


def evaluation_for(game: Game) -> type[Evaluation]:
    return game.spec.evaluation or Evaluation
