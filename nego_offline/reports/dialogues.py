"""Tables of single dialogues: the words, what was read in them, and the moves with their rewards."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..agents.conversation import converse
from ..agents.model import Model
from ..arena.play import play
from ..buffer.contents import Buffer
from ..core.game import Array, Game
from ..core.registry import presenter_of
from ..display import Table, Tables, cell, explained
from ..errors import require_whole
from ..evaluation.assessment import Assessment
from ..evaluation.evaluation_set import EvaluationSet
from .buffers import logged
from .narration import narrate

MOST_ROWS, MOST_CHARACTERS = 60, 1000  # of a table and of a message, which keeps a report small
SIDES = "A", "B"
_MOVE_HEADER = ["turn", "side", "move", "offer's points"]
_MEANINGS = {
    "points": "What that side got in the end.",
    "read as": "The move that the program read in the message. It may be wrong.",
    "meant as": "The move that the message puts into words.",
    "offer's points": "What the offer would give the side that moved first / the other side.",
    "reward": "The move's points, on training's own scale. It is blank for a side that is not learned from.",
}


def dialogue(buffer: Buffer, number: int = 0, split: str = "train") -> Tables:
    """Tabulate one of a buffer's dialogues, counted from 0, with its moves. Side A moves first."""
    data, game, simulated = buffer.split(split), buffer.game, buffer.provenance.simulated
    require_whole("The dialogue's number", number, 0, len(data.dialogues["moves"]) - 1)
    row = {name: column[number] for name, column in data.dialogues.items()}
    game = game.titled(row["title"])
    row["title"] = presenter_of(game).title(row["title"])
    story = narrate(game, row["scenario"], row["moves"], SIDES)
    about = ", ".join(_cut(row[name]) for name in ("outcome", "source", "title", "origin") if row[name])
    tables = [_sides(game, story, f"Dialogue {number}: {about}", row["payoffs"] * game.points, simulated)]

    if len(said := np.flatnonzero(data.messages["dialogue"] == number)):
        columns = (data.messages[name][said] for name in ("speaker", "text", "act", "offer", "price"))
        rows = [
            [SIDES[speaker], _cut(text), _with_terms(act, presenter_of(game).terms(offer, price))]
            for speaker, text, act, offer, price in zip(*columns, strict=True)
        ]
        tables.append(_shortened("Words", ["side", "message", "read as"], rows))

    rewards: dict[int, str] = {}
    for episode in np.flatnonzero(data.episodes["dialogue"] == number):
        earned = data.transitions["rewards"][data.bounds[episode] : data.bounds[episode + 1]]
        rewards |= {data.episodes["seat"][episode] + 2 * step: f"{r:.3g}" for step, r in enumerate(earned)}
    rows = [[*cells, rewards.get(turn, "")] for turn, cells in enumerate(_moves(story))]
    return Tables([*tables, _shortened("Moves, as learned from", [*_MOVE_HEADER, "reward"], rows)])


def samples(buffer: Buffer, count: int = 4, split: str = "train") -> list[Tables]:
    """Dialogues spread over the split, with one that has no deal where there is any."""
    agreed = logged(buffer, split).dialogues["agreed"]
    failed = np.flatnonzero(~agreed)[-1:]
    deals = np.flatnonzero(agreed) if agreed.any() else np.arange(len(agreed))
    spread = deals[np.linspace(0, len(deals) - 1, count - len(failed), endpoint=False).astype(int)]
    return [dialogue(buffer, int(number), split) for number in np.unique([*spread, *failed])]


def sample_game(assessment: Assessment, number: int = 0) -> Tables:
    """Tabulate a game of the first model's on a random scenario: in words, where the game has any."""
    talks = assessment.game.spec.language and not assessment.game.has_one_role  # its clone takes the other
    test_set, play_one = assessment.test_set, _talk if talks else _game
    order = test_set.rng("samples").permutation(len(test_set.tables))
    return play_one(assessment.model, test_set, test_set.tables[order[number % len(order)]], number)


def _talk(model: Model, test_set: EvaluationSet, scenario: Array, number: int) -> Tables:
    """A talk in which each side reads only the other's words, as it would a person's."""
    partner, other = (model.as_clone(), "clone") if "clone" in model.networks else (model, "copy")
    game, order = model.game, slice(None, None, -1 if number % 2 else 1)
    title = next((kept["title"] for kept in model.scenarios if kept["scenario"] == scenario.tolist()), "")
    game = game.titled(title)
    names, briefs = ["agent", other][order], game.spec.language.brief.of_scenario(game, scenario, title)
    talks = [
        speaker.negotiate(brief, seed=test_set.seed + 2 * number + seat)
        for seat, (speaker, brief) in enumerate(zip([model, partner][order], briefs, strict=True))
    ]
    rows = [
        [names[n % 2], _cut(turn.text), _with_terms(turn.act, turn.offer and briefs[0].describe(turn.offer))]
        for n, turn in enumerate(converse(*talks))
    ]
    deal, gains = talks[0].deal, np.zeros(2)
    if deal is not None:
        offer = np.array([[briefs[0].offer_id(game, deal)]])
        gains = game.offer_payoffs(scenario[None], offer, np.zeros(1, int))[0, 0] * game.points
    title = f"The agent and its {other}: {'no deal' if deal is None else 'deal'}"
    sides = _sides(game, narrate(game, scenario, np.empty(0), names), title, gains, model.card.simulated)
    return Tables([sides, _shortened("Words", ["side", "message", "meant as"], rows)])


def _game(model: Model, test_set: EvaluationSet, scenario: Array, number: int) -> Tables:
    game = test_set.game
    seating = (np.arange(2) != game.own_seats(scenario[None], np.array([number % 2]))).astype(int)
    name, script = list(game.spec.scripts.panel.items())[number % len(game.spec.scripts.panel)]
    moves = play(game, scenario[None], [model, script], seating[None], test_set.rng(f"sample {number}"))
    story = narrate(game, scenario, moves[0], [("agent", name)[n] for n in seating])
    sides = _sides(game, story, f"The agent and the script {name}", story["gains"], model.card.simulated)
    return Tables([sides, _shortened("Moves", _MOVE_HEADER, _moves(story))])


def _moves(story: Mapping[str, Any]) -> list[list[Any]]:
    rows = []
    for turn, move in enumerate(story["moves"], 1):
        worth = " / ".join(f"{points:.3g}" for points in move["offer_worth"] or ())
        rows.append([turn, story["players"][move["seat"]]["player"], move["move"], worth])
    return rows


def _sides(game: Game, story: Mapping[str, Any], title: str, gains: Any, simulated: bool) -> Table:
    players = story["players"]
    rows = [
        [*map(_fact, player.values()), f"{gain:.3g}"] for player, gain in zip(players, gains, strict=True)
    ]
    header = ["side", *list(players[0])[1:], "points"]
    return Table(
        title, header, rows, "", simulated, explained(header, {**presenter_of(game).glossary, **_MEANINGS})
    )


def _fact(value: object) -> str:
    return "-" if value is None else cell(value)


def _with_terms(act: str, terms: str | None) -> str:
    return f"{act}: {terms}" if terms else act


def _shortened(title: str, header: list[str], rows: list[list[Any]]) -> Table:
    key = explained(header, _MEANINGS)
    if (left_out := len(rows) - MOST_ROWS) <= 0:
        return Table(title, header, rows, key=key)
    ends = [*rows[: MOST_ROWS // 2], ["…"] * len(header), *rows[-MOST_ROWS // 2 :]]
    return Table(title, header, ends, f"{left_out:,} rows are left out.", key=key)


def _cut(text: str) -> str:
    return text if len(text) <= MOST_CHARACTERS else text[:MOST_CHARACTERS] + "\N{HORIZONTAL ELLIPSIS}"
