"""Makes the shipped multi-issue-2 in OUT/multi-issue-2, from policy_iteration import improve
from recordings of opponents on generated domains."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
import torch
from anac import HELD_OUT, RELATIVES, SEEN
from multi_issue_agent import TOO_SLOW
from policy_iteration import improve
from recordings import Recording, record

from nego_offline.agents.network import MoveNetwork
from nego_offline.core.game import stack_scenarios
from nego_offline.games.multi_issue.game import MultiIssueGame
from nego_offline.games.multi_issue.generator import draw_domain
from nego_offline.games.multi_issue.preview import PreviewObserver
from nego_offline.games.multi_issue.scripts import Tactic
from nego_offline.interop.anac import anac_agents
from nego_offline.learning.settings import Settings
from nego_offline.workflow.stages import new_model

BATCHES, DOMAINS, REPEATS = 120, 22, 3  # a batch plays each of its domains both ways round, so many times
ROUNDS = [30] * 7 + [10, 15, 60]
SCRIPT_SHARE = 0.15


def recordings(folder: Path) -> Iterator[Recording]:
    """Batches of one deadline, seat and number of issues. Those that `folder` has are not played again."""
    agents = anac_agents()
    names = [*sorted(agents.keys() - {*HELD_OUT, *RELATIVES, *TOO_SLOW.split()}), *SEEN * 5]
    folder.mkdir(parents=True, exist_ok=True)
    for batch in range(BATCHES):
        game, seat = MultiIssueGame.of_rounds(ROUNDS[batch // 2 % len(ROUNDS)]), batch % 2
        if not (file := folder / f"{batch}.npz").exists():
            rng = np.random.default_rng([batch, *b"recordings"])
            # Padding for missing issues would sway the choice of bids, and a referee's games have none.
            domains = [draw_domain(rng)]
            while len(domains) < DOMAINS:
                if len((domain := draw_domain(rng)).issues) == len(domains[0].issues):
                    domains.append(domain)
            once = stack_scenarios([domain.scenario()[None] for domain in domains])
            scenarios = np.concatenate([once, game.swap_seats(once)] * REPEATS)
            opponents = [
                game.spec.scripts.draw(rng) if rng.random() < SCRIPT_SHARE else agents[rng.choice(names)]
                for _ in scenarios
            ]
            ours = Tactic(haste=rng.uniform(0.04, 0.12), floor=0.5)
            played = record(game, scenarios, seat, ours, opponents, rng)
            np.savez_compressed(file, scenarios=scenarios, moves=played.moves, least=played.least)
        yield Recording(game, seat, **np.load(file))


@click.command(help=__doc__)
@click.option("--out", type=Path, default="runs/multi-issue-2", show_default=True)
@click.option("--iterations", default=80, show_default=True)
@click.option("--envy", default=0.25, show_default=True, help="The cost of each point that it ends behind.")
def main(out: Path, iterations: int, envy: float) -> None:
    torch.set_num_threads(1)
    observer = PreviewObserver(MultiIssueGame())
    settings = Settings(algo="policy-iteration", observer=observer.id(), width=64, blocks=1, heads=2)
    actor = MoveNetwork(observer, settings.architecture, members=2)
    improve(actor, list(recordings(out / "recordings")), iterations, envy, settings.rng("iteration"))
    model = new_model(observer, None, settings, out / "multi-issue-2")
    used = model.card.settings | {"iterations": iterations, "envy": envy}
    card = replace(model.card, stage="finetune", finished=True, settings=used)
    replace(model, card=card, networks={"actor": actor}).save()


if __name__ == "__main__":
    main()
