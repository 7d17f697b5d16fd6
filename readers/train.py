"""Trains the shipped readers on made-up messages, and on nothing else.

python readers/train.py price division terms
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from random import Random
from typing import Any

import click
import numpy as np
import safetensors.numpy
from grammar import Grammar
from situations import SITUATIONS, WRITER, Unfit

from nego_offline.core.registry import find_game
from nego_offline.files import replacing
from nego_offline.games.terms.reader import STANCES
from nego_offline.language.fitting import Evidence, fit
from nego_offline.language.learned import SHIPPED, Analysis, reading_of
from nego_offline.language.scorer import NO, QUIT, TALK, YES, Reading, as_arrays, offering

MESSAGES = {"price": 36_000, "division": 24_000, "terms": 12_000}
STIFFNESS, DROPOUT, NOISE = 0.8, 0.1, 1e-3
Example = tuple[Analysis, Any, set[Reading]]  # with its context, and the readings that are right


def examples(game: str, reader: Any, part: str, rng: Random) -> Iterator[Example]:
    grammar = Grammar((Path(__file__).with_name(f"{name}.txt") for name in ("common", game)), part)
    while True:
        (kind,) = rng.choices(grammar.kinds, [kind.weight for kind in grammar.kinds])
        line = rng.choice(kind.lines)
        for _ in range(8):
            situation = SITUATIONS[game](rng.choice(kind.occasions), rng)
            try:
                text = as_typed(grammar.expand(line, situation.slot, rng), rng)
            except Unfit:
                continue
            context = situation.context
            analysis, wanted = reader.analyse(WRITER, text, context), readings(kind.reading, situation, rng)
            if (standing := context.acceptable(WRITER)) and wanted & {YES, offering(standing)}:
                wanted = {YES} if YES in wanted and rng.random() < 0.5 else {YES, offering(standing)}
            if any(reading in wanted for reading, _ in analysis.candidates.derivations):
                yield analysis, context, wanted
            break


def readings(name: str, situation: Any, rng: Random) -> set[Reading]:
    """The right readings of a kind of message. A weak one is meant only some of the time."""
    if (name == "weak" and rng.random() < 0.42) or (name == "not-yes" and rng.random() < 0.6):
        return {TALK}
    if name == "again":
        own = situation.context.offers[WRITER]
        return {offering(own)} if own else {TALK, NO}
    kinds = {"yes": {YES}, "weak": {YES}, "no": {NO}, "quit": {QUIT}, "talk": {TALK}, "not-yes": {TALK, NO}}
    return kinds.get(name) or {offering(situation.offer)}


def as_typed(text: str, rng: Random) -> str:
    """The text as a hurried person might send it: without commas, or with a word mistyped or thrown in."""
    text = re.sub(r"\?[.,!]", "?", text)
    if rng.random() < 0.15:
        text = re.sub(r"[,.](?= )", "", text)
    if rng.random() < 0.15 and len(text.split()) > 3:
        text = text.removesuffix("?")
    words = text.split()
    if len(words) > 5 and rng.random() < 0.25:
        at = rng.randrange(len(words))
        if len(words[at]) > 5 and words[at].isalpha():
            words[at] = words[at][:2] + "q" + words[at][3:]
        else:
            words.insert(
                at, rng.choice(["honestly", "really", "just", "like", "truly", "now", "mate", "kindly"])
            )
    return " ".join(words) + rng.choice(["", "", "", ".", "!"])


@click.command()
@click.argument("games", nargs=-1, type=click.Choice(list(SITUATIONS)))
@click.option("--messages", type=int, help=f"[default: {MESSAGES}]")
@click.option(
    "--check", is_flag=True, help="Save nothing: keep some phrases from training, and measure on those."
)
def main(games: list[str], messages: int | None, check: bool) -> None:
    for game in games:
        reader: Any = STANCES if game == "terms" else getattr(find_game(game).language, "reader", None)
        count = messages or MESSAGES[game]
        drawn = islice(examples(game, reader, "seen" * check, Random(0)), count)
        evidence = [[Evidence(analysis.candidates, wanted)] for analysis, _, wanted in drawn]
        weights = fit(evidence, {}, STIFFNESS, NOISE, DROPOUT, steps=120)
        if check:
            unseen = islice(examples(game, reader, "unseen", Random(1)), count // 10)
            click.echo(f"{game}\n{calibration(replace(reader, trained=weights), list(unseen))}")
        else:
            with replacing(SHIPPED / f"{game}.safetensors") as draft:
                draft.write_bytes(safetensors.numpy.save(as_arrays(weights)))
            click.echo(f"{game}: {len(weights):,} weights")


def calibration(reader: Any, unseen: list[Example]) -> str:
    """How often readings are right, by their confidence."""
    turns = [reader.choose(replace(analysis, condition=None), context) for analysis, context, _ in unseen]
    right = np.array([reading_of(turn) in wanted for turn, (*_, wanted) in zip(turns, unseen, strict=True)])
    confidence = np.array([turn.confidence for turn in turns])
    bands = np.digitize(confidence, [0.6, 0.8, 0.95])
    lines = [(rows.sum(), confidence[rows].mean(), right[rows].mean()) for rows in (bands == np.c_[:4])]
    return "\n".join(f"{n:,} messages: confidence {mean:.2f}, right {share:.2f}" for n, mean, share in lines)


if __name__ == "__main__":
    main()
