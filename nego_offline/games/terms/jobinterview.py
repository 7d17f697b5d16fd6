"""The JobInterview corpus: a worker and a recruiter settle five terms, in words and in formal offers."""

import hashlib
from collections import Counter
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from ...core.corpus import DEAL, NO_AGREEMENT, NO_MESSAGES, Corpus, Dialogue, Unusable
from ...core.turn import FORMAL, Turn
from ...errors import NegoError
from ...files import sha256, storable
from ...logs.datasets import CorpusUnavailable, named_folder, read_records
from .brief import FULL_MARKS, TermsBrief
from .game import TermsGame
from .outline import Outline

NAME, FILE, ARCHIVE = "jobinterview", "data.json", "data.zip"
CREDIT, HOME = "Yamaguchi, Iwasa and Fujita (2021)", "github.com/gucci-j/negotiation-breakdown-detection"
UNITS = {"Salary": "$/hour", "Weekly holiday": "days"}
HELD_OUT = 5  # one dialogue in so many is for validation, since the corpus has no splits


def read_jobinterview(data_dir: Path | None, seed: int) -> Corpus:
    path, outlines = _find(named_folder(data_dir)), list[Outline]()

    def read(record: dict[str, Any], origin: str) -> Dialogue:
        if record.get("status") == "aborted":  # the session broke off, so it is no failure to agree
            raise Unusable("aborted")
        briefs, dialogue = read_dialogue(record, origin)
        outlines[:] = outlines or [briefs[0].outline]
        if any(brief.outline != outlines[0] for brief in briefs):
            raise Unusable("its terms differ from the first dialogue's")
        return dialogue

    dialogues, dropped = read_records([path], read, "JobInterview", {"solutions"})
    if not dialogues:
        raise NegoError(f"{path} holds no usable dialogue.")
    corpus = Corpus(NAME, "human", CREDIT, f"see {HOME}", TermsGame(outline=outlines[0].text))
    corpus.checksums[path.name.lower()] = sha256(path)
    # Split by a hash of the points, which are unique, so that a part of the file splits as the whole does.
    for dialogue in dialogues:
        held_out = hashlib.sha256(dialogue.scenario.round(3).tobytes()).digest()[0] % HELD_OUT == 0
        corpus.splits.setdefault("validation" if held_out else "train", []).append(dialogue)
    corpus.splits = dict(sorted(corpus.splits.items()))
    corpus.dropped = {split: dropped if split == "train" else Counter() for split in corpus.splits}
    corpus.require_split("train")
    return corpus


def _find(root: Path | None) -> Path:
    folders = [*(each for each in sorted(root.glob("*/")) if each.name.lower() == NAME), root] if root else []
    paths = (path for folder in folders for path in sorted(folder.glob("*")))
    if found := [path for path in paths if path.name.lower() in (FILE, ARCHIVE)]:
        return found[0]
    where = f"No {FILE} in {root} or {root / NAME}" if root else "JobInterview is not downloaded for you"
    raise CorpusUnavailable(f"{where}. Get it or {ARCHIVE} from {HOME}, and name the folder with --data-dir.")


def read_dialogue(record: dict[str, Any], origin: str) -> tuple[list[TermsBrief], Dialogue]:
    """The briefs of a record's seat 0 and seat 1, and its dialogue."""
    events = [event for event in (*record["comments"], *record["solutions"]) if event["body"]]
    if not (events := sorted(events, key=lambda event: datetime.fromisoformat(event["created_at"]))):
        raise Unusable(NO_MESSAGES)
    users = sorted(record["users"], key=lambda user: user["id"] != events[0]["user_id"])
    seats = {user["id"]: seat for seat, user in enumerate(users)}
    if len(users) != 2 or {event["user_id"] for event in events} - seats.keys():
        raise Unusable("its speakers are not its two participants")
    messages, deal = list[tuple[int, str] | Turn](), None
    try:
        briefs = list(map(_brief, users))
        for event in events:
            seat, body = seats[event["user_id"]], event["body"]
            if isinstance(body, str):
                messages.append((seat, storable(body)))
                continue
            messages.append(Turn(seat, "", "propose", FORMAL, offer := briefs[0].checked_offer(body)))
            if event.get("accepted"):
                messages.append(Turn(1 - seat, "", "accept", FORMAL))
                deal = offer
                break
    except NegoError:
        raise Unusable("its points or its offers do not fit its terms") from None
    scenario = np.stack([brief.scenario(None)[0] for brief in briefs])
    return briefs, Dialogue(origin, scenario, tuple(messages), deal, DEAL if deal else NO_AGREEMENT)


def _brief(user: dict[str, Any]) -> TermsBrief:
    points, steps = dict[Any, Any](), {}
    for issue in user["utilities"]:
        name, most = issue["name"], FULL_MARKS * issue["weight"]
        if issue["type"] == "INTEGER":
            worst, best = (issue["min"], issue["max"])[:: 1 if user["role"] == "worker" else -1]
            points[name], steps[name] = {worst: 0, best: most}, 1
        elif other := issue.get("relatedTo"):
            pairs = (((each["names"][name], each["names"][other]), each) for each in issue["options"])
            points[name, other] = {pair: most * option["weight"] for pair, option in pairs}
        else:
            points[name] = {option["name"]: most * option["weight"] for option in issue["options"]}
    return TermsBrief(points, steps, {name: unit for name, unit in UNITS.items() if name in steps})
