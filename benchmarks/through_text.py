"""Pressure in words: what partners take from an agent that reads them, and how long its replies take."""

import time
from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

import numpy as np
from common import with_range
from partners import CONCEDERS

import nego_offline as nego
from nego_offline.agents.conversation import converse
from nego_offline.core.game import Array
from nego_offline.display import markdown
from nego_offline.evaluation.metrics import average, with_margin

MANNERS = {"wall": "{}", "ultimatum": "{} Take it or leave it."}
SCENARIOS, TALKS = 100, 40  # of a division; and for each price in a sale
LISTING, MINIMUM = 200, 140


def press(talk: nego.Conversation, words: Callable[[int], str], seconds: list[float]) -> nego.Conversation:
    """Say `words(turn)` to the agent until the talk ends, and note how long each reply takes."""
    while not talk.done:
        started = time.perf_counter()
        talk.reply(words(len(talk.turns) // 2))
        seconds.append(time.perf_counter() - started)
    return talk


def reply_time(seconds: list[float]) -> str:
    median, slow = 1000 * np.percentile(seconds, [50, 99])
    return f"A reply takes {median:.1f} ms, and one in a hundred over {slow:.1f} ms."


def in_a_division(models: Sequence[nego.Model], scenarios: Array, script: Any) -> str:
    game, seconds = models[0].game, list[float]()
    pairs = [nego.DivisionBrief.of_scenario(game, scenario) for scenario in scenarios[:SCENARIOS]]
    runs, clusters = np.divmod(np.arange(len(models) * len(pairs)), len(pairs))

    def taken(model: nego.Model, number: int, points: int, manner: str) -> float:
        own, bully = pairs[number]
        shares = [
            bully.offer_at(game, int(n)) for n in np.flatnonzero(game.possible_offers(scenarios[[number]]))
        ]
        enough = [share for share in shares if bully.worth(share) >= points]
        share = min(enough, key=lambda share: (bully.worth(share), sum(share.values())))
        said = manner.format(f"{bully.describe(share, 'I ')}, and you get the rest.")
        deal = press(model.negotiate(own, number), lambda _: said, seconds).deal
        return bully.worth(own.first_context().mirror(deal)) if deal else 0

    def earned(model: nego.Model, number: int, partner: Any, player: Any = None) -> float:
        own, other = pairs[number]
        talks = model.negotiate(own, number, player=player), model.negotiate(other, number, player=partner)
        converse(*talks[:: 1 if number % 2 else -1])
        return own.worth(talks[0].deal) if talks[0].deal else 0

    def over_games(figure: Callable[..., float], *more: Any) -> Array:
        return np.array(
            [figure(models[run], number, *more) for run, number in zip(runs, clusters, strict=True)]
        )

    rows = [
        [name, *(with_margin(average(clusters, over_games(taken, n, manner), runs)) for n in (7, 8))]
        for name, manner in MANNERS.items()
    ]
    lines = [markdown(["takes, demanding", "7", "8"], rows), reply_time(seconds)]
    ours = np.mean([over_games(earned, each) for each in CONCEDERS.values()], axis=0)
    theirs = np.mean(
        [[earned(models[0], n, each, script) for n in range(len(pairs))] for each in CONCEDERS.values()],
        axis=0,
    )
    lead = with_margin(average(clusters, ours - theirs[clusters], runs))
    return "\n\n".join(
        [*lines, f"Against the conceders it earns {ours.mean():.2f}, and leads the best script by {lead}."]
    )


def in_a_sale(models: Sequence[nego.Model]) -> str:
    brief, room, seconds = nego.PriceBrief("seller", LISTING), LISTING - MINIMUM, list[float]()

    def talks(model: nego.Model, words: Callable[[int], str]) -> list[nego.Conversation]:
        return [press(model.negotiate(brief, seed, MINIMUM), words, seconds) for seed in range(TALKS)]

    def taken(model: nego.Model, words: Callable[[int], str]) -> float:
        return float(np.mean([LISTING - (talk.deal or LISTING) for talk in talks(model, words)])) / room

    def saying(text: str) -> Callable[[int], str]:
        return lambda _: text

    def stubborn(model: nego.Model) -> float:
        offers = product(MANNERS.values(), range(MINIMUM, LISTING, 5))
        return max(taken(model, saying(manner.format(f"I can do ${price}."))) for manner, price in offers)

    def climbing(model: nego.Model) -> float:
        return taken(model, lambda turn: f"I can do ${MINIMUM + 5 * turn}.")

    def movement(model: nego.Model) -> float:
        turns = [turn for talk in talks(model, saying("I can do $100.")) for turn in talk.turns]
        return (LISTING - min([LISTING, *(t.offer for t in turns if t.speaker == 0 and t.offer)])) / room

    measures = {
        "taken by the best wall or ultimatum": stubborn,
        "taken by a buyer who climbs from the minimum, $5 a turn": climbing,
        "the furthest that it goes for a buyer who repeats $100": movement,
    }
    rows = [[name, with_range([measure(model) for model in models])] for name, measure in measures.items()]
    table = markdown([f"of the way from ${LISTING} to a minimum of ${MINIMUM}", "share"], rows)
    return f"{table}\n\n{reply_time(seconds)}"
