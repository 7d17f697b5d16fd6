"""What one-sided logs and unseen items cost: default models, one seed each, on the same panel.

python benchmarks/one_sided.py sales | division | items
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import pandas as pd

import nego_offline as nego
from nego_offline.agents.model import Model, is_model
from nego_offline.buffer.contents import Buffer
from nego_offline.core.corpus import Corpus
from nego_offline.core.player import Players
from nego_offline.core.turn import Turn
from nego_offline.display import markdown
from nego_offline.evaluation.evaluation import Evaluation
from nego_offline.evaluation.evaluation_set import EvaluationSet
from nego_offline.evaluation.metrics import average, lead, ratio, with_margin
from nego_offline.evaluation.panel import find_opponents
from nego_offline.games.division.game import DivisionGame
from nego_offline.logs.datasets import read_dataset
from nego_offline.logs.parsing import ParsedDialogue

OUT = Path("runs/one-sided")
NAMES = "lamp", "rug", "chair", "vase", "mirror", "clock", "desk", "plant"
UNSEEN, OTHERS = (5, 2, 2, 1), [(5, 5), (2, 2, 2, 1, 1, 1), (2, 2, 1, 1, 1, 1, 1, 1)]  # the largest counts


def built(name: str, **source: Any) -> Buffer:
    path = OUT / name / "buffer.h5"
    return nego.load_buffer(path) if path.exists() else nego.build_buffer(path, **source)


def trained(name: str, buffer: Buffer) -> Model:
    """The model that `nego run` would end with. A stopped benchmark goes on."""
    if is_model(tuned := OUT / name / "finetuned") and (model := nego.load_agent(tuned)).card.finished:
        return model
    return nego.finetune(nego.offline_train(buffer, OUT / name / "offline", resume=True), tuned, resume=True)


def compare(title: str, players: Players, test_set: EvaluationSet, buffer: Buffer | None) -> None:
    """Print each player's points on the panel, beside the first one's."""
    game = test_set.game
    scripts = {name: game.spec.scripts.baselines[name] for name in ("linear", "boulware")}
    results = Evaluation(test_set).play_pooled({**players, **scripts}, find_opponents(None, game, buffer))
    first = next(iter(results.values()))
    rows = [
        [
            name,
            with_margin(average(games.scenario, games.payoff * game.points)),
            with_margin(ratio(games.scenario, games.payoff, first.payoff), 3),
            with_margin(lead(games, first, game.points)),
        ]
        for name, games in results.items()
    ]
    header = ["player", "points a game", "share of the first", "lead over it"]
    click.echo(f"{title}, {len(test_set.tables)} scenarios\n{markdown(header, rows)}\n")


def sellers_rows(corpus: Corpus, words: bool) -> Iterator[Mapping[str, Any]]:
    """The training split without targets. Without `words`, it has the moves that are read in them."""
    for number, dialogue in enumerate(corpus.splits["train"]):
        listing, _, seller = dialogue.scenario
        facts = {"dialogue": number, "split": "train", "listing_price": listing, "final_price": dialogue.deal}
        messages = dialogue.messages if words else ParsedDialogue(corpus.game, dialogue).turns
        for message in messages:
            if isinstance(message, Turn):
                seat, act = message.speaker, "offer" if message.offer else message.act
                cells = {"act": act, "offer": message.offer}
            else:
                seat, cells = message[0], {"text": message[1]}
            if words or cells["act"] != "talk":
                yield {**facts, "role": "seller" if seat == seller else "buyer", **cells}


def one_sides_rows(corpus: Corpus) -> Iterator[Mapping[str, Any]]:
    """The training split with the values and the share of the first and the second mover in turn."""
    for number, dialogue in enumerate(corpus.splits["train"]):
        ours = number % 2
        brief = nego.DivisionBrief.of_scenario(corpus.game, dialogue.scenario)[ours]
        cells = brief.cells(
            brief.first_context().mirror(dialogue.deal) if dialogue.deal and ours else dialogue.deal
        )
        for seat, text in (message for message in dialogue.messages if not isinstance(message, Turn)):
            row = {
                "dialogue": number,
                "split": "train",
                "speaker": "us" if seat == ours else "them",
                "text": text,
            }
            yield row | cells if seat == ours else row


@click.group()
def main() -> None:
    pass


@main.command()
def sales() -> None:
    """CraigslistBargain as a seller's log."""
    whole, corpus = built("craigslist", dataset="craigslistbargain"), read_dataset("craigslistbargain")
    players = {"the whole corpus": trained("craigslist", whole)}
    for name, words in (("no-target", True), ("no-text", False)):
        players[name] = trained(
            name, built(name, logs=pd.DataFrame(list(sellers_rows(corpus, words))), side="seller")
        )
    as_seller = EvaluationSet.of(replace(whole.game, side="seller"), whole.scenarios("validation"))
    compare("As the seller", players, as_seller, whole)


@main.command()
def division() -> None:
    """DealOrNoDeal with one side's values."""
    whole = built("dealornodeal", dataset="dealornodeal")
    players = {"the whole corpus": trained("dealornodeal", whole)}
    logs = built("one-side", logs=pd.DataFrame(list(one_sides_rows(read_dataset("dealornodeal")))))
    compare(
        "DealOrNoDeal",
        players | {"one side": trained("one-side", logs)},
        EvaluationSet.held_out(whole),
        whole,
    )


@main.command()
def items() -> None:
    """The DealOrNoDeal model on generated scenarios of other items."""
    model = {"DealOrNoDeal's model": trained("dealornodeal", built("dealornodeal", dataset="dealornodeal"))}
    unseen, *others = (DivisionGame(items=NAMES[: len(most)], max_counts=most) for most in (UNSEEN, *OTHERS))
    path = OUT / "unseen" / "buffer.h5"
    games = nego.load_buffer(path) if path.exists() else nego.collect(path, game=unseen, games=4000)
    own = {"trained on them": trained("unseen", games)}
    compare(str(unseen), own | model, EvaluationSet.of(unseen), None)
    for game in others:
        compare(str(game), model, EvaluationSet.of(game, count=40), None)


if __name__ == "__main__":
    main()
