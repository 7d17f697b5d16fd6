"""Writes a store's conversations as logs, from which the next model can learn."""

import csv
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import closing
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import sqlalchemy as sql

from ..agents.conversation import SYSTEM_CLOCK
from ..core.corpus import Facts
from ..core.turn import Turn
from ..display import csv_cell
from ..errors import NegoError
from ..files import Place, replacing, storable
from ..logs.rows import column_name
from ..talk.events import AGENT, PARTNER, OwnerSpoke, Spoken
from ..talk.notices import FOLLOW_UP, NOTICES
from .record import FINISHED, Record, moment
from .store import Store
from .tables import CONVERSATIONS, KEPT

SPEAKERS = "agent", "partner"
_PRIVATELY = partial(os.open, mode=0o600)  # as the store is, since an export has its minimums and words
ABANDONED_AFTER = timedelta(hours=1)  # of silence in a study, whose talks never expire


def export_store(
    place: Place, out: Path, game: str | None, unfinished: bool, overwrite: bool
) -> dict[str, Any]:
    if (suffix := out.suffix.lower()) not in (".csv", ".jsonl"):
        raise NegoError(f"A store is exported as logs. End {out} in .csv or .jsonl.")
    if out.exists() and not overwrite:
        raise NegoError(f"{out} is there already. Name another file, or add --overwrite.")
    # The rows wait in a file, since a CSV's header is known only after the last of them.
    with closing(Store(place, create=False)) as store, TemporaryFile("w+") as lines:
        wanted = [] if unfinished else [_is_over(store)]
        game = _only_game(store, game, wanted)
        columns: dict[str, None] = {}
        dialogues = 0
        for record in store.records(CONVERSATIONS.c.game == game, KEPT, *wanted):
            dialogues += record.study or bool(_bargaining(record))
            for row in _rows(record):
                columns |= dict.fromkeys(row)
                lines.write(json.dumps(row) + "\n")
        lines.seek(0)
        with (
            replacing(out) as draft,
            open(draft, "w", encoding="utf-8", newline="", opener=_PRIVATELY) as file,
        ):
            if suffix == ".jsonl":
                file.writelines(lines)
            else:
                (table := csv.writer(file)).writerow(columns)
                table.writerows([_cell(row.get(name)) for name in columns] for row in map(json.loads, lines))
    return {"path": str(out), "format": "logs", "game": game, "dialogues": dialogues, "simulated": False}


def _is_over(store: Store) -> Any:
    """Finished, abandoned by a study's visitor, or due to expire as soon as a server runs."""
    talks, now, due = CONVERSATIONS.c, SYSTEM_CLOCK(), store.columns.get("due")
    over = talks.status.in_(FINISHED) | (talks.study & (talks.updated <= moment(now - ABANDONED_AFTER)))
    return over if due is None else over | (due <= moment(now))


def _only_game(store: Store, given: str | None, wanted: list[Any]) -> str:
    query = sql.select(CONVERSATIONS.c.game).where(KEPT, *wanted).distinct()
    if not (games := sorted(row["game"] for row in store.select(query))):
        raise NegoError(f"{store.name} has no {'finished ' * bool(wanted)}conversation to export.")
    if given not in games and (given or len(games) > 1):
        raise NegoError(
            f"A logs file holds one game. Choose with --game: {store.name} has {', '.join(games)}."
        )
    return given or games[0]


def _bargaining(record: Record) -> list[Spoken]:
    """What was said, without the shop's notices and the words after a deal."""
    said = (event for event in record.state.spoken if event.turn.intent != FOLLOW_UP)
    return [event for event in said if getattr(event, "reason", None) not in NOTICES]


def _rows(record: Record) -> Iterator[Facts]:
    state, said = record.state, _bargaining(record)
    context, deal, turns = state.context, state.deal, [event.turn for event in said]
    partners: Facts = {"role": context.role(PARTNER)} if context.role(PARTNER) else {}
    if record.partner:
        partners = record.partner.cells(None if deal is None else context.mirror(deal))
    facts = {AGENT: state.start.brief.cells(deal), PARTNER: partners}
    about = _circumstances(record) | _results(record)
    # A term that nobody has named needs its column too.
    no_offer = _offer_cells(dict.fromkeys(context.offer_schema().get("properties", ())) or None)
    yes = None if deal is None else _the_yes(turns)
    for at, (event, time) in enumerate(zip(said, _times(record, said), strict=True)):
        turn = event.turn
        row: Facts = {"dialogue": record.id, "speaker": SPEAKERS[turn.speaker], "text": turn.text}
        binds = not turn.in_doubt and (turn.act != "accept" or at == yes)
        row |= {"act": turn.act if binds else "talk"} | no_offer
        if binds and turn.offer is not None:
            row |= _offer_cells(turn.offer)
        row |= {"time": time, "by_owner": isinstance(event, OwnerSpoke)}
        yield row | facts[turn.speaker] | about | row  # a context's column never replaces one of these
    known = (PARTNER, AGENT) if record.study else (AGENT,) if turns else ()
    for silent in (side for side in known if all(turn.speaker != side for turn in turns)):
        # Its facts need a row. A visitor who was to open, and never did, has left.
        act = "abandoned" if silent == PARTNER and not turns else None
        row = {"dialogue": record.id, "speaker": SPEAKERS[silent], "text": "", "act": act} | no_offer
        row |= {"time": None, "by_owner": False}
        yield row | facts[silent] | about | row


def _circumstances(record: Record) -> Facts:
    """What every row has: the model, the listing, and the limit, context and stock at the start."""
    brief, minimum = record.state.start.brief, record.state.start.minimum
    limit = "budget" if record.state.context.role(AGENT) == "buyer" else "minimum"
    known = {limit: minimum, "listing": record.listing, "stock": getattr(brief, "stock", None)}
    known |= {"model": record.model, "checksum": record.checksum, "study": record.study, "sale": record.sale}
    context = {name: brief.cells(None)[name] for name in getattr(brief, "context", ())}
    return context | {name: cell for name, cell in known.items() if cell is not None}


def _results(record: Record) -> Facts:
    """What every row of a study's talk has: both payoffs, its first and last time, and any rating."""
    if not record.study:
        return {}
    results: Facts = {"agent_payoff": record.payoff, "partner_payoff": record.partner_payoff}
    times = [_written(datetime.fromisoformat(record.created)), *_times(record, _bargaining(record))]
    results |= {"started": times[0], "ended": times[-1]}
    if record.rating:
        results |= {"rating": record.rating, "code": record.code, "comment": record.contents["comment"]}
    return results


def _written(time: datetime) -> str:
    return time.isoformat(timespec="milliseconds")


def _times(record: Record, said: list[Spoken]) -> Iterator[str]:
    """Each turn's time, a millisecond after the last at least, or a repeat would read as a doubled row."""
    time = datetime.fromisoformat(record.created)
    for event in said:
        time = max(time, datetime.fromisoformat(event.time or record.created))
        yield _written(time)
        time += timedelta(milliseconds=1)


def _the_yes(turns: list[Turn]) -> int:
    """The turn that made the deal: the first yes after the last offer. Any later one only confirms it."""
    offered = max(at for at, turn in enumerate(turns) if turn.offer is not None and not turn.in_doubt)
    return next(at for at in range(offered, len(turns)) if turns[at].act == "accept")


def _offer_cells(offer: Any) -> Facts:
    if isinstance(offer, Mapping):
        return {column_name(f"offer_{name}"): value for name, value in offer.items()}
    return {"offer": offer}


def _cell(value: Any) -> Any:
    return csv_cell(storable(value)) if isinstance(value, str) else value
