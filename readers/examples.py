"""The made-up messages that the shipped reader is trained on, each with the right outcomes of its choices."""

import re
import zlib
from collections.abc import Callable, Container, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import numpy as np
from grammar import Grammar
from labelled import AGENT, WRITER, Case, cases
from situations import SITUATIONS, Unfit

from nego_offline.core.registry import find_game, language_of
from nego_offline.core.turn import Move, Turn
from nego_offline.games.terms.language.packages import UNNAMED
from nego_offline.games.terms.language.quantities import Quantity
from nego_offline.language.analysis import (
    CONDITION,
    FOREIGN,
    MOVE,
    NO,
    NONSENSE,
    PERSON,
    QUIT,
    TALK,
    YES,
    Analysis,
    offering,
)
from nego_offline.language.encoder import Encoder
from nego_offline.language.questions import add_questions
from nego_offline.language.speaker import TemplateSpeaker

HERE = Path(__file__).parent
DRAWN = {"price": 10_000, "division": 16_000, "terms": 1_200}  # from the grammar
SPOKEN = 0.04  # as many again are the agent's own wordings
MAILED = 0.06  # the share of chat lines that are also put into an e-mail
FIRST = 0.12  # the share of changes to a contract that are also made a first answer
CHECKED = 7  # one brief in so many is kept from a checking run, to measure on
MOVES = {
    **dict.fromkeys(("yes", "weak", "accept", "conditional"), (YES,)),
    **dict.fromkeys(("no", "refuse"), (NO,)),
    **dict.fromkeys(("not-yes", "none"), (TALK, NO)),
    "private": (TALK,),
    **{move[0]: (move,) for move in (QUIT, TALK, PERSON, FOREIGN, NONSENSE)},
}
Wanted = dict[Any, Container[Any]]


class Example(NamedTuple):
    analysis: Analysis
    wanted: Wanted
    written: bool  # as opposed to drawn from the grammar


def written(checked: bool | None = None) -> list[Case]:
    """The messages that were written one by one: all, those that a checking run keeps back, or the others."""
    found = [case for path in sorted((HERE / "messages").glob("*.jsonl")) for case in cases(path)]
    return [case for case in found if checked in (None, zlib.crc32(repr(case.brief).encode()) % CHECKED == 3)]


def examples(labelled: list[Case], encoder: Encoder | None) -> Iterator[Example]:
    rng, grammar = Random(0), Grammar([HERE / "common.txt"])
    for case in [
        *labelled,
        *(_as_mail(case, grammar, rng) for case in labelled if _may_be_mailed(case, rng)),
        *(_as_first(case) for case in labelled if case.label.get("rest") == "own" and rng.random() < FIRST),
    ]:
        analysis = language_of(case.brief).reader.analysis(WRITER, case.text, case.context, encoder)  # type: ignore[attr-defined]
        add_questions(analysis)
        yield Example(analysis, _possible(analysis, _of_case(analysis, case)), True)
    for game, count in DRAWN.items():
        rng = Random(0)
        yield from islice(_drawn(game, encoder, rng), count)
        yield from islice(_spoken(game, encoder, rng), int(SPOKEN * count))


def _may_be_mailed(case: Case, rng: Random) -> bool:
    return "\n" not in case.text and case.label["expect"] != "foreign" and rng.random() < MAILED


def _as_mail(case: Case, grammar: Grammar, rng: Random) -> Case:
    """A chat line among sentences that say nothing."""
    before, after = (
        " ".join(f"{grammar.expand('<news>', str, rng)}." for _ in range(rng.choice(counts)))
        for counts in ((0, 1, 2, 3, 9), (0, 0, 1, 2))
    )
    return case._replace(text=f"Hello Sam,\n\n{before}\n\n{case.text}\n\n{after}\n\nThanks,\nAlex")


def _as_first(case: Case) -> Case:
    """A change to its writer's own offer, as the same change to an opening of the agent's."""
    opening = Turn(AGENT, "", "propose", "propose", case.context.offers[WRITER] or case.context.offers[AGENT])
    return case._replace(context=case.brief.first_context().after(opening))


def _possible(analysis: Analysis, wanted: Wanted) -> Wanted:
    """Without the choices that lack a right outcome."""
    choices = analysis.candidates.choices
    return {key: own for key, own in wanted.items() if any(each in own for each, _ in choices.get(key, ()))}


def _of_case(analysis: Any, case: Case) -> Wanted:
    label, wanted = case.label, Wanted()
    expect, offers = label["expect"], label["offers"]
    standing = case.context.acceptable(WRITER)
    if not offers:
        restates = standing and YES in MOVES[expect] and analysis.game != "contract"
        wanted = {MOVE: {*MOVES[expect], *([offering(standing)] if restates else [])}}
    if analysis.game != "contract":
        wanted |= analysis.wanted(offers[0]) if offers else {}
    elif offers:
        side = {"own": "own", "agent": "theirs"}.get(label.get("rest", ""))
        side = side or (None if len(offers) > 1 else "")
        for number, offer in enumerate(
            offers if len(offers) == len(analysis.parts) else offers[: len(offers) == 1]
        ):
            wanted |= analysis.wanted(offer, side, number)
    elif standing and YES in MOVES[expect]:
        wanted = analysis.wanted(standing, "theirs") | {MOVE: {YES}}
    elif expect in ("none", "refuse"):
        wanted |= {(0, term.name): {UNNAMED} for term in case.brief.outline.terms}  # type: ignore[attr-defined]
        wanted |= {key: {False} for key in analysis.candidates.choices if isinstance(key, Quantity)}
    if offers == [standing]:
        wanted[MOVE] = {YES, *wanted[MOVE]}  # type: ignore[misc]

    spans = [clause.span for clause in analysis.clauses]
    if expect in ("offer", "accept"):
        wanted[CONDITION] = {None}
    elif expect == "conditional":
        wanted[CONDITION] = (own := _spans_of(analysis, label.get("condition", ""))) or spans
        amounts = (key for key in analysis.candidates.choices if isinstance(key, Quantity))
        wanted |= {key: {True} for key in amounts if any(key.span.start in span for span in own)}
    if label.get("asks", ()) is not None and expect not in ("person", "foreign"):
        asked: dict[range, set[Any]] = {span: set() for span in spans}
        for words, answer in case.questions:
            own = _spans_of(analysis, words)
            main = max(
                own,
                key=lambda span: ("asks" in analysis.clauses[spans.index(span)].marks, len(span)),
                default=None,
            )
            for span in own:
                asked[span] |= {answer} if span == main else {answer, None}
        wanted |= {span: answers or {None} for span, answers in asked.items()}
    return wanted


def _spans_of(analysis: Analysis, words: str) -> list[range]:
    """The clauses that share half of their words with some of the message's, or half of those."""
    letters = re.findall(r"[^\W\d_]+", words)[:40]
    if not (letters and (found := re.search(r"[\W\d_]*".join(letters), analysis.message.text))):
        return []
    inside = {
        at for at, word in enumerate(analysis.words) if word.end > found.start() and word.start < found.end()
    }
    shared = ((clause.span, len(inside.intersection(clause.span))) for clause in analysis.clauses)
    return [span for span, count in shared if count and 2 * count >= min(len(span), len(inside))]


def _drawn(game: str, encoder: Encoder | None, rng: Random) -> Iterator[Example]:
    grammar, analyse = Grammar(HERE / f"{name}.txt" for name in ("common", game)), _analyser(game)
    while True:
        (kind,) = rng.choices(grammar.kinds, [kind.weight for kind in grammar.kinds])
        line = rng.choice(kind.lines)
        for _ in range(8):
            situation = SITUATIONS[game](rng.choice(kind.occasions), rng)
            try:
                text = as_typed(grammar.expand(line, situation.fill, rng), rng)
            except Unfit:
                continue
            analysis, name = analyse(WRITER, text, situation.context, encoder), kind.reading
            wanted: Wanted = {MOVE: _moves(name, situation, rng)}
            if name == "private":
                add_questions(analysis)
                wanted[analysis.clauses[-1].span] = {("private", "")}
            if name in ("yes", "offer", "again"):
                wanted[CONDITION] = {None}
            elif name.startswith("conditional"):
                wanted[CONDITION] = {clause.span for clause in analysis.clauses}
            if MOVE in (wanted := _possible(analysis, wanted)):
                yield Example(analysis, wanted, False)
            break


def _moves(name: str, situation: Any, rng: Random) -> set[Any]:
    """The right moves of a kind of message. A weak yes is meant only some of the time."""
    if (name == "weak" and rng.random() < 0.42) or (name == "not-yes" and rng.random() < 0.6):
        return {TALK}
    if name == "again":
        own = situation.context.position(WRITER)
        return {offering(own)} if own else {TALK, NO}
    moves, standing = (
        set(MOVES.get(name) or {offering(situation.offer)}),
        situation.context.acceptable(WRITER),
    )
    if standing and moves & {YES, offering(standing)}:
        return {YES} if YES in moves and rng.random() < 0.5 else {YES, offering(standing)}
    return moves


def _spoken(game: str, encoder: Encoder | None, rng: Random) -> Iterator[Example]:
    """The agent's wordings, which another agent must read."""
    voice, analyse = find_game(game).language.speaker({}, {}).voice, _analyser(game)  # type: ignore[union-attr]
    # No reader is trained yet to read them back, so each is taken to say what it should.
    move = Move("talk")
    trusting = replace(voice, reader=lambda speaker, text, _: Turn(speaker, text, move.act, "", move.offer))
    speak = TemplateSpeaker(trusting, {})
    while True:
        situation = SITUATIONS[game](rng.choice(["offer", "offer", "nothing", "ask", "reject"]), rng)
        acts = ["propose", "propose", "final", "reject", "talk", "quit"][3 * (game == "terms") :]
        act = rng.choice(acts + ["accept"] * bool(situation.context.acceptable(WRITER)))
        move = Move(act, situation.offer if act in ("propose", "final") else None)
        warning = rng.choice(["", "", "", "deadline", "patience"])
        text = speak(
            WRITER,
            move,
            replace(situation.context, warning=warning),
            np.random.default_rng(rng.getrandbits(32)),
        )
        moves = (
            {YES, offering(move.offer)}
            if move.offer == situation.context.acceptable(WRITER)
            else {offering(move.offer)}
        )
        analysis = analyse(WRITER, text, situation.context, encoder)
        wanted: Wanted = {MOVE: moves if move.offer else {(act, None)}, CONDITION: {None}}
        yield Example(analysis, _possible(analysis, wanted), False)


def _analyser(game: str) -> Callable[..., Analysis]:
    return find_game(game).language.reader.analysis  # type: ignore[union-attr]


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
