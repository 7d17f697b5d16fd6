"""Planning in the offline stage: play against partners that are fitted to the logs, and against no other."""

import numpy as np

from ..agents.network import NetworkPlayer
from ..agents.pool import PlayerPool
from ..buffer.sampling import Sampler
from ..buffer.split import Split, join
from ..core.player import Player
from ..core.rule_filter import RuleFilter
from ..core.view import View
from .actor_critic import ActorCritic
from .selfplay import SelfPlay

PARTNERS = 300  # logged sides that get a script of their own
CLONE_SHARE = 0.25  # of the partners


def logged_partners(learner: ActorCritic, logs: Split) -> PlayerPool | None:
    """Scripts that concede as logged sides did, and the clone with limits that logged deals kept to.

    None where the game cannot fit a script.
    """
    game, rng, sampler = learner.game, learner.settings.rng("partners"), Sampler(logs, logged_only=True)
    scripts: list[Player] = []
    for _ in range(PARTNERS):
        side = sampler.draw(1, rng)
        view = View.of(learner.observer, side["observations"], side["action_masks"])
        scripts += filter(None, [game.spec.scripts.imitate(view, side["actions"], rng)])
    if not scripts:
        return None
    earned = sampler.draw(PARTNERS, rng)
    floors = earned["rewards"][earned["terminals"]].clip(0, 1)
    clones = [RuleFilter(NetworkPlayer(learner.clone), float(floor), conduct=False) for floor in floors]
    return PlayerPool([("clone", clones), *[("imitation", scripts)] * round(1 / CLONE_SHARE - 1)])


class Planning(SelfPlay):
    """An offline stage whose batches come from the logs and from games against `logged_partners`."""

    stage = "offline"

    def _learn(self, epoch: int, rng: np.random.Generator) -> dict[str, float]:
        settings = self._settings
        logs, planned = self._learner.sampler(self._logged), round(settings.planning * settings.batch_size)
        mix = [(logs, settings.batch_size - planned), (Sampler(join(self._recent)), planned)]
        updates = settings.offline_updates(logs.size)
        return self._learner.train(mix, updates, epoch / settings.offline_epochs, rng)
