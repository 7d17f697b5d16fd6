"""The CaSiNo corpus: campers who divide food, water and firewood, in whole sentences."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from ...core.corpus import NO_AGREEMENT, NO_MESSAGES, Dialogue, Unusable
from ...core.turn import FORMAL, Turn
from ...files import storable
from ...logs.datasets import Published, SplitFile, read_records
from .game import DivisionGame

PACKAGES, POINTS, WALKING_AWAY = 3, {"high": 5, "medium": 4, "low": 3}, 5
GAME = DivisionGame(
    items=("food", "water", "firewood"),
    max_counts=(PACKAGES,) * 3,
    ten_points=False,
    reservation=WALKING_AWAY / (PACKAGES * sum(POINTS.values())),
)
CREDIT = "Chawla, Ramirez, Clever, Lucas, May and Gratch (2021)"
_URL = "https://raw.githubusercontent.com/kushalchawla/CaSiNo/2f6ed4a6a55110152a7699fbaa8150d6036314be/data/split/"
FILES = {
    "train": SplitFile(
        ("casino_train.json", "train.json"),
        _URL + "casino_train.json",
        "6b953d153fc8c78f27e911c1439b93b9b3519357e3ba825091b2e567845ba3a7",
    ),
    "validation": SplitFile(
        ("casino_valid.json", "casino_validation.json", "casino_dev.json", "validation.json", "valid.json"),
        _URL + "casino_valid.json",
        "91f2d1f09accedf98667ac081fd5083752738390734e991601b036643da077e0",
    ),
    "test": SplitFile(
        ("casino_test.json", "test.json"),
        _URL + "casino_test.json",
        "bf6da2d7c105396300d85a65819c04d99304ac9abb8a590ba342fd0c86b4dd12",
    ),
}
# After a refusal the talk goes on, so a submitted deal is no final offer.
_BUTTONS = {"submit-deal": "propose", "accept-deal": "accept", "reject-deal": "reject", "walk-away": "quit"}


def _read_split(paths: list[Path]) -> tuple[list[Dialogue], Counter[str]]:
    return read_records(paths, _read_dialogue, "CaSiNo", {"chat_logs"})


def _read_dialogue(record: dict[str, Any], origin: str) -> Dialogue:
    if not (chat := [message for message in record["chat_logs"] if message["text"].strip()]):
        raise Unusable(NO_MESSAGES)
    people = sorted(record["participant_info"], key=lambda person: person != chat[0]["id"])
    if len(people) != 2 or {message["id"] for message in chat} - set(people):
        raise Unusable("its speakers are not its two participants")
    priorities = (record["participant_info"][person]["value2issue"] for person in people)
    values = [{item.lower(): POINTS[rank.lower()] for rank, item in own.items()} for own in priorities]
    scenario = np.array(
        [GAME.max_counts, *([own[item] for item in GAME.items] for own in values)], np.float32
    )
    messages = tuple(_message(message, people.index(message["id"])) for message in chat)

    buttons = [turn for turn in messages if isinstance(turn, Turn)]
    if not buttons or buttons[-1].act not in ("accept", "quit"):
        raise Unusable("it ends with neither a deal nor a walk-away")
    if buttons[-1].act == "quit":
        return Dialogue(origin, scenario, messages, None, NO_AGREEMENT)
    if len(buttons) < 2 or buttons[-2].offer is None or buttons[-2].speaker == buttons[-1].speaker:
        raise Unusable("a deal is accepted that the other side did not submit")
    deal = {
        item: PACKAGES - kept if buttons[-2].speaker else kept for item, kept in buttons[-2].offer.items()
    }
    return Dialogue(origin, scenario, messages, deal, "deal")


def _message(message: dict[str, Any], seat: int) -> tuple[int, str] | Turn:
    if (act := _BUTTONS.get(message["text"].strip().lower())) is None:
        return seat, storable(message["text"])
    if act != "propose":
        return Turn(seat, "", act, FORMAL)
    kept = {item.lower(): int(count) for item, count in message["task_data"]["issue2youget"].items()}
    if not all(0 <= kept[item] <= PACKAGES for item in GAME.items):
        raise Unusable("a submitted deal is not on the table")
    return Turn(seat, "", act, FORMAL, {item: kept[item] for item in GAME.items})


CASINO = Published("casino", "casino", CREDIT, "CC BY 4.0", GAME, FILES, _read_split)
