"""Trains a ready model from play between programs alone, and puts it in the package."""

from dataclasses import replace
from pathlib import Path

import click
import torch

import nego_offline as nego
from nego_offline.agents.model import SHIPPED
from nego_offline.core.registry import find_game
from nego_offline.games.terms.game import TermsGame

GAMES = 4000  # between scripts with random settings, on generated scenarios: they stand in for a corpus
TRAINED_ON = {"terms": TermsGame(deadline=30, shortest=8)}  # talks of 4 to 15 rounds


@click.command(help=__doc__)
@click.argument("game", type=click.Choice(["price", "division", "terms"]))
@click.option(
    "--out", type=Path, default="runs/ready", show_default=True, help="For the logs and the stages."
)
def main(game: str, out: Path) -> None:
    torch.set_num_threads(1)
    logs = nego.collect(out / game / "logs.h5", game=TRAINED_ON.get(game, game), games=GAMES)
    offline = nego.offline_train(logs, out / game / "offline", resume=True)
    model = nego.finetune(offline, out / game / "finetuned", resume=True)
    card = replace(model.card, buffer="", buffer_sha256="")
    untitled = [kept | {"title": ""} for kept in model.scenarios]  # or a chat would sell a "generated"
    model = replace(model, scenarios=untitled)
    replace(model, game=find_game(game).rules(), card=card, templates={}, path=SHIPPED / game).save()


if __name__ == "__main__":
    main()
