"""Tries settings without touching the validation split or the evaluation panel.

It trains on two thirds of a corpus's training scenarios. The rest give a model of people, and are played
against that and a panel of its own.
"""

import tempfile
import tomllib
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import click
import numpy as np
import torch

import nego_offline as nego
from nego_offline.evaluation.metrics import scenario_ids
from nego_offline.evaluation.panel import CLONE, PEOPLE
from nego_offline.games.bargaining.scripts import Impatient, Script
from nego_offline.games.price.scripts import Haggler
from nego_offline.logs.build import write_buffer
from nego_offline.logs.datasets import read_dataset
from nego_offline.reports.tables import evaluation_text
from nego_offline.workflow.evaluating import on_panel

SCRIPTS: dict[str, nego.Player] = {
    "late": Script(haste=0.3, floor=0.4),
    "even": Script(haste=0.9, floor=0.3, horizon=0.8, taste="careless", give=0.4),
    "early": Script(haste=2.8, floor=0.45, start=0.9, taste="generous"),
    "reciprocal": Script(haste=0.2, floor=0.45, reciprocity=0.9, taste="responsive"),
    "restless": Impatient(Script(haste=1.2, floor=0.45, taste="careless"), 3),
    "touchy": Impatient(Script(haste=0.6, floor=0.55), 2, "partner_repeats"),
}
PRICE_SCRIPTS: dict[str, nego.Player] = {
    **{name: SCRIPTS[name] for name in ("early", "reciprocal", "restless")},
    "easy": Haggler(lowest_sale=0.65, reach=0.85, pace=0.45),
    "wary": Impatient(Haggler(lowest_sale=0.82, reach=0.55, bluff=0.12, reciprocal=True, give=0.4), 2),
    "stiff": Impatient(Haggler(lowest_sale=0.88, reach=0.35, pace=0.2, give=0.9, insult=0.2), 4),
}
PANELS = {"division": SCRIPTS, "price": PRICE_SCRIPTS}


@click.command(help=__doc__)
@click.option("--config", type=click.File("rb"), help="A TOML file of settings.")
@click.option("--dataset", default="dealornodeal", show_default=True)
@click.option("--offline-only", is_flag=True, help="Leave fine-tuning out.")
def main(dataset: str, config: BinaryIO | None, offline_only: bool) -> None:
    torch.set_num_threads(1)
    corpus, settings = read_dataset(dataset), tomllib.load(config) if config else {}
    dialogues = corpus.splits["train"]
    ids = scenario_ids(corpus.game, np.array([dialogue.scenario for dialogue in dialogues]))
    held_out = (np.random.default_rng(0).random(ids.max() + 1) < 0.35)[ids]
    parts = {"train": ~held_out, "validation": held_out}
    splits = {name: [dialogues[i] for i in np.flatnonzero(rows)] for name, rows in parts.items()}

    with tempfile.TemporaryDirectory() as scratch:
        buffer = write_buffer(replace(corpus, splits=splits), Path(scratch, "buffer.h5"))
        models = {"offline": nego.offline_train(buffer, Path(scratch, "offline"), **settings)}
        if not offline_only and CLONE in models["offline"].networks:  # d3rlpy's learn offline alone
            models["finetuned"] = nego.finetune(models["offline"], Path(scratch, "finetuned"), **settings)
        clone = nego.offline_train(buffer, Path(scratch, "clone"), algo="bc", seed=77)
        panel = {CLONE: clone, **PANELS[corpus.game.name]}
        for opponents in (PEOPLE, panel):
            click.echo(evaluation_text(on_panel(models, corpus.game, buffer, opponents=opponents)))


if __name__ == "__main__":
    main()
