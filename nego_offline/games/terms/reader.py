"""Reads one message about a contract. Rules find its values, and a scorer weighs a yes, a no or a goodbye."""

import math
import re
from dataclasses import replace

from ...core.turn import UNCLEAR, Turn
from ...language.clauses import Clause, add_stances, find_clauses, surroundings
from ...language.conditions import find_condition, says_yes
from ...language.learned import Analysis, LearnedReader
from ...language.phrases import Word
from ...language.scorer import Candidates
from ..bargaining.language.currencies import marks_of
from ..bargaining.language.stance import find_stance
from ..bargaining.language.words import tag_words
from .outline import TermsContext
from .quantities import unit_of
from .said import Said, said_in

_ASKS_ABOUT = re.compile(
    r"^(why|where|when|who|what(?! about| if| do you (say|think)| would you say)|whats|how (?!about|bout"
    r"|does|would|is)"
    r"|(is|are|was|does|do|did|has|have) (?!.*\b(ok|okay|fine|possible|acceptable|work|sound|suit|room|do"
    r"|interested|open|willing)\b))"
)
_OFFERS = re.compile(
    r"\b(want|need|like|love|prefer|offer|propose|give|take|accept|do|go|make|about|if|same|but|instead"
    r"|please|lets"
    r"|work|works|fine|ok|okay|good|great|deal|can|could|would|will|ill|id|should|must|say|meet|pay|start"
    r"|only|need)\b"
)
_TAKEN_BACK = re.compile(r"\b(cant|cannot|wont|dont|never) (\w+ )?(accept|do|agree to|take) (that|it|this)\b")
_CHECKS = re.compile(
    r"(?i)\b(what you mean|(do|did) you mean|to be sure, do you|them without that)\b[^.!]{0,80}\?"
)
_EXTRAS = re.compile(r"\b(including|includes|excluding|plus|with free) (?!(an? |the )?#)|\bfor #count")
_SUPPOSES = re.compile(r"\b(if|as long as|provided)\b[^#]*$")
CHATTY = 2  # unknown words: a clause with more, and no word of offering, may only mention its value


def understood(speaker: int, text: str, context: TermsContext) -> Said:
    """What a message says. A term's name alone settles an ambiguous value in the speaker's last."""
    said = said_in(text, context.outline)
    earlier = next((turn for turn in context.recent[::-1][:2] if turn.speaker == speaker), None)
    named = {word.item for word in said.words if word.tag == "TERM"}
    answers = earlier and earlier.intent == UNCLEAR and len(named) == 1 and not said.wanted
    if earlier and answers and named <= set(said_in(earlier.text, context.outline).ambiguous):
        return replace(said_in(earlier.text, context.outline, *named), words=said.words)
    standing, wanted, impossible = context.standing(speaker) or {}, dict(said.wanted), list(said.impossible)
    for term in (term for term in context.outline.terms if term.name in said.changes):
        value = term.value_like(standing.get(term.name, math.nan) + said.changes[term.name])
        if value is None:
            impossible.append(term.name)
        else:
            wanted[term.name] = [value]
    return replace(said, wanted=wanted, impossible=impossible)


def _clauses(text: str, said: Said, standing: dict[str, object]) -> list[Clause]:
    def placeholder(word: Word) -> str:
        if word.tag == "VALUE":
            return "#theirs" if standing.get(word.item) in said.wanted.get(word.item, ()) else "#new"
        return {"TERM": "#term", "NUMBER": "#count", "MONEY": "#count"}.get(word.tag, "")

    return find_clauses(text, said.words, placeholder)


def _has_value(clause: Clause) -> bool:
    return bool({"#new", "#theirs"} & set(clause.tags))


def _condition(text: str, clauses: list[Clause], context: TermsContext) -> str | None:
    """A demand beside the contract's own terms, or an amount in another currency."""
    own = [
        marks_of(re.findall(r"[^\W\d]+|\S", t.unit)[0])
        for t in context.outline.terms
        if unit_of(t) == "money"
    ]
    amounts = [word for word in tag_words(text, 100) if word.tag == "MONEY" and word.item]
    if foreign := [
        word for word in amounts if own and not any(set(word.item.split()) <= marks for marks in own)
    ]:
        return text[foreign[0].start : foreign[0].end]
    if extra := next(
        (clause for clause in clauses if _has_value(clause) and _EXTRAS.search(clause.said)), None
    ):
        return text[extra.words[0].start : extra.words[-1].end]
    beside_terms = [
        clause
        for clause in clauses
        if not (_has_value(clause) or "#term" in clause.tags) or _SUPPOSES.search(clause.said)
    ]
    return find_condition(text, beside_terms, _has_value, lambda _: None)


def analyse(speaker: int, text: str, context: TermsContext) -> Analysis:
    """The stances that a message might take, if it changes no term."""
    said, standing = said_in(text, context.outline), context.standing(speaker) or {}
    tags = {"VALUE": "MONEY", "TERM": "FILLER"}
    stance = find_stance(
        [word._replace(tag=tags.get(word.tag, word.tag)) for word in said.words], context.last
    )
    if stance.leaves:
        ruled = Turn(speaker, text, "quit", "quit")
    elif stance.agrees:
        ruled = Turn(speaker, text, "talk" if context.acceptable(speaker) is None else "accept", "agree")
    elif stance.refuses or said.refused:
        ruled = Turn(speaker, text, "reject", "refuse")
    else:
        ruled = Turn(speaker, text, "talk", "inform" if said.cares else stance.small_talk)
    clauses, candidates = _clauses(text, said, standing), Candidates()
    add_stances(candidates, clauses, surroundings(clauses), ruled, context, context.offers[speaker])
    small_talk, bargains = (
        ruled.intent if ruled.act == "talk" else stance.small_talk,
        any(map(says_yes, clauses)),
    )
    return Analysis(
        ruled, candidates, stance.final, small_talk, _condition(text, clauses, context), bargains, ()
    )


STANCES = LearnedReader("terms", analyse)


def read_message(speaker: int, text: str, context: TermsContext) -> Turn:
    """A message's move. The values that it names change the standing package, and leave the rest of it."""
    said, standing = understood(speaker, text, context), context.standing(speaker) or {}
    if said.impossible or said.ambiguous:
        leaves = find_stance(tag_words(text, 100), context.last).leaves
        return Turn(speaker, text, *(("quit", "quit") if leaves else ("talk", UNCLEAR)))
    if _CHECKS.search(text):
        return Turn(speaker, text, "talk", "ask")
    if not said.wanted:
        return STANCES(speaker, text, context)
    clauses = _clauses(text, said, standing)
    naming = [clause for clause in clauses if _has_value(clause)]
    whole = context.outline.is_whole(said.wanted)
    if not whole and naming and all(c.asks and _ASKS_ABOUT.search(c.said) for c in naming):
        return STANCES(speaker, text, context)

    named = {
        name: standing[name] if standing.get(name) in each else each[0] for name, each in said.wanted.items()
    }
    package = {
        term.name: value
        for term in context.outline.terms
        if (value := (standing | named).get(term.name)) is not None
    }
    final = find_stance(said.words, context.last).final
    offer = Turn(speaker, text, "final" if final else "propose", context.intent_of(speaker, package), package)
    if package == context.acceptable(speaker):
        # "Tokyo is fine" settles one term, and is a yes to them all only with a word such as "deal".
        stance = STANCES(speaker, text, context)
        firm = any({"DEAL", "CLOSE"} & set(c.tags) for c in clauses if c not in naming)
        if stance.move.act == "accept" and firm:
            return stance
        if not whole:
            return (
                stance
                if stance.move.act not in ("accept", "propose", "final")
                else Turn(speaker, text, "talk", "inform")
            )
    if condition := _condition(text, clauses, context):
        return offer.doubted(condition)
    chatty = naming and all(c.tags.count("UNKNOWN") > CHATTY and not _OFFERS.search(c.said) for c in naming)
    contradicts = any(package.get(name) in values for name, values in said.refused.items())
    quoted = _TAKEN_BACK.search(" ".join(word.text for word in said.words).rpartition("#")[2])
    if quoted or (chatty and not whole) or (contradicts and context.outline.is_whole(package)):
        return offer.doubted()
    return offer
