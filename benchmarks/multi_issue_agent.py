"""Makes the shipped multi-issue agent, from generated domains alone, in OUT/multi-issue."""

from dataclasses import replace
from pathlib import Path

import click
import numpy as np
import torch
from anac import HELD_OUT, RELATIVES, SEEN

from nego_offline.agents.pool import MIX, PlayerPool
from nego_offline.arena.collect import log_games
from nego_offline.buffer.file import load_buffer, save_buffer
from nego_offline.core.scenarios import Scenarios
from nego_offline.games.multi_issue.game import MultiIssueGame
from nego_offline.interop.anac import anac_agents
from nego_offline.learning.algorithms import settings_for
from nego_offline.learning.checkpoints import Job
from nego_offline.workflow.stages import train_in_play, train_offline

DOMAINS, LOGGED_GAMES = 500, 3000
TOO_SLOW = "AgentQuest Aster Flinch MyAgent NiceTitForTat TimeDependentAgent TUDelftGroup2 WhaleAgent Yushu"


@click.command(help=__doc__)
@click.option("--out", type=Path, default="runs/multi-issue-agent", show_default=True)
def main(out: Path) -> None:
    torch.set_num_threads(1)
    game, rng, job = MultiIssueGame(), np.random.default_rng(0), Job(resume=True)
    scenarios = Scenarios.generated(game, DOMAINS, rng)
    # Many kinds of agent, so that what it learns carries over to those that it never plays.
    agents = sorted(anac_agents().keys() - {*HELD_OUT, *RELATIVES, *TOO_SLOW.split()})
    opponents = PlayerPool.of([*agents, *SEEN * 4, *[MIX] * 20], game, rng)
    behaviour = PlayerPool.of([MIX, MIX, MIX, "closer", "random"], game, rng)
    if not (logs := out / "logs.h5").exists():
        save_buffer(log_games(game, scenarios, behaviour, opponents, LOGGED_GAMES), logs)
    buffer = load_buffer(logs)
    league = {"finetune_epochs": 150, "games_per_epoch": 256, "opponents_per_epoch": 64}
    settings = settings_for(game, offline_kl=0.3, entropy=0.03, mandates=False, **league)
    offline = train_offline(buffer, settings, out / "offline", job)
    model = train_in_play(offline, buffer, settings, out / "finetuned", job, scenarios, opponents)
    replace(model, card=replace(model.card, buffer=""), path=out / "multi-issue").save()


if __name__ == "__main__":
    main()
