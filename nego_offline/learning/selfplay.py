"""Fine-tuning's loop: play the league or named opponents, add the games to the replay data, learn."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from functools import partial

import numpy as np
import torch

from ..agents.pool import PlayerPool
from ..agents.weights import within
from ..arena.play import play_against, play_tasks
from ..buffer.split import SELF_PLAY, Split, Table, join, record, thinned
from ..core.game import Array
from ..core.observer import Observer
from ..core.player import AnyPlayer
from ..core.scenarios import Scenarios
from ..partners.model import PartnerModel
from ..workers import Spread, in_process
from .actor_critic import ActorCritic
from .dsac import DSAC
from .exploiter import SELFISH, exploit
from .league import League, Member
from .learner import Tensors
from .mandates import training_player
from .replay import replay_mix

MOST_SCENARIOS = 100_000  # of the logs', to play on


class SelfPlay:
    """A fine-tuning run, on the logs' scenarios and against the league unless others are given."""

    stage = "finetune"  # the name of its random stream

    def __init__(
        self,
        learner: ActorCritic,
        logged: Split,
        scenarios: Scenarios | None = None,
        opponents: PlayerPool | None = None,
        spread: Spread = in_process,
        partner: PartnerModel | None = None,
    ) -> None:
        self._learner, self._game, self._settings = learner, learner.game, learner.settings
        self._logged, self._opponents, self._spread = logged, opponents, spread
        columns = (thinned(logged.dialogues[name], MOST_SCENARIOS) for name in ("title", "scenario"))
        scenarios = scenarios or Scenarios("logged", *columns)
        both_ways = np.concatenate([scenarios.tables, self._game.swap_seats(scenarios.tables)])
        self._scenarios, rows = np.unique(both_ways, return_index=True, axis=0)
        titles = scenarios.titles[rows % len(scenarios.titles)]
        self._titles = {table.tobytes(): title for table, title in zip(self._scenarios, titles, strict=True)}
        self._actor = deepcopy(learner.actor).requires_grad_(False)  # a frozen copy plays during updates
        self.league = League(self._game, self._settings, self._actor, learner.clone, self._scenarios, partner)
        longest = max(len(name.encode()) for name in opponents.names) if opponents else 0
        self._name_type = f"S{max(longest, 32)}"  # bytes, because a checkpoint holds only numbers
        self._rounds: list[Table] = []  # every epoch's games, as moves
        self.splits: list[Split] = []  # the same, as transitions
        self._exploiter: Tensors = {}  # the latest one's networks

    def run_epoch(self, epoch: int) -> dict[str, float]:
        """Play an epoch's games, and learn. Games that are played ahead are learned from an epoch later."""
        rng = self._settings.rng(self.stage, epoch)
        self._actor.load_state_dict(self._learner.actor.state_dict())
        if pool := self._opponents:
            drawn = pool.draw(self._settings.opponents_per_epoch, rng)
            members, names, seated = [], pool.names[drawn].tolist(), [pool.players[n] for n in drawn]
            places = np.arange(len(drawn))
        else:
            league = self._draw_league(epoch, rng)
            members = list({member.name: member for member in league}.values())
            names, seated = [each.name for each in members], [self.league.seat(each, rng) for each in members]
            places = np.array([names.index(member.name) for member in league])
        # An opponent's games stay together, because it moves in a batch.
        against = np.sort(places[np.arange(self._settings.games_per_epoch) // 2 % len(places)])
        games, parts = self._start(names, seated, against, rng)
        learned = self._learn(epoch, rng) if self._settings.play_ahead and self._recent else None
        played = join(list(parts))
        self._rounds.append(games | {"moves": played.dialogues["moves"]})
        self.splits.append(played)
        payoffs, rows = played.dialogues["payoffs"], np.arange(len(against))
        own, theirs = payoffs[rows, games["seats"]], payoffs[rows, 1 - games["seats"]]
        for index, member in enumerate(members[: against[-1] + 1]):
            self.league.report(member, own[against == index], theirs[against == index])
        points, agreement = float(own.mean()) * self._game.points, float(played.dialogues["agreed"].mean())
        return {"points_per_game": points, "agreement": agreement} | (learned or self._learn(epoch, rng))

    @property
    def _recent(self) -> list[Split]:
        return self.splits[-self._settings.replay_epochs :]

    def _learn(self, epoch: int, rng: np.random.Generator) -> dict[str, float]:
        settings = self._settings
        mix = replay_mix(self._learner.observer, settings, self._logged, self._recent, rng)
        figures = self._learner.train(mix, settings.updates_per_epoch, epoch / settings.finetune_epochs, rng)
        return figures | {"logged_share": mix[0][1] / settings.batch_size, "snapshots": len(self.league.pool)}

    def _train_exploiter(self, epoch: int, learner: DSAC) -> None:
        """Train an exploiter for one epoch, starting from the previous one or from a copy of the learner."""
        settings = self._settings.model_copy(update=SELFISH)
        exploiter = DSAC(learner.observer, settings, learner.saved_networks, offline=False)
        if self._exploiter:
            exploiter.networks.load_state_dict(self._exploiter)
        target = training_player(learner.actor, self._settings)
        list(exploit(exploiter, target, self._scenarios, 1, f"exploiter {epoch}"))
        self._exploiter = dict(exploiter.networks.state_dict())
        self.league.add_exploiter(epoch, exploiter.actor)

    def _draw_league(self, epoch: int, rng: np.random.Generator) -> list[Member]:
        if self._game.has_one_role:
            return self.league.draw(rng)
        interval = self._settings.exploiter_interval
        if interval and epoch and epoch % interval == 0 and isinstance(self._learner, DSAC):
            self._train_exploiter(epoch, self._learner)
        if epoch % self._settings.snapshot_interval == 0:
            self.league.consider_snapshot(epoch)
        return self.league.draw(rng)

    def _start(
        self, names: list[str], opponents: Sequence[AnyPlayer], against: Array, rng: np.random.Generator
    ) -> tuple[Table, Iterator[Split]]:
        """Start an epoch's games. Return their table without moves, and the shards as they are played."""
        games = {
            "scenarios": rng.choice(self._scenarios, len(against)),
            "seats": np.arange(len(against)) % 2,
            "names": np.array([name.encode() for name in names], self._name_type)[against, None].view(
                np.uint8
            ),
        }
        games["seats"] = self._game.own_seats(games["scenarios"], games["seats"])
        shards = self._shards(games | {"against": against})
        play = partial(_play, self._learner.observer, training_player(self._actor, self._settings), opponents)
        tasks = list(zip(shards, rng.spawn(len(shards)), strict=True))
        return games, play_tasks(self._spread, opponents, play, tasks)

    def _shards(self, games: Table) -> list[Table]:
        """The games with their labels, in the parts that a worker plays at a time."""
        games = games | {"opponent": np.char.decode(games["names"].view(self._name_type)[:, 0], "utf-8")}
        if self._game.spec.read_domains:  # a title says which domain a game was on
            games["title"] = np.array([self._titles[table.tobytes()] for table in games["scenarios"]], object)
        size = self._settings.shard_games
        starts = range(0, len(games["seats"]), size)
        return [{name: column[start : start + size] for name, column in games.items()} for start in starts]

    def _record(self, games: Table) -> Split:
        """Record the games in the shards that they were played in: other batches may round differently."""
        return join([_record(self._learner.observer, shard) for shard in self._shards(games)])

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
        self.splits = list(map(self._record, self._rounds))


def _play(
    observer: Observer,
    player: AnyPlayer,
    opponents: Sequence[AnyPlayer],
    task: tuple[Table, np.random.Generator],
) -> Split:
    games, rng = task
    moves = play_against(
        observer.game, player, opponents, games["scenarios"], games["against"], games["seats"], rng
    )
    return _record(observer, games | {"moves": moves})


def _record(observer: Observer, games: Table) -> Split:
    """Record only the learner's side. Seen from the other side, the partner would always be the learner."""
    labels: Table = {name: games[name].astype(object) for name in ("opponent", "title") if name in games}
    return record(
        observer, games["scenarios"], games["moves"], source=SELF_PLAY, seats=games["seats"], labels=labels
    )
