"""Fine-tuning's loop: play the league or named opponents, add the games to the replay data, learn."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch

from ..agents.pool import PlayerPool
from ..arena.play import play_against, play_tasks
from ..buffer.columns import thinned
from ..buffer.split import SELF_PLAY, Split, Table, record
from ..core.game import Array
from ..core.player import AnyPlayer
from ..core.scenarios import Scenarios
from ..workers import Spread, in_process
from .actor_critic import ActorCritic
from .dsac import DSAC
from .exploiter import SELFISH, exploit
from .league import League
from .learner import Tensors, within
from .mandates import training_player
from .replay import replay_mix

MOST_SCENARIOS = 100_000  # of the logs', to play on


class SelfPlay:
    """A fine-tuning run, on the logs' scenarios and against the league unless others are given."""

    def __init__(
        self,
        learner: ActorCritic,
        logged: Split,
        scenarios: Scenarios | None = None,
        opponents: PlayerPool | None = None,
        spread: Spread = in_process,
    ) -> None:
        self._learner, self._game, self._settings = learner, learner.game, learner.settings
        self._logged, self._opponents, self._spread = logged, opponents, spread
        columns = (thinned(logged.dialogues[name], MOST_SCENARIOS) for name in ("title", "scenario"))
        scenarios = scenarios or Scenarios("logged", *columns)
        both_ways = np.concatenate([scenarios.tables, self._game.swap_seats(scenarios.tables)])
        self._scenarios, rows = np.unique(both_ways, return_index=True, axis=0)
        titles = scenarios.titles[rows % len(scenarios.titles)]
        self._titles = {table.tobytes(): title for table, title in zip(self._scenarios, titles, strict=True)}
        self.league = League(self._game, self._settings, learner.actor, learner.clone, self._scenarios)
        longest = max(len(name.encode()) for name in opponents.names) if opponents else 0
        self._name_type = f"S{max(longest, 32)}"  # bytes, because a checkpoint holds only numbers
        self._rounds: list[Table] = []  # every epoch's games, as moves
        self._recent: list[Split] = []  # the latest epochs' games, as transitions
        self._exploiter: Tensors = {}  # the latest one's networks

    def run_epoch(self, epoch: int) -> dict[str, float]:
        settings = self._settings
        rng = settings.rng("finetune", epoch)
        if self._opponents:
            self._play_opponents(rng)
        else:
            self._play_league(epoch, rng)
        figures = self._figures()
        mix = replay_mix(self._learner.observer, settings, self._logged, self._recent, rng)
        figures |= self._learner.train(mix, settings.updates_per_epoch, epoch / settings.finetune_epochs, rng)
        return figures | {"logged_share": mix[0][1] / settings.batch_size, "snapshots": len(self.league.pool)}

    def _figures(self) -> dict[str, float]:
        points = float(self._payoffs()[0].mean()) * self._game.points
        return {"points_per_game": points, "agreement": float(self._recent[-1].dialogues["agreed"].mean())}

    def _play_opponents(self, rng: np.random.Generator) -> None:
        assert self._opponents
        drawn = self._opponents.draw(self._settings.opponents_per_epoch, rng)
        players = [self._opponents.players[n] for n in drawn]
        self._play(self._opponents.names[drawn].tolist(), players, self._draw_scenarios(rng), rng)

    def _train_exploiter(self, epoch: int, learner: DSAC) -> None:
        """Train against the learner as it stands, going on from the last exploiter or else from its copy."""
        settings = self._settings.model_copy(update=SELFISH)
        exploiter = DSAC(learner.observer, settings, learner.saved_networks, offline=False)
        if self._exploiter:
            exploiter.networks.load_state_dict(self._exploiter)
        target = training_player(learner.actor, self._settings)
        list(exploit(exploiter, target, self._scenarios, settings.exploiter_epochs, f"exploiter {epoch}"))
        self._exploiter = dict(exploiter.networks.state_dict())
        self.league.add_exploiter(epoch, exploiter.actor)

    def _play_league(self, epoch: int, rng: np.random.Generator) -> None:
        interval = self._settings.exploiter_interval
        if interval and epoch and epoch % interval == 0 and isinstance(self._learner, DSAC):
            self._train_exploiter(epoch, self._learner)
        if epoch % self._settings.snapshot_interval == 0:
            self.league.consider_snapshot(epoch)
        members = self.league.draw(rng)
        scenarios = self._draw_scenarios(rng)
        seated = [self.league.seat(member, rng) for member in members]
        against = self._play([member.name for member in members], seated, scenarios, rng)
        own, theirs = self._payoffs()
        for index in np.unique(against):
            self.league.report(members[index], own[against == index], theirs[against == index])

    def _draw_scenarios(self, rng: np.random.Generator) -> Array:
        return rng.choice(self._scenarios, self._settings.games_per_epoch)

    def _play(
        self, names: list[str], opponents: Sequence[AnyPlayer], scenarios: Array, rng: np.random.Generator
    ) -> Array:
        """Play an epoch's games and keep them. Returns each game's opponent."""
        games = np.arange(len(scenarios))
        seats, against = games % 2, games // 2 % len(opponents)
        # A worker plays a shard at a time. An opponent's games stay together, because it moves in a batch.
        order, size = np.argsort(against, kind="stable"), self._settings.shard_games
        shards = np.split(order, range(size, len(order), size))
        streams = zip(shards, rng.spawn(len(shards)), strict=True)
        tasks = [(scenarios[rows], against[rows], seats[rows], stream) for rows, stream in streams]
        play = partial(
            play_against, self._game, training_player(self._learner.actor, self._settings), opponents
        )
        parts = play_tasks(self._spread, opponents, lambda task: play(*task), tasks)
        moves = np.concatenate(list(parts))[order.argsort()]
        labels = np.array([name.encode() for name in names], self._name_type)[against, None].view(np.uint8)
        self._rounds.append({"scenarios": scenarios, "moves": moves, "seats": seats, "names": labels})
        self._recent = [*self._recent, self._record(self._rounds[-1])][-self._settings.replay_epochs :]
        return against

    def _payoffs(self) -> tuple[Array, Array]:
        """The learner's payoffs and its opponents', in the latest epoch's games."""
        payoffs, seats = self._recent[-1].dialogues["payoffs"], self._rounds[-1]["seats"]
        games = np.arange(len(seats))
        return payoffs[games, seats], payoffs[games, 1 - seats]

    def _record(self, games: Table) -> Split:
        """The learner's side of the games. From the other, the partner would always be the learner."""
        scenarios, names = games["scenarios"], games["names"].view(self._name_type)[:, 0]
        labels = {"opponent": np.char.decode(names, "utf-8").astype(object)}
        if self._game.spec.read_domains:  # a title says which domain a game was on
            labels["title"] = np.array([self._titles[table.tobytes()] for table in scenarios], object)
        observer, moves = self._learner.observer, games["moves"]
        return record(observer, scenarios, moves, source=SELF_PLAY, seats=games["seats"], labels=labels)

    def splits(self) -> list[Split]:
        """Every game played so far."""
        return [*map(self._record, self._rounds[: -len(self._recent)]), *self._recent]

    def state(self) -> Tensors:
        games = {name: np.stack([games[name] for games in self._rounds]) for name in self._rounds[0]}
        return {
            **self._learner.state(),
            **{f"league.{name}": tensor for name, tensor in self.league.state().items()},
            **{f"exploiter.{name}": tensor for name, tensor in self._exploiter.items()},
            **{f"games.{name}": torch.from_numpy(column) for name, column in games.items()},
        }

    def restore(self, tensors: Tensors) -> None:
        self._learner.restore(tensors)
        self.league.restore(within(tensors, "league."))
        self._exploiter, games = within(tensors, "exploiter."), within(tensors, "games.")
        epochs = range(len(games["moves"]))
        self._rounds = [{name: games[name][epoch].numpy() for name in games} for epoch in epochs]
        self._recent = [self._record(games) for games in self._rounds[-self._settings.replay_epochs :]]
