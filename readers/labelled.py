"""Reads files of model-written, model-labelled messages. CONTRIBUTING.md describes their form."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import nego_offline as nego
from nego_offline.core.context import Context
from nego_offline.core.language import Brief
from nego_offline.core.registry import language_of
from nego_offline.core.turn import Question, Turn
from nego_offline.language.dialogue import read_text

WRITER, AGENT = 1, 0


class Case(NamedTuple):
    """A message with its label, in which offers have the form of `Turn.offer`."""

    brief: Brief
    context: Context
    text: str
    label: dict[str, Any]

    @property
    def questions(self) -> list[tuple[str, Question]]:
        """Each question's words, with what answers it."""
        kinds = {"?": "unknown"} | {
            f"@{kind}": kind for kind in "offer available identity courtesy private".split()
        }
        asks = self.label.get("asks") or ()
        return [
            (words, (kinds[answer], "") if answer in kinds else ("fact", answer)) for words, answer in asks
        ]


def cases(path: Path) -> Iterator[Case]:
    for record in map(json.loads, filter(None, path.read_text(encoding="utf-8").split("\n"))):
        if fields := record.get("brief"):
            kind = (
                nego.PriceBrief
                if "role" in fields
                else nego.TermsBrief
                if "points" in fields
                else nego.DivisionBrief
            )
            brief, names = kind(**fields), list(fields.get("points") or fields.get("counts") or ())
        elif "before" in record:
            context = brief.first_context()
            for speaker, offer in zip((WRITER, AGENT), record["before"], strict=True):
                if offer is not None:
                    context = context.after(Turn(speaker, "", "propose", "propose", _offer(offer, names)))
        else:
            offers = record.get("options") or [("", record.get("offer"))] * (record.get("offer") is not None)
            yield Case(
                brief,
                context,
                record["text"],
                record | {"offers": [_offer(each, names) for _, each in offers]},
            )


def _offer(values: Any, names: list[str]) -> Any:
    if not names:
        return float(values)
    return {name: value for name, value in zip(names, values, strict=True) if value is not None}


def judged(found: Iterable[Case]) -> dict[str, list[bool]]:
    """For each measure, whether each message that it is about meets it, as the shipped reader reads them."""
    hits = defaultdict[str, list[bool]](list)
    for case in found:
        reading = read_text(language_of(case.brief).reader, WRITER, case.text, case.context)
        turn, expect, standing = reading.turn, case.label["expect"], case.context.acceptable(WRITER)
        meant = {"accept": [standing], "offer": case.label["offers"]}.get(expect, [])
        named = [offer for _, offer in reading.alternatives] or [
            standing if turn.act == "accept" else turn.offer
        ]
        bound = [] if turn.in_doubt else list(filter(None, named))
        leaves = turn.act == "quit" and not turn.in_doubt
        if meant:
            hits["plain offers and yeses read at once"].append(bound == meant)
        hits["misread with confidence"].append(bound not in ([], meant) or (leaves and expect != "quit"))
        hits["calls for a person seen" if expect == "person" else "others taken for one"].append(
            turn.intent == "person"
        )
        asked, facts = (
            [each for _, each in case.questions],
            [n for n in reading.notes.questions if n[0] == "fact"],
        )
        if expect == "none" and len(asked) == 1 and asked[0][0] == "fact":
            hits["questions given their one fact"].append(facts == asked)
        elif expect == "none" and asked == [("unknown", "")]:
            hits["unanswerable ones given none"].append(not facts)
    return hits
