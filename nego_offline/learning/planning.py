"""Planning in the offline stage: play against the partner model, and scripts that keep an agent robust."""

import numpy as np

from ..buffer.sampling import Sampler
from ..buffer.split import join
from .league import Member
from .selfplay import SelfPlay


class Planning(SelfPlay):
    """An offline stage whose batches come from the logs and from games against the league's fixed members."""

    stage = "offline"

    def _draw_league(self, epoch: int, rng: np.random.Generator) -> list[Member]:
        return self.league.draw(rng, with_itself=False)

    def _learn(self, epoch: int, rng: np.random.Generator) -> dict[str, float]:
        settings = self._settings
        logs, planned = self._learner.sampler(self._logged), round(settings.planning * settings.batch_size)
        mix = [(logs, settings.batch_size - planned), (Sampler(join(self._recent)), planned)]
        updates = settings.offline_updates(logs.size)
        return self._learner.train(mix, updates, epoch / settings.offline_epochs, rng)
