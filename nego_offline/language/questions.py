"""Finds the questions in a message, and the brief's facts that answer them. The agent tells nothing else."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import product

import numpy as np

from ..core.context import Context
from ..core.turn import Question
from .analysis import Analysis, levels
from .clauses import Clause
from .encoder import unit_length
from .phrases import stem
from .scorer import Chances, hashed

MOST_CLAUSES, MOST_FACTS = 40, 40  # the most clauses examined; the most facts compared with each clause
MOST_ANSWERS = 3
Answer = tuple[str, dict[str, str]]  # an occasion, and its slots
KINDS = "unknown", "offer", "available", "identity", "courtesy", "private"  # beside "fact"
# Words by which people ask about one thing.
_TOPICS = [
    "condition state scratch dent damage wear worn broken crack rust defect flaw wrong issue problem stain "
    "mark work rip tear",
    "age old year bought purchased new",
    "colour color shade finish",
    "size dimensions measurements big large small tall wide long height width length fit measure deep",
    "weight weigh heavy lift carry",
    "delivery deliver shipping postage post send courier",
    "pickup collection collect pick location located where whereabouts address based area town",
    "hours open close time when",
    "warranty guarantee covered",
    "returns refund back",
    "payment pay cash card paypal venmo transfer",
    "brand make maker manufacturer model",
    "material made fabric wood leather",
    "accessories included extras come box",
    "mileage miles kilometres kilometers km odometer",
    "battery charge last",
    "storage capacity gb memory",
    "quantity many",
    "reason why selling",
]
_EMPTY = "the and for with has have that this are was not any all you your its one from does what".split()


def add_questions(analysis: Analysis) -> None:
    """Add a choice for each clause: what it asks, if anything."""
    add, part = analysis.candidates.add, analysis.candidates.part
    for clause, said, features in analysis.described[:MOST_CLAUSES]:
        add(clause.span, None, part("tells", features, clause.span))
        for kind in KINDS:
            add(clause.span, (kind, ""), part(f"asks {kind}", said, clause.span))
        asks = part("asks fact", said, clause.span)
        for topic, link in _links(analysis, clause):
            bearing = part("fact", hashed(link), clause.span, _as_text(topic, analysis))
            add(clause.span, ("fact", topic), asks, bearing)


def find_questions(analysis: Analysis, chances: Chances) -> tuple[Question, ...]:
    """Return the message's questions. An "unknown" one is dropped if its sentence has a recognised one."""
    found: dict[range, list[Question]] = {}
    for clause in analysis.clauses[:MOST_CLAUSES]:
        if (own := chances.get(clause.span)) and own[None] < 0.5:
            found.setdefault(clause.sentence, []).append(max(own.keys() - {None}, key=lambda n: (own[n], n)))
    asked = ([each for each in own if each[0] != "unknown"] or own for own in found.values())
    return tuple(dict.fromkeys(each for own in asked for each in own))


def answers_to(context: Context) -> list[Answer]:
    """An answer to each question in the context's notes that the next move does not answer."""
    answers: list[Answer] = []
    for kind, topic in context.notes.questions:
        if kind == "fact":
            name, fact = topic.replace("_", " ").strip(), context.facts[topic].strip()
            fact += "." * (fact[-1:] not in ".!?")
            answers.append((kind, {"topic": name[:1].upper() + name[1:], "fact": fact}))
        elif kind not in ("unknown", "offer"):
            answers.append((kind, {}))
    unknown = ("unknown", "") in context.notes.questions
    return answers[:MOST_ANSWERS] + [("rest_unknown" if answers else "unknown", {})] * unknown


def _links(analysis: Analysis, clause: Clause) -> Iterator[tuple[str, list[str]]]:
    """Yield each fact's topic, with features of how well it matches a clause in words and in meaning."""
    if not (facts := analysis.context.facts):
        return
    asked = _stems(analysis.quoted(clause.span))
    related = {word for topic in map(_stems, _TOPICS) if topic & asked for word in topic}
    if len(facts) > MOST_FACTS:
        ranked = sorted(facts, key=lambda topic: -len((asked | related) & _stems(topic)))
        facts = {topic: facts[topic] for topic in ranked[:MOST_FACTS]}
    links = []
    for topic, fact in facts.items():
        named, told = _stems(topic), _stems(fact)
        shares = [bool(asked & named), bool(related & named), min(len(asked & told), 2), bool(related & told)]
        link = [f"shares:{shares}", *(f"shares {at}:{each}" for at, each in enumerate(shares))]
        pairs = product(sorted(asked)[:12], sorted(named)[:4])
        links.append([*link, *map(" ".join, pairs)])
    if encoder := analysis.encoder:
        assert analysis.vectors is not None
        extents = {
            "word": unit_length(analysis.vectors[clause.span.start : clause.span.stop]),
            "clause": analysis.meaning(clause.span)[None],
            "message": analysis.meaning(analysis.everything)[None],
        }
        topics, whole = [n.replace("_", " ") for n in facts], [_as_text(n, analysis) for n in facts]
        for form, texts in (("topic", topics), ("fact", whole)):
            meanings = np.stack([encoder.meaning(text) for text in texts])
            for extent, vectors in extents.items():
                likeness = (meanings @ vectors.T).max(axis=1)
                for link, own in zip(links, likeness.tolist(), strict=True):
                    link += levels(f"{extent} {form}", own, 0.04)
                    link += levels(f"{extent} {form} behind", likeness.max() - own + 0.029, 0.03)
    yield from zip(facts, links, strict=True)


def _as_text(topic: str, analysis: Analysis) -> str:
    return f"{topic.replace('_', ' ')}: {analysis.context.facts[topic]}"


@lru_cache(1024)  # the topics and the facts are the same for every question
def _stems(text: str) -> set[str]:
    return set(map(stem, {*re.findall(r"[^\W\d_]{3,}|\b[kg][mb]\b", text.lower())} - {*_EMPTY}))
