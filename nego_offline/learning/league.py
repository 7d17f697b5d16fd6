"""Prioritised fictitious self-play: the learner's opponents, and which of its snapshots stay among them."""

from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np
import torch

from ..agents.network import MoveNetwork, NetworkPlayer
from ..agents.weights import within
from ..arena.play import play_against
from ..core.game import Array, Game
from ..core.player import Player
from ..partners.model import TYPES, PartnerModel
from .learner import Tensors
from .mandates import training_player
from .settings import LeagueSettings

MEMORY = 0.7  # the decay of the moving average of a member's threat
TRIAL_GAMES = 512
CAUTION = 1.5  # standard errors


@dataclass
class Member:
    name: str
    player: Player
    threat: float = 0.5  # its chance of beating the learner; a draw counts half
    share: float = 1.0  # how common its kind is, within its group


def people_of(partner: PartnerModel) -> list[Member]:
    """Each type of the partner model, made cautious so that nothing is gained where the logs say little."""
    wary = replace(partner, caution=CAUTION)
    return [
        Member(f"partner-model-{name}", wary.of_type(name), share=share)
        for name, share in zip(TYPES, partner.shares, strict=True)
    ]


class League:
    """A pool of opponents: the learner, snapshots, exploiters, scripts and clones, drawn by their threat."""

    def __init__(
        self,
        game: Game,
        settings: LeagueSettings,
        actor: MoveNetwork,
        clone: MoveNetwork | None = None,
        scenarios: Array | None = None,
        partner: PartnerModel | None = None,
    ) -> None:
        """`scenarios` are for the trial of `consider_snapshot`."""
        self._game, self._settings, self._actor, self._scripts = game, settings, actor, game.spec.scripts
        rng = settings.rng("league")
        self._self = Member("self", training_player(actor, settings))
        scripts = range(settings.league_scripts)
        self.regulars = [Member(f"script-{n}", self._scripts.draw(rng)) for n in scripts]
        if clone:
            for n in range(settings.league_clones):
                player = NetworkPlayer(clone, rng.uniform(0.6, 1.1))
                self.regulars.append(Member(f"clone-{n}", self._scripts.vary_clone(player, rng)))
        bullies = filter(None, (self._scripts.draw_bully(rng) for _ in range(settings.league_bullies)))
        self.regulars += [Member(f"bully-{n}", bully) for n, bully in enumerate(bullies)]
        self.people = people_of(partner) if partner else []
        self.pool: list[Member] = []
        self.exploiters: list[Member] = []
        self._exploiters: dict[str, MoveNetwork] = {}
        self._snapshots: dict[str, MoveNetwork] = {}
        self._trial_scenarios = np.empty(0) if scenarios is None else rng.choice(scenarios, TRIAL_GAMES)
        self._latest_standing = (-np.inf, 0.0, 0.0, 0.0)

    def draw(self, rng: np.random.Generator, with_itself: bool = True) -> list[Member]:
        """An epoch's opponents. Within its group, each is drawn in proportion to its threat."""
        settings = self._settings
        with_itself &= not self._game.has_one_role  # such a model cannot play the other side
        own = np.multiply([settings.self_share, settings.snapshot_share], with_itself)
        people = settings.people_share * bool(self.people)
        shares = [*own, max(1 - own.sum(), 0) * (1 - people), max(1 - own.sum(), 0) * people]
        groups = [self._self], self.pool + self.exploiters or [self._self], self.regulars, self.people
        counts = rng.multinomial(settings.opponents_per_epoch, shares)
        return [member for pair in zip(groups, counts, strict=True) for member in self._draw_from(*pair, rng)]

    def _draw_from(self, group: list[Member], count: int, rng: np.random.Generator) -> list[Member]:
        odds = np.array([member.share * max(member.threat, self._settings.least_threat) for member in group])
        return [group[n] for n in rng.choice(len(group), count, p=odds / odds.sum())] if count else []

    def seat(self, member: Member, rng: np.random.Generator) -> Player:
        """Return the player that stands for this member in the current epoch."""
        return self._scripts.vary_self(member.player, rng) if self.is_learner(member) else member.player

    def is_learner(self, member: Member) -> bool:
        """Whether it is the learner or one of its snapshots."""
        return member is self._self or member.name in self._snapshots

    def report(self, member: Member, own: Array, theirs: Array) -> None:
        """Update a member's threat from the payoffs of the learner's games against it."""
        won = float(np.sign((theirs - own).round(4)).mean() + 1) / 2
        member.threat = MEMORY * member.threat + (1 - MEMORY) * won

    def consider_snapshot(self, epoch: int) -> bool:
        """Add a snapshot of the learner, if it beats the latest snapshot's result in the same trial."""
        standing = self._trial()
        if standing <= self._latest_standing:
            return False
        self._latest_standing = standing
        self.add_snapshot(epoch)
        return True

    def add_snapshot(self, epoch: int) -> None:
        if len(self.pool) >= self._settings.pool_size:
            weakest = min(self.pool, key=lambda member: member.threat)
            self.pool.remove(weakest)
            del self._snapshots[weakest.name]
        self._admit(epoch)

    def add_exploiter(self, epoch: int, actor: MoveNetwork) -> MoveNetwork:
        """Admit a copy of an actor that was trained against the learner. It is drawn among the snapshots."""
        network = self._exploiters[f"exploiter-{epoch}"] = deepcopy(actor).requires_grad_(False)
        self.exploiters.append(Member(f"exploiter-{epoch}", NetworkPlayer(network)))
        return network

    def _admit(self, epoch: int) -> MoveNetwork:
        snapshot = self._snapshots[f"snapshot-{epoch}"] = deepcopy(self._actor).requires_grad_(False)
        self.pool.append(Member(f"snapshot-{epoch}", training_player(snapshot, self._settings)))
        return snapshot

    def _trial(self) -> tuple[float, float, float, float]:
        """The learner's payoff against fixed opponents; its agreement, welfare and brevity break ties."""
        game, rng, games = self._game, self._settings.rng("trial"), np.arange(TRIAL_GAMES)
        opponents = [self.regulars[index].player for index in rng.choice(len(self.regulars), 16)]
        scenarios, against = self._trial_scenarios, games // 2 % len(opponents)
        seats = game.own_seats(scenarios, games % 2)
        moves = play_against(game, self._self.player, opponents, scenarios, against, seats, rng)
        end = game.replay(scenarios, moves)
        payoffs, agreed = game.payoffs(end).astype(float), game.agreed(end)
        welfare = payoffs[agreed].sum() / max(agreed.sum(), 1) * game.points
        return payoffs[games, seats].mean() * game.points, agreed.mean(), welfare, -end.turn.mean()

    def state(self) -> Tensors:
        threats = [member.threat for member in self.regulars + self.pool + self.exploiters]
        tensors = {
            "threats": torch.tensor(threats, dtype=torch.float64),
            "people": torch.tensor([member.threat for member in self.people], dtype=torch.float64),
            "standing": torch.tensor(self._latest_standing, dtype=torch.float64),
            "epochs": torch.tensor([int(name.rpartition("-")[2]) for name in self._snapshots]),
        }
        for name, network in (self._snapshots | self._exploiters).items():
            tensors |= network.state_dict(prefix=f"{name}.")
        return tensors

    def restore(self, tensors: Tensors) -> None:
        for epoch in tensors["epochs"].tolist():
            self._admit(epoch).load_state_dict(within(tensors, f"snapshot-{epoch}."))
        for epoch in sorted({int(name.partition(".")[0]) for name in within(tensors, "exploiter-")}):
            exploiter = self.add_exploiter(epoch, self._actor.with_mandates(False))
            exploiter.load_state_dict(within(tensors, f"exploiter-{epoch}."))
        threats, learned = tensors["threats"].tolist(), self.pool + self.exploiters
        del self.regulars[len(threats) - len(learned) :]  # a stored league may have had fewer
        for member, threat in zip(self.regulars + learned, threats, strict=True):
            member.threat = threat
        for member, threat in zip(self.people, tensors.get("people", torch.empty(0)).tolist(), strict=False):
            member.threat = threat
        self._latest_standing = tuple(tensors["standing"].tolist())
