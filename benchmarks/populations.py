"""Do the logs matter? Two simulated populations each teach an agent, and both agents then meet both."""

from dataclasses import dataclass
from pathlib import Path

import click
import numpy as np
import torch

import nego_offline as nego
from nego_offline.core.bargaining import Act
from nego_offline.core.game import Array
from nego_offline.core.mandate import remembered
from nego_offline.display import labelled, markdown
from nego_offline.evaluation.evaluation_set import EvaluationSet
from nego_offline.evaluation.metrics import average, lead, with_margin


@dataclass(frozen=True)
class Population:
    """Dividers whose demand falls at a private pace. They may leave at each offer that falls short."""

    leaving: float

    def act(self, view: nego.View, rng: np.random.Generator) -> Array:
        games, payoff = len(view.actions), view.move_feature("own_payoff")
        start, pace = (remembered(view, name, rng.random(games)) for name in ("start", "pace"))
        demand = (0.7 + 0.3 * start - (0.4 + 0.6 * pace) * view.feature("progress")).clip(min=0.3)[:, None]
        leaves = (rng.random(games) < self.leaving) & (view.feature("can_accept") > 0)
        rank = 4 * (view.actions == Act.ACCEPT) * (payoff >= demand - 0.15) + 2 * view.move_feature("propose")
        rank = rank + (view.actions == Act.QUIT) * np.where(leaves, 3, 1)[:, None]
        liking = 0.3 * view.move_feature("generosity") - np.abs(payoff - demand)
        return view.best(10 * rank + liking + 0.03 * rng.gumbel(size=payoff.shape))


POPULATIONS = {"patient": Population(0.0), "quick to leave": Population(0.5)}


@click.command(help=__doc__)
@click.option("--out", type=Path, default="runs/populations", show_default=True)
def main(out: Path) -> None:
    torch.set_num_threads(1)
    agents = {}
    for name, people in POPULATIONS.items():
        if not (logs := (folder := out / name) / "logs.h5").exists():
            nego.collect(logs, game="division", behaviour=people, opponents=people, games=3000)
        start = nego.offline_train(logs, folder / "offline", resume=True)
        agents[name] = nego.finetune(start, folder / "finetuned", resume=True)
    test_set, rows = EvaluationSet.of(nego.make_game("division"), seed=1, count=1000), []
    for name, people in POPULATIONS.items():
        right, wrong = (test_set.play(agents[each], people) for each in sorted(agents, key=name.__ne__))
        points = (with_margin(average(games.scenario, 10 * games.payoff)) for games in (right, wrong))
        rows.append([name, *points, with_margin(lead(right, wrong, 10))])
    for line in markdown(["against", "trained on their logs", "on the others'", "lead"], rows).splitlines():
        click.echo(labelled(line, simulated=True))


if __name__ == "__main__":
    main()
