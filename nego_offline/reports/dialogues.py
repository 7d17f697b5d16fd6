"""Single dialogues: the words, what the parser read in them, and the moves with their rewards."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..agents.model import Model
from ..agents.rosters import panel_scripts
from ..arena.play import play
from ..arena.venue import Venue
from ..buffer.contents import Buffer
from ..display import Table, Tables
from ..errors import require_whole
from ..games.bargaining import NO_OFFER, BargainingGame
from ..games.base import Array
from ..games.brief import briefs_of
from ..games.price import PriceGame
from ..language.generator import describe
from ..learning.assessment import Assessment
from .buffer_tables import logged
from .narration import cell, narrate

MOST_ROWS, MOST_CHARACTERS = 60, 1000  # of a table and of a message, which keeps a report small
SIDES = "A", "B"


def dialogue(buffer: Buffer, number: int = 0, split: str = "train") -> Tables:
    """One of a split's dialogues, counted from 0. Side A moves first."""
    data, game, simulated = buffer.split(split), buffer.game, buffer.provenance.simulated
    require_whole("The dialogue's number", number, 0, len(data.dialogues["moves"]) - 1)
    row = {name: column[number] for name, column in data.dialogues.items()}
    story = narrate(game, row["scenario"], row["moves"], SIDES)
    about = ", ".join(_cut(row[name]) for name in ("outcome", "source", "title", "origin") if row[name])
    tables = [_sides(story, f"Dialogue {number}: {about}", row["payoffs"] * game.points, simulated)]

    if isinstance(game, BargainingGame) and len(said := np.flatnonzero(data.messages["dialogue"] == number)):
        columns = (data.messages[name][said] for name in ("speaker", "text", "act", "offer", "price"))
        rows = [
            [SIDES[speaker], _cut(text), act + _terms(game, offer, price)]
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
    """The first model's play on a scenario drawn at random: in words, where the game has any."""
    venue = assessment.venue
    scenario = venue.tables[venue.rng("samples").permutation(len(venue.tables))[number % len(venue.tables)]]
    return (_talk if isinstance(venue.game, BargainingGame) else _game)(
        assessment.model, venue, scenario, number
    )


def _talk(model: Model, venue: Venue, scenario: Array, number: int) -> Tables:
    """Each side reads only the other's words, as it would a person's."""
    partner, other = (model.as_clone(), "clone") if "clone" in model.networks else (model, "copy")
    order = slice(None, None, -1 if number % 2 else 1)
    names, briefs = ["agent", other][order], briefs_of(venue.game, scenario)
    talks = [
        speaker.negotiate(brief, seed=venue.seed + 2 * number + seat)
        for seat, (speaker, brief) in enumerate(zip([model, partner][order], briefs, strict=True))
    ]
    rows: list[list[str]] = []
    text = None
    while not any(talk.done for talk in talks):
        turn = talks[len(rows) % 2].reply(text)
        keeps = "keep " * isinstance(turn.offer, Mapping)
        terms = "" if turn.offer is None else f": {keeps}{describe(turn.offer)}"
        rows.append([names[len(rows) % 2], _cut(text := turn.text), turn.act + terms])
    talks[len(rows) % 2].reply(text)
    deal, gains = talks[0].deal, np.zeros(2)
    if deal is not None and isinstance(venue.game, BargainingGame):
        offer = np.array([[briefs[0].offer_id(venue.game, deal)]])
        gains = venue.game.offer_payoffs(scenario[None], offer, np.zeros(1, int))[0, 0] * venue.game.points
    story = narrate(venue.game, scenario, np.empty(0), names)
    title = f"The agent and its {other}: {'no ' * (deal is None)}deal"
    return Tables(
        [
            _sides(story, title, gains, model.card.simulated),
            _shortened("Words", ["side", "message", "move"], rows),
        ]
    )


def _game(model: Model, venue: Venue, scenario: Array, number: int) -> Tables:
    name, script = list(scripts := panel_scripts(venue.game).items())[number % len(scripts)]
    seating = np.array([number % 2, 1 - number % 2])
    moves = play(venue.game, scenario[None], [model, script], seating[None], venue.rng(f"sample {number}"))
    story = narrate(venue.game, scenario, moves[0], [("agent", name)[n] for n in seating])
    sides = _sides(story, f"The agent and the script {name}", story["gains"], model.card.simulated)
    return Tables([sides, _shortened("Moves", _MOVE_HEADER, _moves(story))])


_MOVE_HEADER = ["turn", "side", "move", "points, to the first / second side"]


def _moves(story: Mapping[str, Any]) -> list[list[Any]]:
    return [
        [
            turn,
            story["players"][move["seat"]]["player"],
            move["move"],
            " / ".join(f"{worth:.3g}" for worth in move["offer_worth"] or ()),
        ]
        for turn, move in enumerate(story["moves"], 1)
    ]


def _sides(story: Mapping[str, Any], title: str, gains: Any, simulated: bool) -> Table:
    players = story["players"]
    rows = [[*map(cell, player.values()), f"{gain:.3g}"] for player, gain in zip(players, gains, strict=True)]
    return Table(title, ["side", *list(players[0])[1:], "points"], rows, simulated=simulated)


def _terms(game: BargainingGame, offer: int, price: float) -> str:
    if isinstance(game, PriceGame):
        return f": {cell(float(price))}" * bool(np.isfinite(price))
    return "" if offer == NO_OFFER else f": keep {game.offer_names[offer]}"


def _shortened(title: str, header: list[str], rows: list[list[Any]]) -> Table:
    if (left_out := len(rows) - MOST_ROWS) <= 0:
        return Table(title, header, rows)
    ends = [*rows[: MOST_ROWS // 2], ["…"] * len(header), *rows[-MOST_ROWS // 2 :]]
    return Table(title, header, ends, f"{left_out:,} rows are left out.")


def _cut(text: str) -> str:
    return text[:MOST_CHARACTERS] + "…" * (len(text) > MOST_CHARACTERS)
