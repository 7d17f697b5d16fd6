"""Makes the shipped multi-issue agent."""

from dataclasses import replace
from pathlib import Path

import click
import numpy as np
import torch
from anac_field import HELD_OUT, RELATIVES, SEEN

from nego_offline.agents.lineup import MIX, Lineup
from nego_offline.arena.collect import collect
from nego_offline.buffer.file import load_buffer, save_buffer
from nego_offline.games.multi_issue.game import MultiIssueGame
from nego_offline.games.scenarios import Scenarios
from nego_offline.interop.outsiders import outsiders
from nego_offline.learning import stages
from nego_offline.learning.journal import Job
from nego_offline.learning.settings import Settings

DOMAINS, LOGGED_GAMES = 500, 3000
TOO_SLOW = "AgentQuest Aster Flinch MyAgent NiceTitForTat TimeDependentAgent TUDelftGroup2 WhaleAgent Yushu"


def sparring_partners() -> list[str]:
    """Many kinds of agent, so that what it learns carries over to those that it never meets."""
    left_out = {*HELD_OUT, *RELATIVES, *TOO_SLOW.split()}
    return [*(name for name in sorted(outsiders()) if name not in left_out), *SEEN * 4, *[MIX] * 20]


@click.command()
@click.option("--out", type=Path, default="runs/multi-issue-agent", show_default=True)
def main(out: Path) -> None:
    """Trains on generated domains alone, and writes OUT/multi-issue as nego_offline/shipped holds it."""
    torch.set_num_threads(1)
    game, rng, job = MultiIssueGame(), np.random.default_rng(0), Job(resume=True)
    scenarios = Scenarios.generated(game, DOMAINS, rng)
    opponents = Lineup.named(sparring_partners(), game, rng, outsiders)
    behaviour = Lineup.named([MIX, MIX, MIX, "closer", "random"], game, rng)
    if not (logs := out / "logs.h5").exists():
        save_buffer(collect(game, scenarios, behaviour, opponents, LOGGED_GAMES), logs)
    buffer = load_buffer(logs)
    settings = Settings.for_game(
        game, offline_kl=0.3, finetune_epochs=150, games_per_epoch=256, opponents_per_epoch=64, entropy=0.03
    )
    offline = stages.train_offline(buffer, settings, out / "offline", job)
    model = stages.finetune(offline, buffer, settings, out / "finetuned", job, scenarios, opponents)
    replace(model, card=replace(model.card, buffer=""), path=out / "multi-issue").save()


if __name__ == "__main__":
    main()
