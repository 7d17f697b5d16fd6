"""Contracts in words: how well they are read, what the shipped agent earns, and how fast it replies."""

import json
import re
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any

import click
import numpy as np
from through_text import reply_time

import nego_offline as nego
from nego_offline.agents.conversation import converse
from nego_offline.arena.play import play
from nego_offline.core.corpus import Dialogue
from nego_offline.core.game import Array
from nego_offline.core.turn import Turn
from nego_offline.display import markdown
from nego_offline.evaluation.metrics import average, with_margin
from nego_offline.games.terms.jobinterview import FILE, NAME, read_dialogue, read_jobinterview

Talk = tuple[list[nego.TermsBrief], Dialogue]
SEED = 2029  # of briefs that training never drew
SENTENCES = [
    "How about {a_position} at {company} in {place}, {pay} and {days} off?",
    "I'd like to work for {company} as {a_position}, based in {place}, with {pay} and {days} of holiday a "
    "week.",
    "{pay}, {days} off, {position}, {company}, {place}",
    "We can offer you the {position} role at {company}. It is in {place} and pays {pay}, with {days} off "
    "each week.",
    "ok so {company} {place} {position} {pay} with {days} holiday",
    "My proposal: salary {salary}, {holiday} weekly holidays, {position} position, {company}, {place}.",
    "Would you take {pay} to be {a_position} for {company} in {place}? You'd get {days} off.",
    "If you give me {days} off and {pay}, I'll join {company} in {place} as {a_position}.",
    "Let's do {place}. {company} needs {a_position} there, the pay is {pay} and you have {days} free.",
    "I can't go higher than {pay}, but you can have {days} off as {a_position} with {company} in {place}",
    "Thanks for waiting! Best I can do is {position} at {company}'s {place} office for {pay}; holidays: "
    "{holiday}.",
    "what if we say {salary} an hour and {holiday} days, {position} job, {place}, with {company}",
]


def share(hits: list[tuple[int, bool]]) -> str:
    clusters, right = np.array(hits, int).T
    return f"{with_margin(average(clusters, 100.0 * right), 1)} of {len(right):,}"


def formal_offers(dialogue: Dialogue) -> Iterator[tuple[int, Any]]:
    return ((at, m.offer) for at, m in enumerate(dialogue.messages) if isinstance(m, Turn) and m.offer)


def whole_packages(talks: list[Talk]) -> list[tuple[int, bool]]:
    """Whether each formal offer is read rightly, said in each of the sentences."""
    rng, hits = Random(0), []
    for number, (briefs, dialogue) in enumerate(talks):
        for (_, offer), sentence in ((o, s) for o in formal_offers(dialogue) for s in SENTENCES):
            salary, holiday, position = offer["Salary"], offer["Weekly holiday"], offer["Position"].lower()
            pay = rng.choice(["${}", "${}/hour", "{} dollars an hour", "${} per hour", "{}/hr", "{}$"])
            words = {"salary": salary, "holiday": holiday, "position": position, "pay": pay.format(salary)}
            words["a_position"] = {"engineer": "an engineer", "sales": "a salesperson"}.get(
                position, f"a {position}"
            )
            words["days"] = f"{rng.choice([holiday, 'two three four five six'.split()[holiday - 2]])} days"
            text = sentence.format(company=offer["Company"], place=offer["Workplace"], **words)
            (turn,) = nego.parse_dialogue([(1, text.lower() if rng.random() < 0.3 else text)], briefs[0])
            hits.append((number, turn.offer == offer and not turn.in_doubt))
    return hits


def standing_values(talks: list[Talk]) -> list[tuple[int, bool]]:
    """For each value of a formal offer that a message before it has, whether the standing package has it."""
    hits = []
    for number, (briefs, dialogue) in enumerate(talks):
        turns = nego.parse_dialogue(dialogue.messages, briefs[0])
        for at, offer in formal_offers(dialogue):
            said = "\n".join(turn.text for turn in turns[:at])
            standing: Any = next((turn.offer for turn in reversed(turns[:at]) if turn.offer), {})
            for term, value in offer.items():
                if re.search(rf"(?<![a-z\d]){value}(?!\d)", said, re.IGNORECASE):
                    hits.append((number, standing.get(term) == value))
    return hits


def talk_through(model: nego.Model, briefs: Any, players: Any, seed: int, rounds: int = 10) -> Array:
    """Both sides' utilities after a talk in words, which the first opens."""
    sides = zip(briefs, players, strict=True)
    talks = [model.negotiate(brief, seed, player=player, deadline=2 * rounds) for brief, player in sides]
    converse(*talks)
    return np.array([brief.worth(talks[0].deal) / brief.unit if talks[0].deal else 0 for brief in briefs])


def against_scripts(model: nego.Model, count: int) -> str:
    scenarios, scripts = (
        model.game.draw_scenarios(count, np.random.default_rng(SEED)),
        model.game.spec.scripts,
    )
    partners, games = list(scripts.panel.values()), np.arange(count)
    seats, partner = games // len(partners) % 2, games % len(partners)

    def in_words(player: Any) -> Array:
        def earned(game: int) -> float:
            players = [player, partners[partner[game]]][:: -1 if seats[game] else 1]
            briefs = nego.TermsBrief.of_scenario(model.game, scenarios[game])
            return talk_through(model, briefs, players, game)[seats[game]]

        return 100 * np.array(list(map(earned, range(count))))

    def wordless(player: Any, rounds: int = 10) -> Array:
        """Each brief is played with every partner, from both seats."""
        game, rng = replace(model.game, deadline=2 * rounds), np.random.default_rng(0)
        pairs = [(0, 1 + other)[::way] for other in range(len(partners)) for way in (1, -1)]
        seating = np.repeat(pairs, count, axis=0)
        tiled = np.tile(scenarios, (len(pairs), 1, 1, 1))
        payoffs = game.payoffs(game.replay(tiled, play(game, tiled, [player, *partners], seating, rng)))
        return 100 * payoffs[seating == 0].reshape(len(partners), 2, count)

    rows: list[Any] = []
    for rounds in (4, 10, 15):
        agent = wordless(model, rounds).mean(axis=(0, 1))
        others = {name: wordless(each, rounds).mean(axis=(0, 1)) for name, each in scripts.baselines.items()}
        best = max(others, key=lambda name: others[name].mean())
        rows.append([f"{rounds} rounds, without words", agent, best, others[best]])
        if rounds == 10:
            spoken, silent = in_words(model), wordless(model)[partner, seats, games]
            rows.append(["10 rounds, in words", spoken, best, in_words(scripts.baselines[best])])

    def shown(points: Array) -> str:
        return with_margin(average(games, points), 1)

    cells = [
        [name, shown(own), f"{shown(other)} ({best})", shown(own - other)] for name, own, best, other in rows
    ]
    table = markdown(["points of 100", "agent", "best script", "lead"], cells)
    return f"{table}\n\nIn words, less without them, in the same games: {shown(spoken - silent)}."


def from_the_frontier(model: nego.Model, talks: list[Talk]) -> str:
    """The distance to the nearest Pareto-optimal package, with each side's utility from 0 to 1."""
    agreed, rows = [(briefs, dialogue) for briefs, dialogue in talks if dialogue.deal], []
    frontiers = [model.game.frontier(dialogue.scenario) for _, dialogue in agreed]
    outcomes = {"people": [np.array([b.worth(d.deal) / b.unit for b in briefs]) for briefs, d in agreed]}
    for name, players in {
        "agent": [model] * 2,
        "agent and linear": [model, "linear"],
        "linear": ["linear"] * 2,
    }.items():
        outcomes[name] = [
            talk_through(model, briefs, players, seed) for seed, (briefs, _) in enumerate(agreed)
        ]
    for name, utilities in outcomes.items():
        deals = np.flatnonzero(np.any(utilities, axis=1))
        distances = np.array([np.hypot(*(frontiers[at] - utilities[at]).T).min() for at in deals])
        rows.append(
            [
                name,
                f"{len(deals)} of {len(agreed)}",
                with_margin(average(np.arange(len(deals)), distances), 3),
            ]
        )
    return markdown(["both sides played by", "deals", "distance from the frontier"], rows)


def reply_times(model: nego.Model) -> str:
    """With 8 terms and a million packages."""
    numbers = {"price": (8000, 12000, 100, "$"), "delivery": (2, 11, 1, "weeks"), "deposit": (0, 40, 10, "%")}
    points: dict[str, Any] = {name: {low: 20, high: 0} for name, (low, high, *_) in numbers.items()}
    options = {"colour": "red blue green black", "transport": "road rail sea air", "finish": "matt gloss raw"}
    options |= {"origin": "Lisbon Oslo Prague Turin", "packaging": "crates pallets drums"}
    points |= {
        term: {name: 3 * at for at, name in enumerate(names.split())} for term, names in options.items()
    }
    steps: Any = {name: step for name, (*_, step, _) in numbers.items()}
    brief = nego.TermsBrief(points, steps, {name: unit for name, (*_, unit) in numbers.items()})
    seconds = []
    for seed in range(30):
        talk = model.negotiate(brief, seed)
        while not talk.done:
            text = (
                f"I can do ${12000 - 100 * len(talk.turns)} if it's 9 weeks, red, by road, and a 30% deposit."
            )
            started = time.process_time()
            talk.reply(text)
            seconds.append(time.process_time() - started)
    return reply_time(seconds)


@click.command(help=__doc__)
@click.option("--data-dir", type=Path, envvar="NEGO_DATA_DIR", required=True)
@click.option("--model", "name", default="terms", show_default=True)
@click.option("--briefs", default=240, show_default=True)
def main(data_dir: Path, name: str, briefs: int) -> None:
    model, corpus = nego.load_agent(name), read_jobinterview(data_dir, 0)
    records = json.loads((data_dir / NAME / FILE).read_text(encoding="utf-8-sig"))
    splits = {
        split: [read_dialogue(records[int(each.origin.split(":")[1]) - 1], each.origin) for each in dialogues]
        for split, dialogues in corpus.splits.items()
    }
    measures = {
        "a whole package in a sentence": whole_packages,
        "a value that was said stands": standing_values,
    }
    rows = [
        [title, *(share(measure(talks)) for talks in splits.values())] for title, measure in measures.items()
    ]
    click.echo(markdown(["per cent read rightly", *splits], rows) + "\n")
    click.echo(from_the_frontier(model, [talk for talks in splits.values() for talk in talks]) + "\n")
    click.echo(reply_times(model) + "\n")
    click.echo(against_scripts(model, briefs))


if __name__ == "__main__":
    main()
