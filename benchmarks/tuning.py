"""Tries settings without touching the validation split or the evaluation panel.

It trains on nine tenths of a corpus's training scenarios, and plays the rest against a panel of its own.
"""

import tempfile
import tomllib
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import click
import numpy as np
import torch

from nego_offline.agents.base import Player
from nego_offline.agents.haggler import Haggler
from nego_offline.agents.rosters import BASELINES
from nego_offline.agents.scripted import Impatient, Script
from nego_offline.arena.metrics import scenario_ids
from nego_offline.buffer.build import write_buffer
from nego_offline.corpora.datasets import read_dataset
from nego_offline.learning.evaluation import CLONE, evaluate, with_clone
from nego_offline.learning.journal import Job
from nego_offline.learning.settings import Settings
from nego_offline.learning.stages import finetune, train_offline
from nego_offline.progress import untracked
from nego_offline.reports.tables import metrics_table
from nego_offline.workflow.training import train_with

SCRIPTS: dict[str, Player] = {
    "late": Script(haste=0.3, floor=0.4),
    "even": Script(haste=0.9, floor=0.3, horizon=0.8, taste="careless", give=0.4),
    "early": Script(haste=2.8, floor=0.45, start=0.9, taste="generous"),
    "reciprocal": Script(haste=0.2, floor=0.45, reciprocity=0.9, taste="responsive"),
    "restless": Impatient(Script(haste=1.2, floor=0.45, taste="careless"), 3),
    "touchy": Impatient(Script(haste=0.6, floor=0.55), 2, "partner_repeats"),
}
PRICE_SCRIPTS: dict[str, Player] = {
    **{name: SCRIPTS[name] for name in ("early", "reciprocal", "restless")},
    "easy": Haggler(lowest_sale=0.65, reach=0.85, pace=0.45),
    "wary": Impatient(Haggler(lowest_sale=0.82, reach=0.55, bluff=0.12, reciprocal=True, give=0.4), 2),
    "stiff": Impatient(Haggler(lowest_sale=0.88, reach=0.35, pace=0.2, give=0.9, insult=0.2), 4),
}


@click.command(help=__doc__)
@click.option("--config", type=click.File("rb"), help="A TOML file of settings.")
@click.option("--dataset", default="dealornodeal", show_default=True)
@click.option("--offline-only", is_flag=True, help="Leave fine-tuning out.")
def main(dataset: str, config: BinaryIO | None, offline_only: bool) -> None:
    torch.set_num_threads(1)
    corpus = read_dataset(dataset)
    settings = Settings.for_game(corpus.game, **tomllib.load(config) if config else {})
    scripts = PRICE_SCRIPTS if corpus.game.name == "price" else SCRIPTS
    dialogues = corpus.splits["train"]
    ids = scenario_ids(corpus.game, np.array([dialogue.scenario for dialogue in dialogues]))
    held_out = (np.random.default_rng(0).random(ids.max() + 1) < 0.1)[ids]
    parts = {"train": ~held_out, "validation": held_out}
    corpus = replace(
        corpus, splits={name: [dialogues[i] for i in np.flatnonzero(rows)] for name, rows in parts.items()}
    )

    with tempfile.TemporaryDirectory() as scratch:
        buffer = write_buffer(corpus, Path(scratch, "buffer.h5"))
        offline = train_with(buffer, settings, Path(scratch, "offline"), Job())
        models = {"offline": offline}
        if not (offline_only or settings.is_peer):
            models["finetuned"] = finetune(offline, buffer, settings, Path(scratch, "finetuned"), Job())
        rival = train_offline(buffer, Settings(algo="bc", seed=77), Path(scratch, "rival"), Job())
    players = with_clone(models) | BASELINES
    report = evaluate(players, {CLONE: rival, **scripts}, buffer, "validation", 0, untracked).report()
    click.echo(f"Against the tuning panel:\n\n{metrics_table(report['overall'])}\n")
    click.echo(f"Against its clone alone:\n\n{metrics_table(report['by_opponent'][CLONE])}")


if __name__ == "__main__":
    main()
