"""Fine-tuning's loop: play the league, add the games to the replay data, learn."""

import numpy as np
import torch

from ..agents.network import NetworkPlayer
from ..arena.play import challenge
from ..buffer.sampling import Sampler
from ..buffer.split import SELF_PLAY, Split, Table, join, record
from .dsac import DSAC
from .league import League
from .learner import Tensors, within


class SelfPlay:
    def __init__(self, learner: DSAC, logged: Split) -> None:
        self._learner, self._game, self._settings = learner, learner.game, learner.settings
        self._logged = Sampler(logged)
        scenarios = logged.dialogues["scenario"]
        self._scenarios = np.unique(np.concatenate([scenarios, self._game.swap_seats(scenarios)]), axis=0)
        self.league = League(self._game, self._settings, learner.actor, learner.clone, self._scenarios)
        self._rounds: list[Table] = []  # every epoch's games, as moves
        self._recent: list[Split] = []  # the latest epochs' games, as transitions

    def run_epoch(self, epoch: int) -> dict[str, float]:
        settings = self._settings
        rng = settings.rng("finetune", epoch)
        if epoch % settings.snapshot_interval == 0:
            self.league.consider_snapshot(epoch)
        figures = self._play(rng)
        logged = round(settings.batch_size * settings.logged_share)
        mix = [(self._logged, logged), (Sampler(join(self._recent)), settings.batch_size - logged)]
        figures |= self._learner.train(mix, settings.updates_per_epoch, epoch / settings.finetune_epochs, rng)
        return figures | {"snapshots": len(self.league.pool)}

    def _play(self, rng: np.random.Generator) -> dict[str, float]:
        members = self.league.draw(rng)
        games = np.arange(self._settings.games_per_epoch)
        scenarios = rng.choice(self._scenarios, len(games))
        seats, against = games % 2, games // 2 % len(members)
        opponents = [self.league.seat(member, rng) for member in members]
        moves = challenge(
            self._game, NetworkPlayer(self._learner.actor), opponents, scenarios, against, seats, rng
        )
        # As bytes, because a checkpoint holds only numbers.
        names = np.array([member.name for member in members], "S32")[against]
        self._rounds.append(
            {"scenarios": scenarios, "moves": moves, "seats": seats, "names": names[:, None].view(np.uint8)}
        )
        self._recent = [*self._recent, self._record(self._rounds[-1])][-self._settings.replay_epochs :]

        dialogues = self._recent[-1].dialogues
        own, theirs = dialogues["payoffs"][games, seats], dialogues["payoffs"][games, 1 - seats]
        for index in np.unique(against):
            self.league.report(members[index], own[against == index], theirs[against == index])
        return {
            "points_per_game": float(own.mean()) * self._game.points,
            "agreement": float(dialogues["agreed"].mean()),
        }

    def _record(self, games: Table) -> Split:
        """Only the learner's side: from the other, the partner would always be the learner."""
        labels = {"opponent": games["names"].view("S32")[:, 0].astype(str).astype(object)}
        return record(
            self._game,
            games["scenarios"],
            games["moves"],
            source=SELF_PLAY,
            seats=games["seats"],
            labels=labels,
        )

    def splits(self) -> list[Split]:
        """Every game played so far."""
        return [self._record(games) for games in self._rounds]

    def state(self) -> Tensors:
        games = {name: np.stack([games[name] for games in self._rounds]) for name in self._rounds[0]}
        return {
            **self._learner.state(),
            **{f"league.{name}": tensor for name, tensor in self.league.state().items()},
            **{f"games.{name}": torch.from_numpy(column) for name, column in games.items()},
        }

    def restore(self, tensors: Tensors) -> None:
        self._learner.restore(tensors)
        self.league.restore(within(tensors, "league."))
        games = within(tensors, "games.")
        self._rounds = [
            {name: games[name][epoch].numpy() for name in games} for epoch in range(len(games["moves"]))
        ]
        self._recent = [self._record(games) for games in self._rounds[-self._settings.replay_epochs :]]
